"""`golden/rulings.jsonl`: each ruling that was ever made, a line each."""

from pathlib import Path

from rag_eval_pipeline.domain.rulings import Ruling, Rulings
from rag_eval_pipeline.store.files import validate
from rag_eval_pipeline.store.logs import append_log, merge_by_union, read_log
from rag_eval_pipeline.store.workspace import Workspace


def load_rulings(workspace: Workspace) -> Rulings:
    path = _path(workspace)
    return Rulings(validate(Ruling, line, path) for line in read_log(path))


def save_ruling(workspace: Workspace, ruling: Ruling) -> None:
    with workspace.records_lock:
        append_log(path := _path(workspace), [ruling])
        merge_by_union(path.parent)


def _path(workspace: Workspace) -> Path:
    return workspace.records / "golden" / "rulings.jsonl"
