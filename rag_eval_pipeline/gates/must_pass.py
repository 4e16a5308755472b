"""Cases whose failure blocks by itself."""

from collections.abc import Iterable, Sequence

from rag_eval_pipeline.domain.figures import some
from rag_eval_pipeline.domain.runs import CaseResult
from rag_eval_pipeline.domain.scores import Status
from rag_eval_pipeline.domain.verdicts import Check, Gate, Outcome, Severity
from rag_eval_pipeline.gates.policy import Rule
from rag_eval_pipeline.metrics.metric import Metric
from rag_eval_pipeline.metrics.shortfall import falls_short

NAME = "must_pass"


def failing(rules: Sequence[Rule], results: Iterable[CaseResult]) -> list[str]:
    """The ids of the must-pass cases' `results` that are due a recheck."""
    return [result.case_id for result in results if _faults(_deciding(rules), result)]


def must_pass_check(rules: Sequence[Rule], results: Sequence[CaseResult]) -> Check:
    """`results` are the must-pass cases'. The baseline has no say: it may have failed too."""
    metrics = _deciding(rules)
    failed = {r.case_id: faults for r in results if (faults := _faults(metrics, r))}
    # A failure stands unless a recheck clears it.
    last = [r.recheck if r.recheck and _faults(metrics, r) else r for r in results]
    confirmed = {r.case_id: faults for r in last if (faults := _faults(metrics, r))}
    unknown = {r.case_id: gaps for r in (*results, *last) if (gaps := _gaps(metrics, r))}
    total = len({result.case_id for result in results})
    severity: Severity = "block"
    if confirmed:
        outcome = Outcome.REGRESSION
        again = ", and again on a repeat" if any(r.recheck for r in results) else ""
        reason = f"Must-pass cases failed{again}: {_listed(confirmed)}."
    elif unknown:
        outcome = Outcome.INCOMPLETE
        reason = f"Must-pass cases could not be scored: {_listed(unknown)}. Fix or review them."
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


def _deciding(rules: Sequence[Rule]) -> list[Metric]:
    return [r.metric for r in rules if r.limits.severity == "block" and r.metric.bounded]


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
    if metric.from_labels and result.findings and result.ranks_known:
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
    return some([f"{case_id} ({', '.join(metrics)})" for case_id, metrics in cases.items()])
