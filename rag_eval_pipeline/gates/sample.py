"""A growing, stratified sample of a golden set."""

from collections import Counter
from collections.abc import Collection, Sequence
from math import ceil
from random import Random

import numpy as np

from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.runs import CaseResult
from rag_eval_pipeline.stats.significance import Vector

_SMALLEST_BATCH = 50
_GROWTH = 0.2
_FEWEST_OF_A_TYPE = 3


class GrowingSample:
    """Must-pass cases come first. Each type's other cases come in an order that `seed` fixes."""

    def __init__(self, cases: Sequence[Case], seed: int) -> None:
        self._first = [case for case in cases if case.must_pass]
        self._types = {case.id: case.type for case in cases if not case.must_pass}
        self._sizes = Counter(self._types.values())
        self._waiting: dict[str, list[Case]] = {name: [] for name in self._sizes}
        for case in Random(seed).sample(cases, len(cases)):
            if not case.must_pass:
                self._waiting[case.type].append(case)

    @property
    def unfinished(self) -> set[str]:
        """The types that have cases left."""
        return {name for name, cases in self._waiting.items() if cases}

    def draw(self, types: Collection[str]) -> list[Case]:
        """The next cases of these types, in proportion to their sizes."""
        size = sum(self._sizes[name] for name in types)
        seen = size - sum(len(self._waiting[name]) for name in types)
        batch, self._first = self._first, []
        for name in sorted(types):
            share = max(_SMALLEST_BATCH, _GROWTH * seen) * self._sizes[name] / size
            count, waiting = max(_FEWEST_OF_A_TYPE, ceil(share)), self._waiting[name]
            batch += waiting[:count]
            del waiting[:count]
        return batch

    def unseen(self, case_ids: Sequence[str]) -> Vector:
        """For each case, the share of its stratum that is still to come."""
        left = {name: len(self._waiting[name]) / size for name, size in self._sizes.items()}
        return np.array([left[self._types[c]] if c in self._types else 0.0 for c in case_ids])

    def scaled_up(self, results: Sequence[CaseResult]) -> tuple[CaseResult, ...]:
        """Results weighted to stand for the whole set, however much of each type was drawn."""
        unseen = self.unseen([result.case_id for result in results]).tolist()
        return tuple(
            result.model_copy(update={"weight": result.weight / (1 - share)})
            for result, share in zip(results, unseen, strict=True)
        )
