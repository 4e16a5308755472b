"""A rate among many replies, from labels on a random few and a judge's scores on all.

This is power-tuned prediction-powered inference (PPI++; Angelopoulos, Duchi and Zrnic, 2023), for
a sample drawn without replacement. The labels remove the judge's bias, whatever it is. The judge
narrows the interval as far as it agrees with them, and a useless one is given no weight.
"""

from collections.abc import Sequence

import numpy as np

from rag_eval_pipeline.stats.estimates import Estimate, wilson
from rag_eval_pipeline.stats.significance import critical_t

MIN_LABELS = 10


def labelled_rate(labels: Sequence[bool], population: int) -> Estimate:
    """What the labels say by themselves."""
    return _wilson(float(np.mean(labels)), len(labels), population, variance_left=1.0)


def powered_rate(
    labels: Sequence[bool], their_scores: Sequence[float], all_scores: Sequence[float]
) -> Estimate:
    """`all_scores` lie in [0, 1] and cover the population, the labelled replies included."""
    y, f, everyone = (np.asarray(values, float) for values in (labels, their_scores, all_scores))
    n = len(y)
    if n < MIN_LABELS or not y.var() or not np.ptp(f):
        return labelled_rate(labels, len(everyone))
    weight = float(np.clip(np.cov(y, f)[0, 1] / f.var(ddof=1), 0, 1))
    rate = float(np.clip(y.mean() + weight * (everyone.mean() - f.mean()), 0, 1))
    # A sample in which the judge made no mistake does not show that it makes none: add one.
    unexplained = (n * (y - weight * f).var() + weight**2) / (n - 2)
    return _wilson(rate, n, len(everyone), variance_left=unexplained / y.var(ddof=1))


def _wilson(rate: float, n: int, population: int, *, variance_left: float) -> Estimate:
    """Wilson's interval, for the number of plain labels that would be as precise."""
    return Estimate(
        rate, wilson(rate, critical_t(n) ** 2 * variance_left * (1 - n / population) / n)
    )
