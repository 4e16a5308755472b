"""BM25, as Lucene has it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import chain, islice
from itertools import count as counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rag_eval_pipeline.search.terms import term_splitter
from rag_eval_pipeline.store.arrays import Arrays
from rag_eval_pipeline.store.layers import Layer, gathered

_K1, _B = 1.5, 0.75
_BATCH = 8192  # texts, each numbered in 16 bits
_TERMS_KEPT = 256


class LexicalIndex:
    """Layers hold counts, not weights, since an edit to one text changes the weights of all."""

    def __init__(self, layers: Sequence[Layer], language: str = "english") -> None:
        self.terms = term_splitter(language)
        self._layers = [(layer.arrays, layer.rows, _columns(layer.arrays)) for layer in layers]
        lengths = gathered(layers, "lengths")
        mean = lengths.mean() if len(lengths) else 1
        self._damping = (_K1 * (1 - _B + _B * lengths / mean)).astype(np.float32)
        self._weights = lru_cache(_TERMS_KEPT)(self._weigh)

    def scores(self, query: str) -> NDArray[np.float32]:
        scores = np.zeros(len(self._damping), np.float32)
        for texts, weights in map(self._weights, self.terms(query)):
            np.add.at(scores, texts, weights)
        return scores

    def search(self, query: str, count: int) -> list[int]:
        """The positions of the best texts, best first. One that shares no term is never found."""
        scores, holders = self.scores(query), (self._weights(t)[0] for t in self.terms(query))
        # Any `count` texts set a floor, and those with the rarest term set a high one.
        few = min((texts for texts in holders if len(texts) >= count), key=len, default=None)
        floor = np.partition(scores[few], -count)[-count] if few is not None else None
        found = np.flatnonzero(scores > 0 if floor is None else scores >= floor)
        return [int(found[at]) for at in best_first(scores[found], count)] if len(found) else []

    def rarity(self, term: str) -> float:
        """Inverse document frequency; highest for a term that no text holds."""
        return self._rarity(len(self._weights(term)[0]))

    def _rarity(self, holders: int) -> float:
        return float(np.log(1 + (len(self._damping) - holders + 0.5) / (holders + 0.5)))

    def _weigh(self, term: str) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
        """The texts that hold a term, and its weight in each."""
        found = []
        for arrays, rows, columns in self._layers:
            at = columns.get(term)
            entries = slice(0) if at is None else slice(*arrays["bounds"][at : at + 2])
            found.append((rows.take(arrays["texts"][entries]), arrays["counts"][entries]))
        texts, counts = map(np.concatenate, zip(*found, strict=True))
        texts, counts = texts[texts >= 0], counts[texts >= 0].astype(np.float32)
        return texts, counts / (counts + self._damping[texts]) * self._rarity(len(texts))


def counted(texts: Iterable[str], language: str) -> Arrays:
    """How often each term stands in each text: a sparse matrix with a column a term.

    Arrow finds a batch's words, so that Python sees each only once. bm25s takes a text at a time,
    and so minutes on a large corpus.
    """
    import pyarrow as pa
    import pyarrow.compute as pc
    from scipy.sparse import csr_array

    terms, columns = term_splitter(language), defaultdict[str, int](counter().__next__)
    columns_of = cache(lambda word: tuple(columns[term] for term in terms(word)))

    def ones(found: NDArray[np.int32], ends: NDArray[np.int32], width: int) -> csr_array:
        return csr_array((np.ones(len(found), np.int32), found, ends), (len(ends) - 1, width))

    batches, lengths, waiting = [], list[int](), iter(texts)
    while batch := list(islice(waiting, _BATCH)):
        split = pc.ascii_split_whitespace(pa.array(batch, pa.large_string()))
        words = split.values.dictionary_encode()
        known = list(map(columns_of, words.dictionary.to_pylist()))
        ends = np.cumsum([0, *map(len, known)], dtype=np.int32)
        in_words = ones(np.fromiter(chain(*known), np.int32), ends, len(columns))
        counts = ones(words.indices.to_numpy(), split.offsets.to_numpy(), len(known)) @ in_words
        lengths += counts.sum(axis=1).clip(1).tolist()
        counts = counts.tocsc()
        small = counts.data.astype(np.min_scalar_type(counts.data.max(initial=0)))
        batches.append((counts.indptr.astype(np.int32), counts.indices.astype(np.uint16), small))
    found = {"vocabulary": " ".join(columns).encode(), "lengths": np.array(lengths, np.int32)}
    return found | _stacked(batches, len(columns))


def _stacked(batches: list[tuple[NDArray[Any], NDArray[Any], NDArray[Any]]], width: int) -> Arrays:
    """Each batch has its own bounds, texts and counts. SciPy would take thrice the memory."""
    bounds = np.zeros(width + 1, np.int64)
    for own, _, _ in batches:
        bounds += np.pad(own, (0, width + 1 - len(own)), "edge")
    kind = np.result_type(np.uint8, *{counts.dtype for _, _, counts in batches})
    texts, counts, free = np.empty(bounds[-1], np.int32), np.empty(bounds[-1], kind), bounds.copy()
    for number, (own, rows, values) in enumerate(batches):
        sizes = np.diff(own)
        at = np.repeat(free[: len(sizes)] - own[:-1], sizes) + np.arange(len(rows))
        texts[at], counts[at] = rows.astype(np.int32) + number * _BATCH, values
        free[: len(sizes)] += sizes
    return {"bounds": bounds, "texts": texts, "counts": counts}


def _columns(arrays: Arrays) -> dict[str, int]:
    return {term: at for at, term in enumerate(arrays["vocabulary"][:].decode().split())}


def best_first(scores: NDArray[np.float32], count: int) -> list[int]:
    """The positions of the highest scores. Ties go to the earlier, so that runs repeat."""
    count = min(count, len(scores))
    contenders = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    order = np.argsort(-scores[contenders], kind="stable")[:count]
    return [int(position) for position in contenders[order]]
