"""What several people's labels on the same replies come to."""

from collections.abc import Iterable, Sequence
from itertools import combinations

import numpy as np

from rag_eval_pipeline.stats.agreement import kappa


def majority(labels: Iterable[bool | None]) -> bool | None:
    """A tie is a no. Leaving it out would drop the hardest replies from the sample."""
    given = [label for label in labels if label is not None]
    return 2 * sum(given) > len(given) if given else None


def agreement_between(kind: str, by_reply: Iterable[Sequence[bool | None]]) -> str | None:
    """A sentence on how often two people gave one reply the same label, if any two labelled one."""
    given = [[label for label in labels if label is not None] for labels in by_reply]
    if not (pairs := [pair for labels in given for pair in combinations(labels, 2)]):
        return None
    first, second = np.array(pairs).T
    beyond_chance = "" if (value := kappa(first, second)) is None else f" (kappa {value:.2f})"
    return (
        f"On `{kind}`, people agree in {(first == second).sum()} of {len(pairs)} pairs of "
        f"labels{beyond_chance}."
    )
