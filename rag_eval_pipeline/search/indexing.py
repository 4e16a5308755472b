"""A corpus's chunks and their BM25 index, made once for all configs that cut it the same way."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from importlib.metadata import version

import numpy as np
from numpy.typing import NDArray

from rag_eval_pipeline.domain.documents import Document
from rag_eval_pipeline.search.chunking import Chunk, chunk
from rag_eval_pipeline.search.lexical import LexicalIndex, counted
from rag_eval_pipeline.search.terms import stop_words
from rag_eval_pipeline.store.arrays import Arrays
from rag_eval_pipeline.store.layers import Layers, gathered


class ChunkedCorpus:
    """The chunks of all documents, in order. A chunk's text is read only when it is asked for."""

    def __init__(
        self,
        document_at: Callable[[int], Document],
        layers: Layers,
        size: int | None,
        overlap: int = 0,
    ) -> None:
        self._document_at, self._layers = document_at, layers
        self._size, self._overlap = size, overlap
        self._name = size, overlap, version("semantic-text-splitter")

    def __len__(self) -> int:
        return len(self._places[0])

    def __getitem__(self, position: int) -> Chunk:
        owners, starts, lengths = self._places
        document, start = self._document_at(owners[position]), int(starts[position])
        return Chunk(document, start, document.text[start : start + lengths[position]])

    def __iter__(self) -> Iterator[Chunk]:
        return map(self.__getitem__, range(len(self)))

    def lexical(self, language: str) -> LexicalIndex:
        def make(documents: Sequence[int]) -> Arrays:
            owners, wanted = self._places[0], np.array(documents, np.intp)
            texts = (self[at].titled for at in np.flatnonzero(np.isin(owners, wanted)).tolist())
            sizes = owners.searchsorted(wanted, "right") - owners.searchsorted(wanted)
            return counted(texts, language) | {"sizes": sizes}

        terms = language, version("pystemmer"), sorted(stop_words(language))
        return LexicalIndex(self._layers.of(("terms", self._name, terms), make), language)

    @cached_property
    def _places(self) -> tuple[NDArray[np.int64], ...]:
        """Each chunk's document, start and length."""
        layers = self._layers.of(("chunks", self._name), self._cut)
        return gathered(layers), gathered(layers, "starts"), gathered(layers, "lengths")

    def _cut(self, documents: Sequence[int]) -> Arrays:
        sizes, starts, lengths = [], [], []
        for document in map(self._document_at, documents):
            pieces = chunk([document], self._size, self._overlap)
            sizes.append(len(pieces))
            starts += [piece.start for piece in pieces]
            lengths += [len(piece.text) for piece in pieces]
        found = {"sizes": sizes, "starts": starts, "lengths": lengths}
        return {name: np.array(values, np.int64) for name, values in found.items()}
