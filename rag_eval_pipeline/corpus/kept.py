"""A snapshot's documents, each read from the cache when it is asked for."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from rag_eval_pipeline.domain.documents import Document
from rag_eval_pipeline.store.arrays import Arrays
from rag_eval_pipeline.store.database import Store
from rag_eval_pipeline.store.layers import Layers
from rag_eval_pipeline.store.snapshots import stored_documents

_HELD = 4096  # documents
_SEPARATOR = b"\xff"  # is in no UTF-8 text


class KeptDocuments(Mapping[str, Document]):
    """The store has them too, but takes as long to open as this does to give thousands."""

    def __init__(
        self, store: Store, snapshot: str, ids: list[str], layers: Layers, read: dict[str, Document]
    ) -> None:
        """`read` has those that are in memory already. It is emptied."""
        self._store, self._snapshot, self._layers, self._read = store, snapshot, layers, read
        self._ids, self._positions = ids, {doc_id: at for at, doc_id in enumerate(ids)}
        self._document = lru_cache(_HELD)(self._load)
        if read:
            _ = self._places
            read.clear()

    def __getitem__(self, doc_id: str) -> Document:
        return self._document(doc_id)

    def __contains__(self, doc_id: object) -> bool:
        return doc_id in self._positions

    def __iter__(self) -> Iterator[str]:
        return iter(self._ids)

    def __len__(self) -> int:
        return len(self._ids)

    def _load(self, doc_id: str) -> Document:
        at = self._positions[doc_id]
        arrays, row = next((own, rows[at]) for own, rows in self._places if rows[at] >= 0)
        start, end = arrays["starts"][row : row + 2].tolist()
        title, _, text = arrays["joined"][start:end].partition(_SEPARATOR)
        return Document(doc_id, text.decode(), title.decode())

    @cached_property
    def _places(self) -> list[tuple[Arrays, NDArray[np.intp]]]:
        """Each layer, with each document's row in it, or -1."""
        found = []
        for layer in self._layers.of("documents", self._pack):
            rows = np.full(len(self._ids) + 1, -1)  # the last takes what is written to -1
            rows[layer.rows] = np.arange(len(layer.rows))
            found.append((layer.arrays, rows))
        return found

    def _pack(self, positions: Sequence[int]) -> Arrays:
        ids, joined, starts = [self._ids[at] for at in positions], bytearray(), [0]
        if unread := [doc_id for doc_id in ids if doc_id not in self._read]:
            self._read |= stored_documents(self._store, self._snapshot, unread)
        for document in map(self._read.pop, ids):
            joined += document.title.encode() + _SEPARATOR + document.text.encode()
            starts.append(len(joined))
        return {"joined": joined, "starts": np.array(starts)}
