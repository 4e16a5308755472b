"""The status and value of one metric on one case, as far as they can be had without a judge."""

from collections.abc import Sequence

from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.replies import Reply
from rag_eval_pipeline.domain.runs import CaseResult
from rag_eval_pipeline.domain.scores import Finding, Score, Status
from rag_eval_pipeline.domain.verdicts import Gate
from rag_eval_pipeline.metrics.metric import Metric
from rag_eval_pipeline.metrics.refusals import is_refusal
from rag_eval_pipeline.text.answers import cites

VERSION = 2
"""Raised with any change that alters scores, so that baselines are scored again."""
WHY_UNSEEN = {
    "nothing": "no reply holds contexts",
    "links": "the contexts are links or ids without text",
    "chunk_ids": "the contexts are links or ids without text",
}


def score_without_judge(
    metric: Metric,
    case: Case,
    result: CaseResult,
    *,
    system_answers: bool,
    system_cites: bool,
    prefer_labels: bool,
) -> Score | None:
    """The score, or None where only a judge can give it."""
    reply = result.attempt.reply
    if not metric.applies(case):
        return _of(None, _why_not(metric, case))
    if metric.of_answer and not system_answers:
        return _of(None, "no reply holds an answer")
    if unseen(metric, result):
        return _of(None, WHY_UNSEEN[result.shown])
    if metric.of_citations and not system_cites:
        return _of(None, "no answer has a citation")
    if reply is None:
        return Score(
            status=Status.SYSTEM_ERROR, value=metric.on_system_error, reason=result.attempt.error
        )
    if metric.trusts_label and result.outdated and _did_its_part(metric, result.findings):
        return Score(status=Status.OUTDATED, reason="its quote was reworded in the corpus")
    if metric.observe:
        value = metric.observe(result)
        return _of(value, "the reply does not report it" if value is None else None)
    judge_can = bool(metric.judge_reads) and case.reference is not None and result.shown == "text"
    if metric.from_labels and result.findings and (prefer_labels or not judge_can):
        return Score(value=metric.from_labels(result.findings))
    return settled(metric, reply, case.references, abstained=result.abstained)


def gives_citations(results: Sequence[CaseResult]) -> bool:
    """An answer that is copied from a context only carries that page's own footnotes."""
    replies = (result.attempt.reply for result in results)
    return any(
        cites(reply.answer) and not any(reply.answer in text for text in reply.passages)
        for reply in replies
        if reply and reply.answer
    )


def unseen(metric: Metric, result: CaseResult) -> bool:
    """It needs more of the sources than the system shows."""
    if metric.from_labels:
        return not result.ranks_known
    reads_text = "contexts" in metric.judge_reads and not metric.judges_blank_contexts
    return (reads_text or metric.of_contexts) and result.shown != "text"


def _why_not(metric: Metric, case: Case) -> str:
    if not case.answerable:
        return "the case is unanswerable"
    if metric.gate is Gate.ABSTENTION:
        return "the case is answerable"
    needs = {"evidence": metric.from_labels, "reference": "reference" in metric.judge_reads}
    return f"the case has no {' or '.join(name for name in needs if needs[name]) or 'label for it'}"


def _did_its_part(metric: Metric, findings: Sequence[Finding]) -> bool:
    """A reworded quote puts the label in doubt. It does not excuse missing it, or burying it."""
    best = [Finding(grade=f.grade, rank=n, sources=(n,)) for n, f in enumerate(findings, 1)]
    formula = metric.from_labels
    return all(f.rank for f in findings) and (not formula or formula(findings) >= formula(best))


def settled(
    metric: Metric, reply: Reply, references: Sequence[str], *, abstained: bool
) -> Score | None:
    """A judged metric's score for a refusal or for blank contexts, which need no judge."""
    if metric.on_refusal is not None and "reference" in metric.judge_reads:
        refusing = [is_refusal(reference) for reference in references]
        if any(refusing) and (abstained or all(refusing)):
            return Score(value=float(abstained), reason="the reference is a refusal")
    has_words = metric.judges_refusals and (reply.answer or "").strip()
    if "answer" in metric.judge_reads and abstained and not has_words:
        return _of(metric.on_refusal, "the system refused")
    blank = not metric.judges_blank_contexts and not "".join(reply.passages).strip()
    if "contexts" in metric.judge_reads and blank:
        return Score(value=float(not metric.higher_is_better), reason="the contexts hold no text")
    return None


def _of(value: float | None, reason: str | None = None) -> Score:
    status = Status.NOT_APPLICABLE if value is None else Status.SCORED
    return Score(status=status, value=value, reason=reason)
