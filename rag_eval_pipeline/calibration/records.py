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
        own = calibration.fingerprint, calibration.metric
        kept = [c for c in _read(workspace) if (c.fingerprint, c.metric) != own]
        lines = (
            c.model_dump(mode="json", exclude={"disagreements", "correctness"})
            for c in [*kept, calibration]
        )
        write_lines(calibrations_path(workspace), lines)
    record_calibration(workspace.store, calibration)


def calibrations_of(workspace: Workspace, judge: Identity) -> list[Calibration]:
    """The latest for each metric, of exactly this judge. Another threshold is another judge."""
    theirs = (c for c in _read(workspace) if c.fingerprint == digest(judge))
    return list({c.metric: c for c in sorted(theirs, key=lambda c: c.at)}.values())


def calibration_note(workspace: Workspace, judge: Identity) -> str | None:
    """What to say beside a judge's scores. An empty identity means that no judge took part."""
    if not judge:
        return None
    if calibrations := calibrations_of(workspace, judge):
        return " ".join(calibration.summary for calibration in calibrations)
    state = "has changed since it was" if _read(workspace) else "has not been"
    return f"This judge {state} measured against people's labels: see `rag-eval judge calibrate`."


def _read(workspace: Workspace) -> list[Calibration]:
    return read_all(Calibration, calibrations_path(workspace))
