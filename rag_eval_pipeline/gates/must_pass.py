"""Cases whose failure blocks by itself."""

from collections.abc import Callable, Sequence

from rag_eval_pipeline.domain.runs import CaseResult
from rag_eval_pipeline.domain.scores import Status
from rag_eval_pipeline.domain.verdicts import Check, Gate, Outcome, Severity
from rag_eval_pipeline.gates.policy import Rule
from rag_eval_pipeline.metrics.metric import Metric
from rag_eval_pipeline.metrics.shortfall import falls_short

NAME = "must_pass"
_LISTED = 5

Repeat = Callable[[Sequence[str]], Sequence[CaseResult]]
"""Asks and scores the cases with these ids once more, in this order."""


def must_pass_check(rules: Sequence[Rule], results: Sequence[CaseResult], repeat: Repeat) -> Check:
    """`results` are the must-pass cases'. The baseline has no say: it may have failed too."""
    metrics = [r.metric for r in rules if r.limits.severity == "block" and r.metric.bounded]
    failed = {r.case_id: faults for r in results if (faults := _faults(metrics, r))}
    unknown = {r.case_id: gaps for r in results if (gaps := _gaps(metrics, r))}
    confirmed = {}
    for again in repeat(list(failed)) if failed else ():
        if faults := _faults(metrics, again):
            confirmed[again.case_id] = faults
        elif gaps := _gaps(metrics, again):
            unknown[again.case_id] = gaps
    total = len({result.case_id for result in results})
    severity: Severity = "block"
    if confirmed:
        outcome = Outcome.REGRESSION
        reason = f"Must-pass cases failed, and again on a repeat: {_listed(confirmed)}."
    elif unknown:
        outcome = Outcome.INCOMPLETE
        reason = f"Must-pass cases could not be scored: {_listed(unknown)}. Mend or review them."
    elif failed:
        outcome, severity = Outcome.INCONCLUSIVE, "warn"
        reason = f"Must-pass cases failed, but passed on a repeat: {_listed(failed)}."
    elif unread := [r.case_id for r in results if not _has_a_value(metrics, r)]:
        outcome, severity = Outcome.INCOMPLETE, "warn"
        reason = (
            f"No gated metric applies to {len(set(unread))} of the must-pass cases, such as "
            f"{unread[0]}. Give them evidence or a reference, or gate a metric that reads them."
        )
    else:
        outcome, reason = Outcome.UNCHANGED, f"All {total} must-pass cases passed."
    return Check(
        metric=NAME,
        gate=Gate.COVERAGE if outcome is Outcome.INCOMPLETE else Gate.GENERATION,
        outcome=outcome,
        severity=severity,
        reason=reason,
        candidate=1 - len(confirmed.keys() | unknown.keys()) / total,
        worse_cases=tuple(confirmed or unknown or failed),
    )


def _faults(metrics: Sequence[Metric], result: CaseResult) -> list[str]:
    if result.attempt.reply is None:
        return ["no reply"]
    return [metric.name for metric in metrics if _fails(metric, result)]


def _fails(metric: Metric, result: CaseResult) -> bool:
    """Evidence that is missing, a claim without support, or half marks at most.

    Evidence that is merely not first lowers a rank metric, but is no failure.
    """
    score = result.scores[metric.name]
    if score.value is None:
        return False
    if metric.from_labels and result.findings:
        ranks = [finding.rank for finding in result.findings]
        return not all(rank and rank <= (metric.depth or rank) for rank in ranks)
    if metric.from_labels and not score.claims:
        return score.value == 0
    return falls_short(metric, score)


def _has_a_value(metrics: Sequence[Metric], result: CaseResult) -> bool:
    return any(result.scores[metric.name].value is not None for metric in metrics)


def _gaps(metrics: Sequence[Metric], result: CaseResult) -> list[str]:
    unscored = (Status.JUDGE_ERROR, Status.OUTDATED)
    return [metric.name for metric in metrics if result.scores[metric.name].status in unscored]


def _listed(cases: dict[str, list[str]]) -> str:
    named = [f"{case_id} ({', '.join(metrics)})" for case_id, metrics in cases.items()]
    more = f", and {len(named) - _LISTED} more" if len(named) > _LISTED else ""
    return ", ".join(named[:_LISTED]) + more
