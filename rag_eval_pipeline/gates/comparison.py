"""One metric of a candidate, held against its baseline and its limits."""

from collections.abc import Sequence

from rag_eval_pipeline.domain.figures import apart, move, show
from rag_eval_pipeline.domain.runs import CaseResult
from rag_eval_pipeline.domain.verdicts import ALL_CASES, Check, Outcome, notation_of
from rag_eval_pipeline.gates.pairs import Pairs, pair_flawless, pair_up
from rag_eval_pipeline.gates.policy import Rule
from rag_eval_pipeline.metrics.summaries import value_of
from rag_eval_pipeline.settings.loading import FILE_NAME
from rag_eval_pipeline.stats import power
from rag_eval_pipeline.stats.estimates import Estimate, effective_size
from rag_eval_pipeline.stats.significance import ALPHA, ROUNDING

CASES_NAMED = 10
_LEAST_FLAWLESS_TOLERANCE = 0.05  # whole answers flip with a judge's noise, more than claims do


def compare(rule: Rule, baseline: Sequence[CaseResult], candidate: Sequence[CaseResult]) -> Check:
    """What the values say. Whether there are enough of them is `coverage`'s question."""
    metric, overall = rule.metric, value_of(rule.metric, candidate)
    if pairs := pair_up(metric, baseline, candidate):
        check = paired_check(rule, pairs, pairs.change(rule.limits.test))
        if metric.dilutes and rule.limits.tolerance and check.outcome is not Outcome.REGRESSION:
            check = _undiluted(rule, check, pair_flawless(metric, baseline, candidate))
    else:
        check = Check(
            metric=metric.name,
            gate=metric.gate,
            severity=rule.limits.severity,
            outcome=Outcome.UNCHANGED,
            reason=f"{metric.name} is {show(overall)}.",
            candidate=overall,
        )
    check = check.model_copy(update={"floor": rule.limits.floor, "ceiling": rule.limits.ceiling})
    if (found := breach(rule, overall)) is None:
        return check
    outcome, reason = found
    if breach(rule, before := value_of(metric, baseline)):
        reason += f" So is the baseline, at {check.notation(before)}. {breach_remedy(rule)}"
    return check.model_copy(update={"outcome": outcome, "reason": reason, "cases_needed": None})


def paired_check(
    rule: Rule, pairs: Pairs, change: Estimate, *, part: str = ALL_CASES, alpha: float = ALPHA
) -> Check:
    """The check of a change against the rule's tolerance. `alpha` is what its test must reach."""
    metric, old = rule.metric, pairs.baseline
    tolerance = rule.tolerance(old)
    loss = pairs.loss_sign * change.value
    worst = max(pairs.loss_sign * end for end in change.ci) if change.ci else float("inf")
    name = metric.name if part == ALL_CASES else f"{metric.name} on {part} cases"
    verb = "fell" if change.value < 0 else "rose"
    write = notation_of(old, change.value, tolerance, rule.limits.floor, rule.limits.ceiling)
    moved = f"{name} {verb} from {write(old)} to {write(old + change.value)}"
    needed = None
    if tolerance is not None and loss > tolerance + ROUNDING:
        outcome, reason = Outcome.REGRESSION, f"{moved}, past its tolerance of {write(tolerance)}"
        if rule.sensitivity < 1:
            reason += f" (the judge shows about {rule.sensitivity:.0%} of a true drop)"
        if not change.significant:
            outcome, needed = (
                Outcome.INCONCLUSIVE,
                power.cases_to_confirm(change, len(pairs), alpha),
            )
            reason += f", but that could be chance. {_remedy(needed, len(pairs))}"
    elif tolerance is not None and rule.limits.strict and worst > tolerance + ROUNDING:
        outcome = Outcome.INCONCLUSIVE
        needed = power.cases_to_rule_out(change, len(pairs), tolerance - loss)
        reason = (
            f"{name} is {write(old + change.value)}, but its gate is strict and the interval "
            f"allows a loss past its tolerance of {write(tolerance)}. "
            f"{_remedy(needed, len(pairs))}"
        )
    elif not change.significant or abs(loss) <= ROUNDING:
        outcome, reason = Outcome.UNCHANGED, f"{name} held at {write(old + change.value)}"
    elif loss > 0:
        outcome = Outcome.MARGINAL
        reason = f"{moved}: a real change for the worse, but within its limits"
    else:
        outcome, reason = Outcome.IMPROVED, moved
    if pairs.entered and outcome.decision != "pass":
        reason += (
            f". {pairs.entered} cases had no value in the baseline, and are held to its figure"
        )
    return Check(
        metric=metric.name,
        slice=part,
        gate=metric.gate,
        severity=rule.limits.severity,
        outcome=outcome,
        reason=f"{reason}.",
        baseline=old,
        candidate=old + change.value,
        delta=change.value,
        ci=change.ci,
        p_value=change.p_value,
        tolerance=tolerance,
        pairs=len(pairs),
        detectable=power.detectable_drop(
            change, effective_size(pairs.weights), bounded=metric.bounded, alpha=alpha
        ),
        cases_needed=needed,
        worse_cases=pairs.worst(CASES_NAMED),
    )


def flawless_tolerance(rule: Rule, baseline: float) -> float:
    own = rule.limits.tolerance.of(baseline) if rule.limits.tolerance else 1.0
    return max(own, _LEAST_FLAWLESS_TOLERANCE)


def _undiluted(rule: Rule, check: Check, flawless: Pairs) -> Check:
    """Stop where clearly fewer answers are wholly supported, though most claims still are."""
    change, old = flawless.change(), flawless.baseline
    if -change.value <= max(flawless_tolerance(rule, old), change.error) + ROUNDING:
        return check
    reason = (
        f"{rule.metric.name} is {show(check.candidate)}, but the share of answers without an "
        f"unsupported claim fell from {' to '.join(move(old, old + change.value))}"
    )
    found: dict[str, object] = {
        "outcome": Outcome.REGRESSION,
        "reason": f"{reason}.",
        "cases_needed": None,
    }
    if not change.significant:
        needed = power.cases_to_confirm(change, len(flawless), ALPHA)
        reason += f". That could be chance. {_remedy(needed, len(flawless))}."
        found = {"outcome": Outcome.INCONCLUSIVE, "reason": reason, "cases_needed": needed}
    return check.model_copy(update=found)


def breach(rule: Rule, value: float | None) -> tuple[Outcome, str] | None:
    """The outcome and its reason, if a value is past the rule's floor or ceiling."""
    if value is None:
        return None
    limits = rule.limits
    write = apart(value, limits.floor, limits.ceiling)
    found = f"{rule.metric.name} is {write(value)}"
    if limits.floor is not None and value < limits.floor - ROUNDING:
        return Outcome.BELOW_FLOOR, f"{found}, below its floor of {write(limits.floor)}."
    if limits.ceiling is not None and value > limits.ceiling + ROUNDING:
        return Outcome.ABOVE_CEILING, f"{found}, above its ceiling of {write(limits.ceiling)}."
    return None


def breach_remedy(rule: Rule) -> str:
    """For a limit that the baseline does not meet, so that undoing a change will not clear it."""
    limit = "floor" if rule.metric.higher_is_better else "ceiling"
    return f"Improve the system, or change that {limit} under `gates` in {FILE_NAME}."


def _remedy(needed: int | None, cases: int) -> str:
    if needed is None:
        return "Fix the cases that got worse, or add cases"
    return f"About {needed:,} cases would settle it, in place of {cases:,}"
