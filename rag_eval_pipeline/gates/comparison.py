"""One metric of a candidate, held against its baseline and its limits."""

from collections.abc import Sequence
from dataclasses import dataclass

from rag_eval_pipeline.domain.runs import CaseResult
from rag_eval_pipeline.domain.verdicts import Check, Outcome
from rag_eval_pipeline.gates.policy import Rule
from rag_eval_pipeline.metrics.metric import Metric, show
from rag_eval_pipeline.metrics.summaries import summarise
from rag_eval_pipeline.stats.estimates import Estimate, difference, estimate

ROUNDING = 1e-9
_CASES_NAMED = 10


@dataclass(frozen=True)
class Pair:
    case_id: str
    before: float
    after: float
    weight: float


def pair_up(
    metric: Metric, baseline: Sequence[CaseResult], candidate: Sequence[CaseResult]
) -> list[Pair]:
    """The cases that have a value on both sides."""
    before = {result.case_id: result.scores[metric.name].value for result in baseline}
    return [
        Pair(result.case_id, old, new, result.weight)
        for result in candidate
        if (old := before.get(result.case_id)) is not None
        and (new := result.scores[metric.name].value) is not None
    ]


def compare(rule: Rule, baseline: Sequence[CaseResult], candidate: Sequence[CaseResult]) -> Check:
    """What the values say. Whether there are enough of them is `coverage`'s question."""
    metric, limits = rule.metric, rule.limits
    overall = summarise(metric, candidate).value
    check = Check(
        metric=metric.name,
        gate=metric.gate,
        severity=limits.severity,
        outcome=Outcome.UNCHANGED,
        reason=f"{metric.name} is {show(overall)}.",
        candidate=overall,
    )
    if pairs := pair_up(metric, baseline, candidate):
        check = _against_baseline(check, rule, pairs)
    if overall is not None and (breach := _breach(rule, overall)):
        return check.model_copy(update={"outcome": breach[0], "reason": breach[1]})
    return check


def _breach(rule: Rule, value: float) -> tuple[Outcome, str] | None:
    found, limits = f"{rule.metric.name} is {show(value)}", rule.limits
    if limits.floor is not None and value < limits.floor - ROUNDING:
        return Outcome.BELOW_FLOOR, f"{found}, below its floor of {show(limits.floor)}."
    if limits.ceiling is not None and value > limits.ceiling + ROUNDING:
        return Outcome.ABOVE_CEILING, f"{found}, above its ceiling of {show(limits.ceiling)}."
    return None


def _against_baseline(check: Check, rule: Rule, pairs: Sequence[Pair]) -> Check:
    metric = rule.metric
    before, weights = [pair.before for pair in pairs], [pair.weight for pair in pairs]
    old = estimate(before, weights, metric.percentile).value
    change = difference(before, [pair.after for pair in pairs], weights, metric.percentile)
    tolerance = rule.limits.tolerance.of(old) if rule.limits.tolerance else None
    sign = -1 if metric.higher_is_better else 1
    outcome = _outcome(sign * change.value, tolerance, change)
    losses = sorted((sign * (pair.before - pair.after), pair.case_id) for pair in pairs)
    return check.model_copy(
        update={
            "outcome": outcome,
            "reason": _reason(metric, outcome, old, change, tolerance),
            "baseline": old,
            "candidate": old + change.value,
            "delta": change.value,
            "ci": change.ci,
            "p_value": change.p_value,
            "tolerance": tolerance,
            "pairs": len(pairs),
            "worse_cases": tuple(name for gain, name in losses[:_CASES_NAMED] if gain < -ROUNDING),
        }
    )


def _outcome(loss: float, tolerance: float | None, change: Estimate) -> Outcome:
    if tolerance is not None and loss > tolerance + ROUNDING:
        return Outcome.REGRESSION if change.significant else Outcome.INCONCLUSIVE
    if change.significant and abs(loss) > ROUNDING:
        return Outcome.MARGINAL if loss > 0 else Outcome.IMPROVED
    return Outcome.UNCHANGED


def _reason(
    metric: Metric, outcome: Outcome, old: float, change: Estimate, tolerance: float | None
) -> str:
    verb = "fell" if change.value < 0 else "rose"
    moved = f"{metric.name} {verb} from {show(old)} to {show(old + change.value)}"
    match outcome:
        case Outcome.REGRESSION:
            return f"{moved}, past its tolerance of {show(tolerance)}."
        case Outcome.INCONCLUSIVE:
            return (
                f"{moved}, past its tolerance of {show(tolerance)}, but that could be chance. "
                "Mend the cases that got worse, or add cases to settle it."
            )
        case Outcome.MARGINAL:
            return f"{moved}: a real change for the worse, but within its limits."
        case Outcome.IMPROVED:
            return f"{moved}."
    return f"{metric.name} held at {show(old + change.value)}."
