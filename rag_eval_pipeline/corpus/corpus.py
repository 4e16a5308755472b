"""The documents of one snapshot, and where a passage stands in them."""

import re
from collections.abc import Mapping
from functools import cache

from rag_eval_pipeline.corpus.addresses import Addresses
from rag_eval_pipeline.domain.documents import Document, Snapshot, Span
from rag_eval_pipeline.search.substrings import PassageIndex
from rag_eval_pipeline.text.folding import MARKUP, SPACE, Folded, Folding

_HEADING_END = re.compile(r"\n+|[:\]] +| [-–—|] ")
_LONGEST_HEADING, _SHORTEST_BODY = 300, 20  # characters


class Corpus:
    def __init__(
        self,
        snapshot: Snapshot,
        documents: Mapping[str, Document],
        addresses: Mapping[str, str] | None = None,
    ) -> None:
        self.snapshot = snapshot
        self.documents = documents
        self._resolve = cache(Addresses(documents, addresses or {}).resolve)
        self._folded: dict[tuple[str, Folding], Folded] = {}
        self._ids = list(documents)
        self._index = PassageIndex([document.text for document in documents.values()])

    def resolve(self, doc_id: str | None) -> str | None:
        """The document that an id, a longer path or a page's address names."""
        return self._resolve(doc_id) if doc_id else None

    def body_start(self, context: str) -> int | None:
        """Where a context's text from the corpus begins, past any heading put before it."""
        cuts = [0, *(found.end() for found in _HEADING_END.finditer(context, 0, _LONGEST_HEADING))]
        bodies = (at for at in cuts if not at or len(context[at:].strip()) >= _SHORTEST_BODY)
        return next((at for at in bodies if self.holds(context[at:])), None)

    def folded(self, doc_id: str, folding: Folding) -> Folded:
        if (doc_id, folding) not in self._folded:
            self._folded[doc_id, folding] = Folded(self.documents[doc_id].text, folding)
        return self._folded[doc_id, folding]

    def find_in(self, doc_id: str, passage: str) -> list[Span]:
        """Where a passage stands in one document, as a reader sees it."""
        return list(self.folded(doc_id, SPACE).find(passage)) or list(
            self.folded(doc_id, MARKUP).find(passage)
        )

    def holds(self, passage: str) -> bool:
        return bool(self._index.holds(passage))

    def holders(self, passage: str, *folding: Folding) -> list[str]:
        """The documents that hold a passage, as a reader sees it or under `folding`."""
        return list(dict.fromkeys(self._ids[at] for at in self._index.search(passage, *folding)))
