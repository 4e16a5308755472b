"""The rules on scores and costs: pure functions of a timeline, whose times are in seconds."""

from dataclasses import dataclass
from datetime import timedelta
from math import ceil, inf, sqrt
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from rag_eval_pipeline.settings.production import (
    AlertSettings,
    CostAlert,
    DropAlert,
    FloorAlert,
    UnscoredAlert,
)
from rag_eval_pipeline.stats.significance import Vector
from rag_eval_pipeline.store.trace_figures import Timeline

# In standard errors. A rule is checked hundreds of times a day, so chance gets many tries.
_PAST_FLOOR = 1.645
_OFF_LEVEL = 3.0
_SPARE = 1.25  # so that a few judge errors leave a window its minimum count


class AlertRule(Protocol):
    @property
    def name(self) -> str: ...

    def breach(self, at: float) -> str | None:
        """What is wrong in the window that ends `at`, if anything is."""

    def recovered(self, since: float, at: float) -> bool:
        """Whether the time since the last breach shows health. Too few traces show nothing."""


@dataclass(frozen=True)
class _Mean:
    count: int = 0
    value: float = 0.0
    deviation: float = 0.0
    effective_count: float = 1.0

    @property
    def error(self) -> float:
        return self.deviation / sqrt(self.effective_count)


class _Series:
    """Weighted means over any stretch of time, each in constant time."""

    def __init__(self, seconds: Vector, values: Vector, weights: Vector) -> None:
        known = (weights > 0) & ~np.isnan(values)
        x, w = values[known], weights[known]
        self._seconds = seconds[known]
        sums = np.cumsum(np.column_stack([w, w * w, w * x, w * x * x]), axis=0)
        self._sums = np.vstack([np.zeros(4), sums])

    def mean(self, after: float, until: float) -> _Mean:
        first, last = np.searchsorted(self._seconds, (after, until), "right")
        if first == last:
            return _Mean()
        w, ww, wx, wxx = (self._sums[last] - self._sums[first]).tolist()
        deviation = sqrt(max(0.0, wxx / w - (wx / w) ** 2))
        return _Mean(int(last - first), round(wx / w, 12), deviation, w * w / ww)


class Floor:
    """A 2% sample of half an hour is often too small to judge, so one that looks bad is enlarged.

    The further scores are for this rule alone. In a trend they would dilute bad hours and leave
    good ones as they are.
    """

    name = "P0"

    def __init__(self, line: Timeline, settings: FloorAlert, noise: bool) -> None:
        self._line, self._settings = line, settings
        self._sample = _Series(line.seconds, line.faithfulness, line.weight)
        self._margin = _PAST_FLOOR if noise else 0.0

    def wanted(self, at: float) -> Vector:
        """The draws of the traces to score before the window that ends `at` can be judged."""
        rows = self._enlarged(at)
        return self._line.draw[rows[np.isnan(self._line.faithfulness[rows])]]

    def breach(self, at: float) -> str | None:
        scores = self._line.faithfulness[self._enlarged(at)]
        scores, rule = scores[~np.isnan(scores)], self._settings
        if len(scores) < rule.min_count:
            return None
        mean = round(float(scores.mean()), 12)
        if mean + self._margin * scores.std() / sqrt(len(scores)) >= rule.floor:
            return None
        return (
            f"Faithfulness is {mean:.2f} over {spell(rule.window)} ({len(scores)} answers), "
            f"under the floor of {rule.floor:g}."
        )

    def recovered(self, since: float, at: float) -> bool:
        mean, rule = self._sample.mean(since, at), self._settings
        return mean.count >= rule.min_count and mean.value - self._margin * mean.error >= rule.floor

    def _enlarged(self, at: float) -> NDArray[np.intp]:
        """The rows of a window whose sample is under the floor: that sample, and the next draws."""
        line, rule = self._line, self._settings
        start = at - rule.window.total_seconds()
        sample = self._sample.mean(start, at)
        if not sample.count or sample.value >= rule.floor:
            return np.array([], np.intp)
        rows = np.arange(*np.searchsorted(line.seconds, (start, at), "right"))
        rows = rows[~np.isnan(line.draw[rows])]
        if len(rows) < rule.min_count:
            return np.array([], np.intp)
        lowest = rows[np.argsort(line.draw[rows])[: ceil(rule.min_count * _SPARE)]]
        return np.union1d(lowest, rows[line.weight[rows] > 0])


