"""The gate: from a baseline and a candidate to checks, and from checks to a decision."""

from collections.abc import Sequence

from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.runs import Run
from rag_eval_pipeline.domain.scores import Status
from rag_eval_pipeline.domain.verdicts import Check, Decision, Gate, Outcome
from rag_eval_pipeline.gates.comparison import compare
from rag_eval_pipeline.gates.coverage import run_checks, text_checks, too_many_errors, why_no_value
from rag_eval_pipeline.gates.policy import Policy, Rule
from rag_eval_pipeline.gates.slices import type_checks
from rag_eval_pipeline.metrics.summaries import value_of
from rag_eval_pipeline.stats.significance import ROUNDING


def run_gate(policy: Policy, baseline: Run, candidate: Run) -> list[Check]:
    """Both runs must be of one golden version, and scored alike on the policy's metrics."""
    rules = policy.rules(baseline.results)
    checks = [_check(rule, policy, baseline, candidate) for rule in rules]
    _require_an_effective_check(policy, baseline, candidate, list(zip(rules, checks, strict=True)))
    by_type = type_checks(rules, baseline.results, candidate.results)
    whole = run_checks(candidate, policy.settings) + text_checks(
        baseline, candidate, policy.settings
    )
    return checks + by_type + whole


def decide(checks: Sequence[Check]) -> tuple[Decision, str]:
    """The verdict, and the reason of the first check that led to it."""
    order: tuple[Decision, ...] = ("blocked", "undecided")
    for decision in order:
        if causes := [check for check in checks if check.decision == decision]:
            return decision, causes[0].reason
    warnings = len({check.metric for check in checks if check.warns})
    return "pass", "No gated metric is past its limit" + (
        f"; {warnings} with a warning." if warnings else "."
    )


def _require_an_effective_check(
    policy: Policy, baseline: Run, candidate: Run, checks: Sequence[tuple[Rule, Check]]
) -> None:
    at_zero = []
    for rule, check in checks:
        metric = rule.metric
        if check.decision != "pass":
            return
        if metric.timing and rule.limits.ceiling is None and _timings_differ(baseline, candidate):
            continue
        # Returning nothing would pass the default budget, so alone it guards nothing.
        if rule.limits.severity == "warn" or (policy.settings.gates is None and not metric.bounded):
            continue
        if not metric.higher_is_better or check.candidate or value_of(metric, baseline.results):
            return
        at_zero.append(metric.name)
    remedy = (
        f"Both runs score 0 on {', '.join(at_zero)}; `rag-eval check CONFIG` may show why."
        if at_zero
        else "Give the cases evidence or references, or under `gates` give a rule without "
        "`severity: warn` to a metric that these cases and replies can score."
    )
    raise UserError(
        f"No gate here can block a worse system, so a pass would mean nothing. {remedy}"
    )


def _check(rule: Rule, policy: Policy, baseline: Run, candidate: Run) -> Check:
    check = compare(rule, baseline.results, candidate.results)
    gap = _gap(rule, check, policy.settings.max_error_rate, baseline, candidate)
    # A ceiling holds on any machine. Only the comparison with the baseline may not.
    compared = check.outcome in (Outcome.REGRESSION, Outcome.INCONCLUSIVE, Outcome.MARGINAL)
    if rule.metric.timing and compared and (why := _timings_differ(baseline, candidate)):
        reason = f"{check.reason} This only warns: {why}."
        check = check.model_copy(update={"severity": "warn", "reason": reason})
    if gap and check.decision != "blocked":
        stop = {"outcome": Outcome.INCOMPLETE, "gate": Gate.COVERAGE, "reason": gap}
        check = check.model_copy(update=stop | {"severity": rule.limits.severity})
    return check


def _gap(rule: Rule, check: Check, limit: float, baseline: Run, candidate: Run) -> str | None:
    """Why the values that a metric has may not speak for the whole set."""
    metric = rule.metric
    if errors := too_many_errors(metric, candidate.results, limit):
        return f"{errors} Fix that, and run this again."
    if errors := too_many_errors(metric, baseline.results, limit):
        return f"In the baseline, {errors} Fix that, and run this again."
    if not check.pairs:
        why = why_no_value(metric, candidate.results) or why_no_value(metric, baseline.results)
        since = f", since {why}" if why else ""
        return (
            f"{metric.name} has no case with a value in both runs{since}. "
            "Supply what it needs, or set `gates` without it."
        )
    # Only a refusal may take a case out of a metric, since answer_rate then counts it.
    had = {r.case_id for r in baseline.results if r.scores[metric.name].value is not None}
    due = [result for result in candidate.results if result.case_id in had]
    lost = sum(
        result.scores[metric.name].status is Status.NOT_APPLICABLE
        and not (metric.judge_reads and result.abstained)
        for result in due
    )
    if lost > limit * len(due) + ROUNDING:
        return (
            f"{metric.name} has no value on {lost} cases that had one in the baseline. "
            "Have the system report it for every question."
        )
    return None


def _timings_differ(baseline: Run, candidate: Run) -> str | None:
    if baseline.info.machine != candidate.info.machine:
        return "the two runs were on different machines"
    if any(result.attempt.cached for result in (*baseline.results, *candidate.results)):
        return "some replies came from the cache"
    return None
