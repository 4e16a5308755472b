"""`judge calibrate`: how far the project's judge agrees with people."""

from collections.abc import Mapping
from pathlib import Path

from rag_eval_pipeline.calibration.consensus import overruled
from rag_eval_pipeline.calibration.labels import labels_path
from rag_eval_pipeline.calibration.measuring import Judged, warnings_on
from rag_eval_pipeline.calibration.reading import LabelledReply, read_replies
from rag_eval_pipeline.calibration.records import save_calibration
from rag_eval_pipeline.calibration.scoring import score_replies
from rag_eval_pipeline.domain.base import digest, now
from rag_eval_pipeline.domain.calibration import Calibration
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.judges.registry import open_judge
from rag_eval_pipeline.store.rulings import load_rulings
from rag_eval_pipeline.store.workspace import Workspace


def calibrate(
    workspace: Workspace, path: Path | None = None, fields: Mapping[str, str] | None = None
) -> Calibration:
    """Measure the judge on a file of labelled replies, and store the result."""
    path, by_metric = replies_in(workspace, path, fields)
    first, *rest = (_measure(workspace, path, replies) for replies in by_metric.values())
    return first.model_copy(update={"correctness": rest[0]}) if rest else first


def _measure(workspace: Workspace, path: Path, replies: list[LabelledReply]) -> Calibration:
    if not (labelled := [reply for reply in replies if reply.label is not None]):
        raise UserError(
            f"No reply in {path} has a label. Give each `faithful` or `correct`: true or false, "
            "or a grade; or label a sample with `rag-eval review`."
        )
    judge = open_judge(workspace)
    scores = score_replies(workspace, judge, [reply.sample for reply in labelled])
    judged = Judged.without_errors(labelled, scores)
    found, errors = judged.agreement(), [score for score in scores if score.failed]
    warnings = warnings_on(found, faithful=int(judged.faithful.sum()))
    if errors:
        warnings.append(f"It failed on {len(errors)} more, left out here: {errors[0].reason}.")
    ruled = overruled(load_rulings(workspace), labelled[0].sample.metrics[0])
    identity = judge.identity()  # only now: an endpoint's replies say which model it serves
    calibration = Calibration(
        **found.model_dump(),
        fingerprint=digest(identity),
        judge=identity,
        labels=path.name,
        at=now(),
        errors=len(errors),
        unlabelled=len(replies) - len(labelled),
        warnings=tuple(warnings),
        disagreements=(*judged.disagreements(), *ruled),
    )
    save_calibration(workspace, calibration)
    return calibration


def replies_in(
    workspace: Workspace, path: Path | None, fields: Mapping[str, str] | None = None
) -> tuple[Path, dict[str, list[LabelledReply]]]:
    """The file named, or else the project's own labels, and its replies by metric."""
    file = path or labels_path(workspace)
    if path is None and not file.exists():
        raise UserError(
            f"The project has no {file.name} yet. Name a file of labelled replies, or draw some "
            "to label with `rag-eval judge sample CONFIG`."
        )
    return file, read_replies(file, fields)