@dataclass(frozen=True)
class LevelShift:
    """A mean that has moved from its level by more than `change`, whose sign is the bad way."""

    name: str
    subject: str
    series: _Series
    change: float
    settings: DropAlert | CostAlert
    noise: bool

    def breach(self, at: float) -> str | None:
        rule = self.settings
        recent, level = self.series.mean(at - rule.window.total_seconds(), at), self._level(at)
        if (moved := self._moved(recent, level)) is None or moved < 1:
            return None
        chance = level.deviation * sqrt(1 / recent.effective_count + 1 / level.effective_count)
        if self.noise and abs(recent.value - level.value) < _OFF_LEVEL * chance:
            return None
        return (
            f"{self.subject} is {recent.value:.3g} over {spell(rule.window)} "
            f"({recent.count} traces), {abs(moved * self.change):.0%} "
            f"{'over' if self.change > 0 else 'under'} the {level.value:.3g} "
            f"of the {spell(rule.baseline)} before."
        )

    def recovered(self, since: float, at: float) -> bool:
        # Halfway back, so that a mean that hovers at the limit stays one episode.
        moved = self._moved(self.series.mean(since, at), self._level(at))
        return moved is not None and moved < 0.5

    def _level(self, at: float) -> _Mean:
        """The first few hours of traffic set no level: it takes at least one whole window."""
        window, baseline = self.settings.window, self.settings.baseline
        end = at - window.total_seconds()
        if not self.series.mean(-inf, end - min(window, baseline).total_seconds()).count:
            return _Mean()
        return self.series.mean(end - baseline.total_seconds(), end)

    def _moved(self, recent: _Mean, level: _Mean) -> float | None:
        """In multiples of `change`."""
        if min(recent.count, level.count) < self.settings.min_count or level.value <= 0:
            return None
        return round((recent.value / level.value - 1) / self.change, 9)


class Unscored:
    name = "unscored"

    def __init__(self, line: Timeline, settings: UnscoredAlert) -> None:
        self._settings = settings
        self._missing = _Series(line.seconds, np.isnan(line.faithfulness) * 1.0, line.weight)

    def breach(self, at: float) -> str | None:
        rule = self._settings
        missing = self._missing.mean(at - rule.window.total_seconds(), at)
        if missing.count < rule.min_count or missing.value <= rule.share:
            return None
        return (
            f"{missing.value:.0%} of the {missing.count} answers sampled over "
            f"{spell(rule.window)} have no faithfulness score, so a drop could go unseen."
        )

    def recovered(self, since: float, at: float) -> bool:
        missing, rule = self._missing.mean(since, at), self._settings
        return missing.count >= rule.min_count and missing.value <= rule.share / 2


def rules_on(line: Timeline, settings: AlertSettings) -> list[AlertRule]:
    rules, noise = list[AlertRule](), settings.allow_for_noise
    if settings.p0:
        rules.append(Floor(line, settings.p0, noise))
    if drop := settings.p1:
        scores = _Series(line.seconds, line.faithfulness, line.weight)
        rules.append(LevelShift("P1", "Faithfulness", scores, -drop.drop, drop, noise))
    if rise := settings.p2:
        costs = _Series(line.seconds, line.cost, np.ones_like(line.cost))
        rules.append(LevelShift("P2", "The cost per query in USD", costs, rise.rise, rise, noise))
    if settings.unscored:
        rules.append(Unscored(line, settings.unscored))
    return rules


def reach(settings: AlertSettings) -> timedelta:
    """How far back from a moment the rules look."""
    windows = [rule.window for rule in (settings.p0, settings.unscored) if rule]
    levels = [rule.window + rule.baseline for rule in (settings.p1, settings.p2) if rule]
    return max([timedelta(), *windows, *levels])


def spell(duration: timedelta) -> str:
    minutes = duration / timedelta(minutes=1)
    if minutes >= 2880:
        return f"{minutes / 1440:.0f} days"
    return f"{minutes / 60:.0f} hours" if minutes >= 120 else f"{minutes:.0f} minutes"
