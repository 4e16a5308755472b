"""A run's rate of faithful answers, corrected by people's labels on a random sample of it."""

from rag_eval_pipeline.calibration.labels import answers_of, read_labels, sample_id
from rag_eval_pipeline.calibration.measuring import passes, strength
from rag_eval_pipeline.calibration.records import calibration_note
from rag_eval_pipeline.domain.calibration import CorrectedRate
from rag_eval_pipeline.domain.runs import Run
from rag_eval_pipeline.domain.scores import FAITHFULNESS
from rag_eval_pipeline.stats.prediction import MIN_LABELS, labelled_rate, powered_rate
from rag_eval_pipeline.store.workspace import Workspace


def judge_notes(workspace: Workspace, run: Run) -> tuple[str, ...]:
    """What to say beside a run's scores: how its judge errs, and the rate without those errors."""
    if not any(result.attempt.reply and result.attempt.reply.answer for result in run.results):
        return ()
    note, rate = calibration_note(workspace, run.info.scoring.judge), corrected_rate(workspace, run)
    return tuple(filter(None, (note, rate.summary if rate else None)))


def corrected_rate(workspace: Workspace, run: Run) -> CorrectedRate | None:
    """None until enough of a sample of these very answers is labelled.

    Labels on any other replies are no random sample of this run, so they are never used.
    """
    if FAITHFULNESS not in run.info.metrics or not (lines := read_labels(workspace)):
        return None
    answers = answers_of(workspace, run)
    sample = sample_id(answers)
    drawn = [line for line in lines if line.sample == sample]
    labels = {line.id: line.faithful for line in drawn if line.faithful is not None}
    results = {result.case_id: result for result in run.results}
    scores = {answer.id: results[answer.id].scores[FAITHFULNESS] for answer in answers}
    if not labels or len(labels) < min(MIN_LABELS, len(answers)):
        return None
    said, all_scores = list(labels.values()), [strength(score) for score in scores.values()]
    corrected = powered_rate(said, [strength(scores[name]) for name in labels], all_scores)
    alone = labelled_rate(said, len(answers))
    assert corrected.ci is not None
    assert alone.ci is not None
    return CorrectedRate(
        value=corrected.value,
        ci=corrected.ci,
        labels_alone=alone.value,
        labels_alone_ci=alone.ci,
        judge_alone=sum(map(passes, scores.values())) / len(scores),
        labelled=len(labels),
        drawn=len(drawn),
        answers=len(answers),
    )
