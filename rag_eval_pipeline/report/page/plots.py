"""Where the marks of a one-line plot go, in percent of its width."""

from collections.abc import Sequence
from dataclasses import dataclass

from rag_eval_pipeline.analysis.leaderboard import Board
from rag_eval_pipeline.analysis.standing import Standing
from rag_eval_pipeline.domain.verdicts import Check
from rag_eval_pipeline.metrics.metric import Metric

ZERO = 62.0
_MARGIN = 3.0


@dataclass(frozen=True)
class Whisker:
    dot: float
    low: float
    high: float
    limit: float | None = None
    """Where the tolerance ends. Left of it is too much of a loss."""


def check_whiskers(standing: Standing, checks: Sequence[Check]) -> list[Whisker | None]:
    """Worse is always to the left. Metrics between 0 and 1 share a scale; others have their own."""
    metrics = {metric.name: metric for metric in standing.metrics}
    gains = [_gains(check, metrics.get(check.metric)) for check in checks]
    shared = [bool(own) and metrics[c.metric].bounded for c, own in zip(checks, gains, strict=True)]
    together = [gain for own, joins in zip(gains, shared, strict=True) if joins for gain in own]
    whiskers: list[Whisker | None] = []
    for own, joins in zip(gains, shared, strict=True):
        reach = together if joins else own
        room = (min(reach, default=0) / (_MARGIN - ZERO), max(reach, default=0) / (97 - ZERO))
        unit = max(room) or 1
        whiskers.append(Whisker(*(round(ZERO + gain / unit, 2) for gain in own)) if own else None)
    return whiskers


def board_whiskers(board: Board, column: int) -> list[Whisker | None]:
    """Each entry's value and interval, on a scale that the column shares."""
    summaries = [entry.cells[column].summary for entry in board.entries]
    rows = [() if s.value is None else (s.value, *(s.ci or (s.value,) * 2)) for s in summaries]
    values = [value for row in rows for value in row]
    low, high = (0, 1) if board.metrics[column].bounded else (min(0, *values), max(values))
    unit = (high - low) / (100 - 2 * _MARGIN) or 1
    return [
        Whisker(*(round(_MARGIN + (value - low) / unit, 2) for value in row)) if row else None
        for row in rows
    ]


def _gains(check: Check, metric: Metric | None) -> tuple[float, ...]:
    """The change, the ends of its interval and the tolerated loss, each signed as a gain."""
    if metric is None or check.delta is None:
        return ()
    sign = 1 if metric.higher_is_better else -1
    ends = sorted(sign * end for end in check.ci or (check.delta, check.delta))
    return sign * check.delta, *ends, *(() if check.tolerance is None else (-check.tolerance,))
