"""BM25 over a list of texts."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import count as counter
from math import log
from operator import call

import numpy as np
from numpy.typing import NDArray

from rag_eval_pipeline.corpus.terms import term_splitter
from rag_eval_pipeline.store.arrays import Arrays


class LexicalIndex:
    def __init__(
        self,
        texts: Iterable[str],
        language: str = "english",
        cached: Callable[[Callable[[], Arrays]], Arrays] = call,
    ) -> None:
        """`cached` gets the slow step, and may give an earlier result of it instead."""
        weights = cached(lambda: weigh(texts, language))
        self.terms = term_splitter(language)
        vocabulary = weights["vocabulary"].tobytes().decode().split(" ")
        self._columns = {term: column for column, term in enumerate(vocabulary)}
        self._size, self._bounds = int(weights["num_docs"]), weights["indptr"]
        self._texts, self._weights = weights["indices"], weights["data"]

    def search(self, query: str, count: int) -> list[int]:
        """The positions of the best texts, best first. One that shares no term is never found."""
        scores = np.zeros(self._size, np.float32)
        for entries in map(self._entries, self.terms(query)):
            scores[self._texts[entries]] += self._weights[entries]
        found = np.flatnonzero(scores > 0)
        return [int(found[at]) for at in best_first(scores[found], count)] if len(found) else []

    def rarity(self, term: str) -> float:
        """Inverse document frequency; highest for a term that no text holds."""
        frequency = len(self._texts[self._entries(term)])
        return log(1 + (self._size - frequency + 0.5) / (frequency + 0.5))

    def _entries(self, term: str) -> slice:
        column = self._columns.get(term)
        return slice(0) if column is None else slice(*self._bounds[column : column + 2])


def weigh(texts: Iterable[str], language: str) -> Arrays:
    """Each term's weight in each text: a sparse matrix with a column for each term."""
    import bm25s

    terms, columns = term_splitter(language), defaultdict[str, int](counter().__next__)
    rows = [[columns[term] for term in terms(text) or [""]] for text in texts]
    matrix = bm25s.BM25(csc_backend="scipy").build_index_from_ids(
        list(columns.values()), rows, show_progress=False
    )
    vocabulary = np.frombuffer(" ".join(columns).encode(), np.uint8)
    return {"vocabulary": vocabulary, **{name: np.asarray(a) for name, a in matrix.items()}}


def best_first(scores: NDArray[np.float32], count: int) -> list[int]:
    """The positions of the highest scores. Ties go to the earlier, so that runs repeat."""
    count = min(count, len(scores))
    contenders = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    order = np.argsort(-scores[contenders], kind="stable")[:count]
    return [int(position) for position in contenders[order]]
