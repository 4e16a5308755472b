"""What part of a finite set says about all of it."""

from dataclasses import dataclass
from math import sqrt

import numpy as np

from rag_eval_pipeline.stats.significance import Vector

_UNSEEN_CASES = 4


@dataclass(frozen=True)
class Projection:
    """The figure that the whole set will give."""

    value: float
    doubt: float
    """The standard error of `value` as a guess at that figure. It is 0 once all is seen."""
    error: float
    """The standard error that the whole set will itself have."""


def forecast(values: Vector, weights: Vector, unseen: Vector, reach: float) -> Projection:
    """Each value stands for a stratum, of which its `unseen` share is still to come.

    `weights` must already be scaled up to the strata's sizes. A run of equal values shows no
    variance, so the doubt also allows for a few cases that lie as far out as `reach`.
    """
    shares = weights / weights.sum()
    mean = float(shares @ values)
    terms = (shares * (values - mean)) ** 2 * len(values) / max(1, len(values) - 1)
    padding = _UNSEEN_CASES * reach**2 * float(np.sum(shares**3 * unseen))
    return Projection(mean, sqrt(terms @ unseen + padding), sqrt(terms @ (1 - unseen)))
