"""What the benchmarks of the local judge share: the public labelled replies, and their scores."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from tempfile import gettempdir
from typing import Any

from benchmarks.arguments import data_folder
from rag_eval_pipeline.calibration.reading import LabelledReply, read_replies
from rag_eval_pipeline.calibration.scoring import score_replies
from rag_eval_pipeline.cli.console import progress_bar
from rag_eval_pipeline.domain.figures import interval, show
from rag_eval_pipeline.domain.protocols import Judge, Sample
from rag_eval_pipeline.domain.scores import Score
from rag_eval_pipeline.engine import Engine
from rag_eval_pipeline.judges.registry import open_judge
from rag_eval_pipeline.stats.estimates import Estimate
from rag_eval_pipeline.store.workspace import Workspace
from rag_eval_pipeline.tables.reading import read_table

SETS = {
    "EVOUNA": "correctness/evouna",
    "RAGTruth QA": "faithfulness/ragtruth_qa",
    "MTRAG": "faithfulness/mtrag_chat",
    "LFQA": "faithfulness/lfqa",
    "ExpertQA": "faithfulness/expertqa",
}


def is_tuning(group: str) -> bool:
    """Two fifths of the groups. Every choice in the judge was made on them, and on no others."""
    return hashlib.sha256(group.encode()).digest()[0] % 5 < 2


def path_of(name: str) -> Path:
    return data_folder() / f"{SETS[name]}.jsonl"


def column(name: str, key: str) -> dict[str, Any]:
    """A column that the judge does not read, by the replies' ids."""
    return {row.get("id"): row.get(key) for row in read_table(path_of(name), ("id",))}


def load(name: str, *, tuning: bool = False) -> list[LabelledReply]:
    (replies,) = read_replies(path_of(name)).values()
    return [reply for reply in replies if is_tuning(reply.group) == tuning]


def workspace() -> Workspace:
    """A new project, whose cache the benchmarks share."""
    root = Path(gettempdir(), "rag-eval-judge-benchmarks")
    root.mkdir(exist_ok=True)
    (root / "rag-eval.yaml").write_text("corpus: docs\nconfigs: {prod: {kind: builtin}}\n")
    return Engine.open(root, progress_bar).workspace


def judge(
    samples: Sequence[Sample], by: Judge | None = None, *, fresh: bool = False
) -> list[Score]:
    """Scores as `judge calibrate` gets them."""
    return score_replies(workspace(), by or open_judge(workspace()), samples, fresh=fresh)


def figure(estimate: Estimate | None, *, signed: bool = False) -> str:
    if estimate is None:
        return "-"
    return f"{show(estimate.value, signed=signed)} ({interval(estimate.ci, signed=signed)})"
