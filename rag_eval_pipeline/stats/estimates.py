"""Weighted means and percentiles, with 95% intervals and paired tests."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

ALPHA = 0.05
_RESAMPLES = 1000

Vector = NDArray[np.float64]


@dataclass(frozen=True)
class Estimate:
    """`p_value` is two-sided, against zero. One case gives neither it nor an interval."""

    value: float
    ci: tuple[float, float] | None = None
    p_value: float | None = None

    @property
    def significant(self) -> bool:
        return self.p_value is not None and self.p_value < ALPHA


def estimate(
    values: Sequence[float], weights: Sequence[float], percentile: float | None = None
) -> Estimate:
    """The weighted mean of `values`, or their `percentile`."""
    x, w = np.asarray(values, float), np.asarray(weights, float)
    return _mean(x, w) if percentile is None else _bootstrap(np.zeros_like(x), x, w, percentile)


def difference(
    before: Sequence[float],
    after: Sequence[float],
    weights: Sequence[float],
    percentile: float | None = None,
) -> Estimate:
    """`after` less `before`, over the same cases in the same order."""
    a, b, w = np.asarray(before, float), np.asarray(after, float), np.asarray(weights, float)
    return _mean(b - a, w) if percentile is None else _bootstrap(a, b, w, percentile)


def _mean(values: Vector, weights: Vector) -> Estimate:
    """The t interval and test; with equal weights, the textbook ones."""
    n, mean = len(values), float(np.average(values, weights=weights))
    if n < 2:
        return Estimate(mean)
    shares = weights / weights.sum()
    error = float(np.sqrt(np.sum((shares * (values - mean)) ** 2) * n / (n - 1)))
    margin = float(stdtrit(n - 1, 1 - ALPHA / 2)) * error
    p_value = 2 * float(stdtr(n - 1, -abs(mean) / error)) if error else float(mean == 0)
    return Estimate(mean, (mean - margin, mean + margin), p_value)


def _bootstrap(before: Vector, after: Vector, weights: Vector, percentile: float) -> Estimate:
    def shift(drawn: Vector) -> float:
        low, high = (
            np.percentile(side, percentile, weights=drawn, method="inverted_cdf")
            for side in (before, after)
        )
        return float(high - low)

    n = len(weights)
    if n < 2:
        return Estimate(shift(weights))
    random = np.random.default_rng(0)
    counts = (np.bincount(random.integers(n, size=n), minlength=n) for _ in range(_RESAMPLES))
    shifts = np.array([shift(weights * count) for count in counts])
    low, high = np.quantile(shifts, [ALPHA / 2, 1 - ALPHA / 2])
    tail = min(np.sum(shifts <= 0), np.sum(shifts >= 0))
    p_value = min(1.0, 2 * (float(tail) + 1) / (_RESAMPLES + 1))
    return Estimate(shift(weights), (float(low), float(high)), p_value)
