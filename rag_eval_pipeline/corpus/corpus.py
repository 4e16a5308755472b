"""The documents of one snapshot, and where a passage stands in them."""

import re
from collections.abc import Mapping

from rag_eval_pipeline.domain.documents import Document, Snapshot, Span
from rag_eval_pipeline.search.substrings import PassageIndex
from rag_eval_pipeline.text.folding import MARKUP, SPACE, Folded


class Corpus:
    def __init__(self, snapshot: Snapshot, documents: Mapping[str, Document]) -> None:
        self.snapshot = snapshot
        self.documents = documents
        self._folded: dict[tuple[str, re.Pattern[str]], Folded] = {}
        self._ids = list(documents)
        self._index = PassageIndex([document.text for document in documents.values()])

    def resolve(self, doc_id: str | None) -> str | None:
        """The document that an id names: as it is, or at the end of a longer path or address."""
        if doc_id in self.documents:
            return doc_id
        parts = (doc_id or "").replace("\\", "/").split("/")
        tails = ("/".join(parts[start:]) for start in range(len(parts)))
        return next((name for name in tails if name in self.documents), None)

    def folded(self, doc_id: str, dropped: re.Pattern[str]) -> Folded:
        if (doc_id, dropped) not in self._folded:
            self._folded[doc_id, dropped] = Folded(self.documents[doc_id].text, dropped)
        return self._folded[doc_id, dropped]

    def find_in(self, doc_id: str, passage: str) -> list[Span]:
        """Where a passage stands in one document, white space and Markdown marks aside."""
        return list(self.folded(doc_id, SPACE).find(passage)) or list(
            self.folded(doc_id, MARKUP).find(passage)
        )

    def holds(self, passage: str) -> bool:
        return bool(self._index.holds(passage))

    def holders(self, passage: str, *dropped: re.Pattern[str]) -> list[str]:
        """The documents that hold a passage, white space and Markdown marks aside, or `dropped`."""
        return list(dict.fromkeys(self._ids[at] for at in self._index.search(passage, *dropped)))
