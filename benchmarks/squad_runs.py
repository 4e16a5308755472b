"""Real per-case scores for the gate's benchmarks: builtin configs on SQuAD's questions."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from rag_eval_pipeline import Project
from rag_eval_pipeline.engine import Engine
from rag_eval_pipeline.golden.formats import read_published
from rag_eval_pipeline.settings.loading import FILE_NAME
from rag_eval_pipeline.stats.significance import Vector
from rag_eval_pipeline.store.workspace import Workspace

SQUAD = Path("squad", "squad2-dev-half.json")
BASELINE = {"kind": "builtin", "retriever": "bm25", "chunk_size": 800, "top_k": 5}
CHANGES: list[dict[str, object]] = [
    {"chunk_size": 1000},
    {"chunk_size": 700},
    {"chunk_overlap": 100},
    {"chunk_size": 600},
    {"language": "none"},
    {"chunk_size": 400},
    {"chunk_size": 300},
    {"top_k": 3},
    {"top_k": 2},
    {"chunk_size": 200},
    {"top_k": 1},
]


def squad_recall(data: Path) -> dict[str, Vector]:
    """recall@5 on every answerable question: of the baseline, and after each change to it."""
    source = (data / SQUAD).resolve()
    changes = {"baseline": {}} | {json.dumps(c).replace('"', "")[1:-1]: c for c in CHANGES}
    with TemporaryDirectory() as folder:
        root = Path(folder)
        cases = [case for _, case in read_published(source) if case.answerable]
        lines = (case.model_dump_json(exclude_none=True) for case in cases)
        (root / "cases.jsonl").write_text("\n".join(lines), encoding="utf-8")
        settings = {
            "corpus": str(source),
            "configs": {"app": BASELINE},
            "gates": {"recall@5": {"tolerance": "3%"}},
        }
        (root / FILE_NAME).write_text(json.dumps(settings))
        Project(root).import_cases(root / "cases.jsonl")
        Project(root).freeze(provisional=True)
        workspace = Engine.open(root).workspace
        policy = Engine(workspace).policy
        scores = {}
        for name, change in changes.items():
            # Settings refuse recall@5 on a top_k under 5, so the policy stays the baseline's.
            config = workspace.config("app").model_copy(update=change)
            changed = workspace.settings.model_copy(update={"configs": {"app": config}})
            engine = Engine(Workspace(root, changed, workspace.source, root), policy)
            results = engine.evaluator("app").run().results
            scores[name] = np.array([result.scores["recall@5"].value for result in results], float)
        return scores
