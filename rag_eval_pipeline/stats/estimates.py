"""Weighted means and percentiles, with 95% intervals and paired tests."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import hypot, inf, sqrt
from typing import Literal

import numpy as np

from rag_eval_pipeline.stats import significance
from rag_eval_pipeline.stats.significance import ALPHA, ROUNDING, Vector, critical_t, critical_z

Z = critical_z(ALPHA)
_RESAMPLES = 1000
_UNSEEN_CASES = 3  # the rule of three: so many could have been missed by chance
_COMMON = 0.2  # once this share of the cases stands out, they show how large such cases are

Numbers = Sequence[float] | Vector
Test = Literal["t", "wilcoxon"]


@dataclass(frozen=True)
class Estimate:
    """`p_value` is two-sided, against zero. One case gives neither it nor an interval."""

    value: float
    ci: tuple[float, float] | None = None
    p_value: float | None = None
    error: float = 0.0
    """The standard error that the cases show."""
    padding: float = 0.0
    """What the interval adds to it, in quadrature, for rare cases that the set may have missed."""

    @property
    def significant(self) -> bool:
        return self.p_value is not None and self.p_value < ALPHA


def estimate(
    values: Numbers, weights: Numbers, percentile: float | None = None, *, bounded: bool = False
) -> Estimate:
    """The weighted mean of `values`, or their `percentile`. `bounded` values lie in [0, 1].

    Others are taken for amounts, such as a size or a cost, unless one is below zero.
    """
    x, w = np.asarray(values, float), np.asarray(weights, float)
    if percentile is not None:
        return _bootstrap(np.zeros_like(x), x, w, percentile)
    if bounded:
        return _within(0, 1, _mean(x, w, 1.0))
    return _within(0 if x.min() >= 0 else -inf, inf, _mean(x, w, float(np.ptp(x))))


def difference(
    before: Numbers,
    after: Numbers,
    weights: Numbers,
    percentile: float | None = None,
    *,
    bounded: bool = False,
    test: Test = "t",
) -> Estimate:
    """`after` less `before`, over the same cases in the same order."""
    a, b, w = np.asarray(before, float), np.asarray(after, float), np.asarray(weights, float)
    if percentile is not None:
        return _bootstrap(a, b, w, percentile)
    both = np.concatenate([a, b])
    found = (
        _within(-1, 1, _mean(b - a, w, 1.0)) if bounded else _mean(b - a, w, float(np.ptp(both)))
    )
    if len(w) < 2:
        return found
    # Equal differences have no spread for a t-test to measure, so they too are only counted.
    if np.all((both == 0) | (both == 1)) or np.ptp(b - a) <= ROUNDING:
        p_value = significance.sign_flip(w * np.sign(np.round(b - a, 9)))
    elif test == "wilcoxon":
        p_value = significance.wilcoxon(w * (b - a))
    else:
        p_value = significance.t_test(found.value, found.error, effective_size(w) - 1)
    return _in_step(replace(found, p_value=p_value), w)


def centre(values: Numbers, weights: Numbers, percentile: float | None = None) -> float:
    """The value of `estimate`, without the cost of its interval."""
    if percentile is None:
        return float(np.average(values, weights=weights))
    return float(np.percentile(values, percentile, weights=weights, method="inverted_cdf"))


def effective_size(weights: Numbers) -> float:
    """The number of equally weighted cases that would say as much (Kish's formula)."""
    w = np.asarray(weights, float)
    return float(w.sum() ** 2 / (w @ w))


def wilson(rate: float, pull: float) -> tuple[float, float]:
    """Wilson's interval on a share. `pull` is the squared quantile over the number of cases."""
    margin = sqrt(pull * max(0.0, rate * (1 - rate)) + pull**2 / 4)
    low, high = ((rate + pull / 2 + side * margin) / (1 + pull) for side in (-1, 1))
    return max(0.0, low), min(1.0, high)


def _mean(values: Vector, weights: Vector, reach: float) -> Estimate:
    """The t interval, padded where most values are the same.

    Such a set has seen few of the cases that stand out, or none, and so understates their
    variance. The padding is that of a few more of them: as large as a value can `reach` while
    they are rare, and as large as the ones seen once they are common. Where all values differ,
    it vanishes.
    """
    n, mean = len(values), centre(values, weights)
    if n < 2:
        return Estimate(mean)
    shares = weights / weights.sum()
    error = sqrt(np.sum((shares * (values - mean)) ** 2) * n / (n - 1))
    distinct, counts = np.unique(np.round(values, 9), return_counts=True)
    gaps = values - distinct[counts.argmax()]
    unusual = n - int(counts.max())
    size = max(float(gaps @ gaps) / max(1, unusual), reach**2 * (1 - unusual / n / _COMMON))
    padding = sqrt(_UNSEEN_CASES * (1 - unusual / (n - 1)) * size * np.mean(shares**2))
    margin = critical_t(effective_size(weights)) * hypot(error, padding)
    return Estimate(mean, (mean - margin, mean + margin), None, error, padding)


def _in_step(found: Estimate, weights: Vector) -> Estimate:
    """Padding must not stretch an interval back over the zero that the test has ruled out."""
    if not (found.significant and found.ci and found.ci[0] <= 0 <= found.ci[1]):
        return found
    (low, high), margin = found.ci, critical_t(effective_size(weights)) * found.error
    ci = (low, found.value + margin) if found.value < 0 else (found.value - margin, high)
    return replace(found, ci=ci)


def _within(low: float, high: float, found: Estimate) -> Estimate:
    return replace(found, ci=found.ci and (max(low, found.ci[0]), min(high, found.ci[1])))


def _bootstrap(before: Vector, after: Vector, weights: Vector, percentile: float) -> Estimate:
    sides = [(values, np.argsort(values)) for values in (before, after)]

    def shift(drawn: Vector) -> float:
        """As by `centre`, which would sort again for each of a thousand draws."""
        found = []
        for values, order in sides:
            below = drawn[order].cumsum()
            found.append(values[order[(below / below[-1]).searchsorted(percentile / 100)]])
        return float(found[1] - found[0])

    n = len(weights)
    if n < 2:
        return Estimate(shift(weights))
    random = np.random.default_rng(0)
    counts = (np.bincount(random.integers(n, size=n), minlength=n) for _ in range(_RESAMPLES))
    shifts = np.array([shift(weights * count) for count in counts])
    low, high = map(float, np.quantile(shifts, [ALPHA / 2, 1 - ALPHA / 2]))
    tail = min(np.sum(shifts <= 0), np.sum(shifts >= 0))
    p_value = min(1.0, 2 * (float(tail) + 1) / (_RESAMPLES + 1))
    return Estimate(shift(weights), (low, high), p_value, (high - low) / (2 * Z))
