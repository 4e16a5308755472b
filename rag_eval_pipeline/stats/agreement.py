"""How well a judge's scores agree with labels, with intervals that resample whole groups.

A statistic that the data cannot give, such as an AUC without both classes, is None.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rag_eval_pipeline.stats.estimates import Estimate
from rag_eval_pipeline.stats.significance import ALPHA, Vector

Flags = NDArray[np.bool_]
Rows = NDArray[np.intp]

_RESAMPLES = 1000


def auc(labels: Flags, scores: Vector) -> float | None:
    """The chance that a positive outranks a negative; a tie counts half."""
    positives, negatives = int(labels.sum()), int((~labels).sum())
    if not positives or not negatives:
        return None
    wins = _ranks(scores)[labels].sum() - positives * (positives + 1) / 2
    return float(wins / (positives * negatives))


def share(flags: Flags) -> float | None:
    return float(flags.mean()) if len(flags) else None


def balanced_accuracy(labels: Flags, decisions: Flags) -> float | None:
    passed, caught = share(decisions[labels]), share(~decisions[~labels])
    return None if passed is None or caught is None else (passed + caught) / 2


def kappa(first: Flags, second: Flags) -> float | None:
    """Cohen's kappa."""
    by_chance = first.mean() * second.mean() + (1 - first.mean()) * (1 - second.mean())
    if by_chance == 1:
        return None
    return float(((first == second).mean() - by_chance) / (1 - by_chance))


def spearman(first: Vector, second: Vector) -> float | None:
    return spearman_within(first, second, np.zeros(len(first)))


def spearman_within(first: Vector, second: Vector, strata: ArrayLike) -> float | None:
    """The rank correlation that is left among rows of the same stratum."""
    _, stratum = np.unique(strata, return_inverse=True)
    a, b = (
        ranks - (np.bincount(stratum, ranks) / np.bincount(stratum))[stratum]
        for ranks in (_ranks(first), _ranks(second))
    )
    spread = np.sqrt((a @ a) * (b @ b))
    return float(a @ b / spread) if spread else None


def by_group(statistic: Callable[[Rows], float | None], groups: Sequence[str]) -> Estimate | None:
    """A statistic of all rows, with a 95% bootstrap interval.

    Rows of a group share their sources, so they are drawn together. A statistic that subtracts
    two judges on the rows it is given gets a paired interval.
    """
    if (value := statistic(np.arange(len(groups)))) is None:
        return None
    members: dict[str, list[int]] = {}
    for row, group in enumerate(groups):
        members.setdefault(group, []).append(row)
    blocks = [np.array(members[group]) for group in sorted(members)]
    if len(blocks) < 2:
        return Estimate(value)
    random = np.random.default_rng(0)
    draws = (random.integers(len(blocks), size=len(blocks)) for _ in range(_RESAMPLES))
    values = [statistic(np.concatenate([blocks[block] for block in draw])) for draw in draws]
    low, high = np.quantile([v for v in values if v is not None], [ALPHA / 2, 1 - ALPHA / 2])
    return Estimate(value, (float(low), float(high)))


def _ranks(values: Vector) -> Vector:
    """From 1, with ties sharing their mean. SciPy's would add a second to every command's start."""
    _, tie, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray(np.cumsum(counts) - (counts - 1) / 2, float)[tie]
