"""`calibrations.jsonl`: each judge's latest measurement, kept in git so that CI shows it too."""

from collections.abc import Mapping
from pathlib import Path

from pydantic import JsonValue

from rag_eval_pipeline.domain.base import digest
from rag_eval_pipeline.domain.calibration import Calibration
from rag_eval_pipeline.store.calibrations import record_calibration
from rag_eval_pipeline.store.files import read_all, write_lines
from rag_eval_pipeline.store.workspace import Workspace

Identity = Mapping[str, JsonValue]


def calibrations_path(workspace: Workspace) -> Path:
    return workspace.root / "calibrations.jsonl"


def save_calibration(workspace: Workspace, calibration: Calibration) -> None:
    """The file gets the figures; only the store also gets the text of the disagreements."""
    with workspace.records_lock:
        kept = [c for c in _read(workspace) if c.fingerprint != calibration.fingerprint]
        lines = (c.model_dump(mode="json", exclude={"disagreements"}) for c in [*kept, calibration])
        write_lines(calibrations_path(workspace), lines)
    record_calibration(workspace.store, calibration)


def calibration_of(workspace: Workspace, judge: Identity) -> Calibration | None:
    """The measurement of exactly this judge. Another model or threshold is another judge."""
    theirs = [c for c in _read(workspace) if c.fingerprint == digest(judge)]
    return max(theirs, key=lambda calibration: calibration.at, default=None)


def calibration_note(workspace: Workspace, judge: Identity) -> str | None:
    """What to say beside a judge's scores. An empty identity means that no judge took part."""
    if not judge:
        return None
    if calibration := calibration_of(workspace, judge):
        return calibration.summary
    state = "has changed since it was" if _read(workspace) else "has not been"
    return f"This judge {state} measured against people's labels: see `rag-eval judge calibrate`."


def _read(workspace: Workspace) -> list[Calibration]:
    return read_all(Calibration, calibrations_path(workspace))
