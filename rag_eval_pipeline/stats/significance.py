"""Two-sided tests of whether paired differences centre on zero, and Holm's correction."""

from collections.abc import Sequence
from math import prod
from statistics import NormalDist

import numpy as np
import scipy  # it loads each subpackage on first use, which spares most commands a second
from numpy.typing import NDArray

ALPHA = 0.05
ROUNDING = 1e-9
_MOST_OUTCOMES = 200_000

Vector = NDArray[np.float64]


def critical_z(alpha: float) -> float:
    return NormalDist().inv_cdf(1 - alpha / 2)


def critical_t(size: float) -> float:
    """For a 95% interval on `size` cases. Weights far apart can leave two worth barely one."""
    return float(scipy.special.stdtrit(max(1, size - 1), 1 - ALPHA / 2))


def t_test(mean: float, error: float, freedom: float) -> float:
    return 2 * float(scipy.special.stdtr(freedom, -abs(mean) / error))


def wilcoxon(differences: Vector) -> float:
    # Rounded, so that differences that are equal on paper share a rank.
    moved = np.round(differences[np.abs(differences) > ROUNDING], 9)
    return float(scipy.stats.wilcoxon(moved).pvalue) if len(moved) else 1.0


def sign_flip(differences: Vector) -> float:
    """The chance of a sum this far from zero, had each difference been given its sign by a coin.

    With differences of one size it is McNemar's exact test. Case weights give two sizes, and it
    is exact for those too; the many sizes of a reweighted sample are drawn at random instead.
    """
    moved = differences[np.abs(differences) > ROUNDING]
    distance = abs(moved.sum()) * (1 - ROUNDING)
    if distance <= ROUNDING:
        return 1.0
    sizes, counts = np.unique(np.abs(moved), return_counts=True)
    *others, (size, count) = sorted(zip(sizes, counts.tolist(), strict=True), key=lambda g: g[1])
    sums, chances = _sums_of(others)
    # The commonest size need not be enumerated: its share of the tail is a binomial one.
    most_heads = np.floor(((-distance - sums) / size + count) / 2)
    tails = np.where(
        most_heads < 0, 0.0, scipy.special.bdtr(np.clip(most_heads, 0, count), count, 0.5)
    )
    return min(1.0, 2 * float(chances @ tails))


def _sums_of(groups: Sequence[tuple[float, int]]) -> tuple[Vector, Vector]:
    """The sums that `count` signed steps of each `size` can make, and the chance of each."""
    sums, chances = np.zeros(1), np.ones(1)
    if prod(count + 1 for _, count in groups) > _MOST_OUTCOMES:
        random = np.random.default_rng(0)
        for size, count in groups:
            sums = sums + size * (2 * random.binomial(count, 0.5, _MOST_OUTCOMES) - count)
        return sums, np.full(_MOST_OUTCOMES, 1 / _MOST_OUTCOMES)
    for size, count in groups:
        heads = np.arange(count + 1)
        sums = np.add.outer(sums, size * (2 * heads - count)).ravel()
        chances = np.outer(
            chances, np.diff(scipy.special.bdtr(heads, count, 0.5), prepend=0)
        ).ravel()
    return sums, chances


def holm(p_values: Sequence[float]) -> list[float]:
    """The p-values, raised so that the chance of any false alarm among them stays at `ALPHA`."""
    adjusted, highest = [1.0] * len(p_values), 0.0
    for place, index in enumerate(np.argsort(p_values, kind="stable")):
        highest = max(highest, (len(p_values) - place) * p_values[index])
        adjusted[index] = min(1.0, highest)
    return adjusted
