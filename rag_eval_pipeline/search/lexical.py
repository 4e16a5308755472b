"""BM25 over a list of texts."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from itertools import chain
from itertools import count as counter
from operator import call
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from rag_eval_pipeline.search.terms import term_splitter
from rag_eval_pipeline.store.arrays import Arrays

if TYPE_CHECKING:
    from scipy.sparse import csc_array

_K1, _B = 1.5, 0.75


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
        self._size, self._bounds = int(weights["size"]), weights["bounds"]
        self._texts, self._weights = weights["texts"], weights["weights"]

    def search(self, query: str, count: int) -> list[int]:
        """The positions of the best texts, best first. One that shares no term is never found."""
        scores = np.zeros(self._size, np.float32)
        for entries in map(self._entries, self.terms(query)):
            np.add.at(scores, self._texts[entries], self._weights[entries])
        found = np.flatnonzero(scores > 0)
        return [int(found[at]) for at in best_first(scores[found], count)] if len(found) else []

    def rarity(self, term: str) -> float:
        """Inverse document frequency; highest for a term that no text holds."""
        return float(_rarity(len(self._texts[self._entries(term)]), self._size))

    def _entries(self, term: str) -> slice:
        column = self._columns.get(term)
        return slice(0) if column is None else slice(*self._bounds[column : column + 2])


def weigh(texts: Iterable[str], language: str) -> Arrays:
    """Each term's weight in each text, as Lucene has it: a sparse matrix with a column a term.

    bm25s gives the same weights, but a text at a time, which takes minutes on a large corpus.
    """
    vocabulary, counts = _count(texts, language)
    size, lengths, holders = counts.shape[0], counts.sum(axis=1), np.diff(counts.indptr)
    damping = (_K1 * (1 - _B + _B * lengths / (lengths.mean() if len(lengths) else 1))).astype(
        np.float32
    )
    weights = counts.data / (counts.data + damping[counts.indices])
    weights *= np.repeat(_rarity(holders, size).astype(np.float32), holders)
    return {
        "vocabulary": np.frombuffer(" ".join(vocabulary).encode(), np.uint8),
        "size": np.array(size),
        "bounds": counts.indptr,
        "texts": counts.indices,
        "weights": weights,
    }


def _count(texts: Iterable[str], language: str) -> tuple[list[str], "csc_array"]:
    """The terms, and how often each stands in each text. A text with none holds the empty term."""
    from scipy.sparse import csr_array

    terms, columns = term_splitter(language), defaultdict[str, int](counter().__next__)
    columns_of = cache(lambda word: tuple(columns[term] for term in terms(word)))
    found, ends = array("i"), array("i", [0])
    for text in texts:
        found.fromlist([*chain.from_iterable(map(columns_of, text.split()))] or [columns[""]])
        ends.append(len(found))
    shape = len(ends) - 1, len(columns)
    counts = csr_array((np.ones(len(found), np.float32), found, ends), shape).tocsc()
    counts.sum_duplicates()
    return list(columns), counts


def _rarity(holders: int | NDArray[np.int32], size: int) -> NDArray[np.float64]:
    return np.asarray(np.log(1 + (size - holders + 0.5) / (holders + 0.5)))


def best_first(scores: NDArray[np.float32], count: int) -> list[int]:
    """The positions of the highest scores. Ties go to the earlier, so that runs repeat."""
    count = min(count, len(scores))
    contenders = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    order = np.argsort(-scores[contenders], kind="stable")[:count]
    return [int(position) for position in contenders[order]]
