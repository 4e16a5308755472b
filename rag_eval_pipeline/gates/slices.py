"""Checks on one type or tag of case, so that a collapse of one cannot hide in the mean of all."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rag_eval_pipeline.domain.runs import CaseResult
from rag_eval_pipeline.domain.verdicts import ALL_CASES, Check, Outcome
from rag_eval_pipeline.gates.comparison import paired_check
from rag_eval_pipeline.gates.pairs import Pairs, pair_up
from rag_eval_pipeline.gates.policy import Rule
from rag_eval_pipeline.metrics.summaries import by_slice
from rag_eval_pipeline.stats.significance import ALPHA, holm

Slice = tuple[Rule, str, Pairs]


def type_checks(
    rules: Sequence[Rule], baseline: Sequence[CaseResult], candidate: Sequence[CaseResult]
) -> list[Check]:
    """All that can block are corrected together, whatever their metric; so are all that warn."""
    families = ([r for r in rules if r.limits.severity == level] for level in ("block", "warn"))
    return [check for own in families for check in _corrected(slices(own, baseline, candidate))]


def slices(
    rules: Sequence[Rule], baseline: Sequence[CaseResult], candidate: Sequence[CaseResult]
) -> list[Slice]:
    """Each score with a tolerance, on each type or tag that holds some of its cases and not all.

    Budgets are left out: size, time and cost add up over all the traffic.
    """
    old, new, found = by_slice(baseline), by_slice(candidate), []
    for rule in rules:
        if rule.limits.tolerance and rule.metric.bounded and len(new) > 1:
            whole = len(pair_up(rule.metric, baseline, candidate))
            paired = ((name, pair_up(rule.metric, old.get(name, ()), new[name])) for name in new)
            found += [(rule, name, pairs) for name, pairs in paired if 0 < len(pairs) < whole]
    return found


def _corrected(family: Sequence[Slice]) -> list[Check]:
    changes = [pairs.change(rule.limits.test) for rule, _, pairs in family]
    p_values = holm([1.0 if change.p_value is None else change.p_value for change in changes])
    checks = []
    for (rule, name, pairs), change, p_value in zip(family, changes, p_values, strict=True):
        alpha = ALPHA / len(family)
        check = paired_check(
            replace(rule, limits=rule.limits.model_copy(update={"strict": False})),
            pairs,
            replace(change, p_value=p_value),
            # A type of the user's own may bear the name of the overall check.
            part=f"type {name}" if name == ALL_CASES else name,
            alpha=alpha,
        )
        blocks = check.outcome is Outcome.REGRESSION
        update = {
            "severity": "warn" if check.outcome is Outcome.INCONCLUSIVE else check.severity,
            "too_small": not blocks and not _collapse_shows(rule, pairs, alpha),
        }
        checks.append(check.model_copy(update=update))
    return checks


def _collapse_shows(rule: Rule, pairs: Pairs, alpha: float) -> bool:
    """Whether the test would be significant if every case fell to the worst score."""
    worst = np.full(len(pairs), float(not rule.metric.higher_is_better))
    p_value = replace(pairs, after=worst).change(rule.limits.test).p_value
    return p_value is not None and p_value < alpha
