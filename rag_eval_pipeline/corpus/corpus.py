"""The documents of one snapshot, and where a passage stands in them."""

import re
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache

from rag_eval_pipeline.corpus.addresses import Addresses
from rag_eval_pipeline.domain.documents import Document, Snapshot, Span
from rag_eval_pipeline.search.indexing import ChunkedCorpus
from rag_eval_pipeline.search.substrings import PassageIndex
from rag_eval_pipeline.store.layers import Layers
from rag_eval_pipeline.text.folding import MARKUP, SPACE, Folded, Folding

_HEADING_END = re.compile(r"\n+|[:\]] +| [-–—|] ")
_LONGEST_HEADING, _SHORTEST_BODY = 300, 20  # characters
_FOLDED_KEPT = 4096


class Corpus:
    def __init__(
        self,
        snapshot: Snapshot,
        documents: Mapping[str, Document],
        addresses: Mapping[str, str] | None = None,
        layers: Layers | None = None,
    ) -> None:
        """Without `layers`, nothing that is worked out from the documents is kept."""
        self.snapshot = snapshot
        self.documents = documents
        self._resolve = cache(Addresses(documents, addresses or {}).resolve)
        self._ids = ids = list(documents)
        self._layers = layers or Layers(ids)
        self._index = PassageIndex(lambda at: documents[ids[at]].text, self._layers)
        self._folded = lru_cache(_FOLDED_KEPT)(lambda id_, how: Folded(documents[id_].text, how))

    def chunked(self, size: int | None, overlap: int = 0) -> ChunkedCorpus:
        return ChunkedCorpus(lambda at: self.documents[self._ids[at]], self._layers, size, overlap)

    def resolve(self, doc_id: str | None) -> str | None:
        """The document that an id, a longer path or a page's address names."""
        return self._resolve(doc_id) if doc_id else None

    def body_start(self, context: str) -> int | None:
        """Where a context's text from the corpus begins, past any heading put before it."""
        cuts = [0, *(found.end() for found in _HEADING_END.finditer(context, 0, _LONGEST_HEADING))]
        bodies = (at for at in cuts if not at or len(context[at:].strip()) >= _SHORTEST_BODY)
        return next((at for at in bodies if self.holds(context[at:])), None)

    def folded(self, doc_id: str, folding: Folding) -> Folded:
        return self._folded(doc_id, folding)

    def find_in(self, doc_id: str, passage: str) -> list[Span]:
        """Where a passage stands in one document, as a reader sees it."""
        return list(self.folded(doc_id, SPACE).find(passage)) or list(
            self.folded(doc_id, MARKUP).find(passage)
        )

    def holds(self, passage: str) -> bool:
        return bool(self._index.holds(passage))

    def holds_any(self, passages: Iterable[str]) -> bool:
        return any(self._index.held(passages))

    def holders(self, passage: str, *folding: Folding) -> list[str]:
        """The documents that hold a passage, as a reader sees it or under `folding`."""
        return list(dict.fromkeys(self._ids[at] for at in self._index.search(passage, *folding)))
