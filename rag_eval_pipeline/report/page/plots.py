"""Where the marks of a one-line plot go, in percent of its width."""

from collections.abc import Sequence
from dataclasses import dataclass

from rag_eval_pipeline.analysis.leaderboard import Entry, MetricColumn
from rag_eval_pipeline.analysis.run_summary import RunSummary
from rag_eval_pipeline.domain.verdicts import Check
from rag_eval_pipeline.metrics.metric import Metric

ZERO = 62.0
_MARGIN = 3.0
_WIDEST = 3


@dataclass(frozen=True)
class Whisker:
    dot: float
    low: float
    high: float
    limit: float | None = None
    """Where the tolerance ends. Left of it is too much of a loss."""


def check_whiskers(summary: RunSummary, checks: Sequence[Check]) -> list[Whisker | None]:
    """Worse is always to the left. Metrics between 0 and 1 share a scale; others have their own."""
    metrics = {metric.name: metric for metric in summary.metrics}
    found = [_as_gains(check, metrics.get(check.metric)) for check in checks]
    shares = [
        own for c, own in zip(checks, found, strict=True) if own and metrics[c.metric].bounded
    ]
    return [
        own and _placed(own, _unit(shares if metrics[check.metric].bounded else [own]))
        for check, own in zip(checks, found, strict=True)
    ]


def column_whiskers(column: MetricColumn) -> dict[Entry, Whisker | None]:
    """Each entry's value and interval, on a scale that they share."""
    summaries = column.summaries.values()
    rows = [() if s.value is None else (s.value, *(s.ci or (s.value,) * 2)) for s in summaries]
    values = [value for row in rows for value in row]
    low, high = (0, 1) if column.metric.bounded else (min(0, *values), max(values))
    unit = (high - low) / (100 - 2 * _MARGIN) or 1
    return {
        entry: Whisker(*(round(_MARGIN + (x - low) / unit, 2) for x in row)) if row else None
        for entry, row in zip(column.summaries, rows, strict=True)
    }


def _as_gains(check: Check, metric: Metric | None) -> Whisker | None:
    """In the metric's own units, with a gain above zero whichever way the metric runs."""
    if metric is None or check.delta is None:
        return None
    sign = 1 if metric.higher_is_better else -1
    low, high = sorted(sign * end for end in check.ci or (check.delta, check.delta))
    limit = None if check.tolerance is None else -check.tolerance
    return Whisker(sign * check.delta, low, high, limit)


def _unit(gains: Sequence[Whisker]) -> float:
    """What one percent of the width stands for.

    An interval far wider than any change or tolerance runs off the plot, and squeezes no other.
    """
    points = [point for own in gains for point in (own.dot, own.limit or 0)]
    reach = _WIDEST * max(map(abs, points)) or float("inf")
    points += [end for own in gains for end in (own.low, own.high) if abs(end) <= reach]
    return max(min(points) / (_MARGIN - ZERO), max(points) / (100 - _MARGIN - ZERO)) or 1


def _placed(gains: Whisker, unit: float) -> Whisker:
    def place(gain: float) -> float:
        return round(min(100, max(0, ZERO + gain / unit)), 2)

    limit = None if gains.limit is None else place(gains.limit)
    return Whisker(place(gains.dot), place(gains.low), place(gains.high), limit)
