"""From rows to one figure for each metric."""

from collections import Counter
from collections.abc import Iterable, Sequence

from rag_eval_pipeline.domain.runs import CaseResult
from rag_eval_pipeline.domain.scores import Status, Summary
from rag_eval_pipeline.metrics.metric import Metric
from rag_eval_pipeline.stats.estimates import centre, estimate


def summarise(metric: Metric, results: Iterable[CaseResult]) -> Summary:
    """The weighted figure over the cases that have a value, and a count of those that do not."""
    rows = [result for result in results if metric.name in result.scores]
    counts = Counter(row.scores[metric.name].status for row in rows)
    value = ci = None
    if valued := case_values(metric, rows):
        values, weights = zip(*valued.values(), strict=True)
        found = estimate(values, weights, metric.percentile, bounded=metric.bounded)
        value, ci = found.value, found.ci
    return Summary(
        value=value,
        ci=ci,
        scored=counts[Status.SCORED],
        not_applicable=counts[Status.NOT_APPLICABLE],
        outdated=counts[Status.OUTDATED],
        errors=counts[Status.SYSTEM_ERROR] + counts[Status.JUDGE_ERROR],
    )


def value_of(metric: Metric, results: Iterable[CaseResult]) -> float | None:
    """The figure of `summarise` alone."""
    if not (valued := case_values(metric, results)):
        return None
    values, weights = zip(*valued.values(), strict=True)
    return centre(values, weights, metric.percentile)


def case_values(metric: Metric, results: Iterable[CaseResult]) -> dict[str, tuple[float, float]]:
    """Value and weight by case id. Repeats of a case are averaged: they are not more cases."""
    repeats: dict[str, list[float]] = {}
    weights = {}
    for result in results:
        if (score := result.scores.get(metric.name)) and score.value is not None:
            repeats.setdefault(case_id := result.case_id, []).append(score.value)
            weights[case_id] = result.weight
    return {name: (sum(values) / len(values), weights[name]) for name, values in repeats.items()}


def by_slice(results: Sequence[CaseResult]) -> dict[str, list[CaseResult]]:
    """By type, and then by each tag that tells some cases from others."""
    tags = sorted({tag for result in results for tag in result.tags})
    tagged = {f"tag:{tag}": [r for r in results if tag in r.tags] for tag in tags}
    return by_type(results) | {name: own for name, own in tagged.items() if len(own) < len(results)}


def by_type(results: Sequence[CaseResult]) -> dict[str, list[CaseResult]]:
    groups: dict[str, list[CaseResult]] = {}
    for result in results:
        groups.setdefault(result.type, []).append(result)
    return dict(sorted(groups.items()))
