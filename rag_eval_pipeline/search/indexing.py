"""A corpus's chunks and their BM25 index, made once for all configs that cut it the same way."""

from collections.abc import Callable, Mapping
from functools import cached_property, partial
from importlib.metadata import version

import numpy as np

from rag_eval_pipeline.domain.base import digest
from rag_eval_pipeline.domain.documents import Document, Snapshot
from rag_eval_pipeline.search.chunking import Chunk, chunk
from rag_eval_pipeline.search.lexical import LexicalIndex
from rag_eval_pipeline.store.arrays import Arrays, kept_arrays
from rag_eval_pipeline.store.cache import Cache

_VERSION = 2  # raised with any change to chunks, terms or weights
_LIBRARIES = ("pystemmer", "semantic-text-splitter")


class ChunkedCorpus:
    """The cache holds one snapshot for each chunking, so it does not grow as the corpus changes."""

    def __init__(
        self,
        snapshot: Snapshot,
        documents: Mapping[str, Document],
        cache: Cache,
        size: int | None,
        overlap: int = 0,
    ) -> None:
        self._snapshot, self._documents = snapshot, documents
        self._cache = cache.section("indexes")
        self._chunking = size, overlap

    @cached_property
    def chunks(self) -> list[Chunk]:
        documents = list(self._documents.values())
        places = self._kept("chunks", self._cut)["places"].tolist()
        return [
            Chunk(documents[number], start, documents[number].text[start : start + length])
            for number, start, length in places
        ]

    def lexical(self, language: str) -> LexicalIndex:
        texts = (piece.titled for piece in self.chunks)
        return LexicalIndex(texts, language, partial(self._kept, f"bm25 {language}"))

    def _cut(self) -> Arrays:
        numbers = {doc_id: number for number, doc_id in enumerate(self._documents)}
        pieces = chunk(self._documents.values(), *self._chunking)
        places = [(numbers[c.document.id], c.start, len(c.text)) for c in pieces]
        return {"places": np.array(places)}

    def _kept(self, name: str, make: Callable[[], Arrays]) -> Arrays:
        code = _VERSION, [version(library) for library in _LIBRARIES]
        source = digest(code, self._snapshot.id, list(self._documents))
        return kept_arrays(self._cache, digest(name, self._chunking), source, make)
