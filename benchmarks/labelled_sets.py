"""What the benchmarks of the local judge share: the public labelled replies, and their scores."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from tempfile import gettempdir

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

SETS = {"RAGTruth QA": "ragtruth_qa", "LFQA": "lfqa", "ExpertQA": "expertqa"}


def is_tuning(group: str) -> bool:
    """Two fifths of the groups. Every choice in the judge was made on them, and on no others."""
    return hashlib.sha256(group.encode()).digest()[0] % 5 < 2


def load(name: str, *, tuning: bool = False) -> list[LabelledReply]:
    replies = read_replies(data_folder() / "faithfulness" / f"{SETS[name]}.jsonl")
    return [reply for reply in replies if is_tuning(reply.group) == tuning]


def judge(
    samples: Sequence[Sample], by: Judge | None = None, *, fresh: bool = False
) -> list[Score]:
    """Scores as `judge calibrate` gets them in a new project, whose cache the benchmarks share."""
    root = Path(gettempdir(), "rag-eval-judge-benchmarks")
    root.mkdir(exist_ok=True)
    (root / "rag-eval.yaml").write_text("corpus: docs\nconfigs: {prod: {kind: builtin}}\n")
    workspace = Engine.open(root, progress_bar).workspace
    return score_replies(workspace, by or open_judge(workspace), samples, fresh=fresh)


def figure(estimate: Estimate | None, *, signed: bool = False) -> str:
    if estimate is None:
        return "-"
    return f"{show(estimate.value, signed=signed)} ({interval(estimate.ci, signed=signed)})"
