"""What several people's words on replies come to."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

import numpy as np

from rag_eval_pipeline.domain.calibration import Disagreement
from rag_eval_pipeline.domain.rulings import Rulings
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
        f"On whether an answer is {kind}, people agree in {(first == second).sum()} of "
        f"{len(pairs)} pairs of labels{beyond_chance}."
    )


def overruled(rulings: Rulings, metric: str) -> Iterator[Disagreement]:
    """The judge's mistakes that rulings name. People chose them, so they enter no figure."""
    for ruling in rulings.all:
        stands = ruling in rulings.on(ruling.content, metric)
        if stands and ruling.overrules and ruling.judged is not None:
            yield Disagreement(
                id=f"{ruling.case_id} (ruling by {ruling.reviewer})",
                faithful=bool(ruling.good),
                score=ruling.judged,
                question=ruling.question,
                claim=ruling.answer,
            )
