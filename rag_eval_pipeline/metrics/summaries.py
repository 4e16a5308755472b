"""From rows to one figure for each metric."""

from collections import Counter
from collections.abc import Iterable, Sequence

from rag_eval_pipeline.domain.runs import CaseResult
from rag_eval_pipeline.domain.scores import Status, Summary
from rag_eval_pipeline.metrics.metric import Metric
from rag_eval_pipeline.stats.estimates import estimate


def summarise(metric: Metric, results: Iterable[CaseResult]) -> Summary:
    """The weighted figure over the cases that have a value, and a count of those that do not."""
    rows = [(r.scores[metric.name], r.weight) for r in results if metric.name in r.scores]
    counts = Counter(score.status for score, _ in rows)
    valued = [(score.value, weight) for score, weight in rows if score.value is not None]
    value = ci = None
    if valued:
        values, weights = zip(*valued, strict=True)
        found = estimate(values, weights, metric.percentile)
        value, ci = found.value, found.ci
    if ci and metric.bounded:
        ci = (max(0.0, ci[0]), min(1.0, ci[1]))
    return Summary(
        value=value,
        ci=ci,
        scored=counts[Status.SCORED],
        not_applicable=counts[Status.NOT_APPLICABLE],
        outdated=counts[Status.OUTDATED],
        errors=counts[Status.SYSTEM_ERROR] + counts[Status.JUDGE_ERROR],
    )


def by_type(results: Sequence[CaseResult]) -> dict[str, list[CaseResult]]:
    groups: dict[str, list[CaseResult]] = {}
    for result in results:
        groups.setdefault(result.type, []).append(result)
    return dict(sorted(groups.items()))
