"""The documents of one snapshot, and where a passage stands in them."""

import re
from collections.abc import Iterator, Mapping

from rag_eval_pipeline.domain.documents import Document, Snapshot, Span
from rag_eval_pipeline.search.substrings import SubstringIndex
from rag_eval_pipeline.text.folding import MARKUP, SPACE, Folded, fold


class Corpus:
    def __init__(self, snapshot: Snapshot, documents: Mapping[str, Document]) -> None:
        self.snapshot = snapshot
        self.documents = documents
        self._folded: dict[tuple[str, re.Pattern[str]], Folded] = {}
        self._indexes: dict[re.Pattern[str], tuple[SubstringIndex, list[str]]] = {}
        self._held: dict[str, bool] = {}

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
        """Whether it has any `holders`. Many cases retrieve the same passage, so this is kept."""
        if passage not in self._held:
            self._held[passage] = next(self.holders(passage), None) is not None
        return self._held[passage]

    def holders(self, passage: str) -> Iterator[str]:
        """Each document that holds a passage, white space and Markdown marks aside."""
        seen = set()
        for dropped in (SPACE, MARKUP):
            for doc_id in self.search(passage, dropped):
                if doc_id not in seen:
                    seen.add(doc_id)
                    yield doc_id

    def search(self, passage: str, dropped: re.Pattern[str]) -> Iterator[str]:
        """Each document that holds a passage once `dropped` is taken out of both."""
        if dropped not in self._indexes:
            texts = (fold(document.text, dropped) for document in self.documents.values())
            self._indexes[dropped] = SubstringIndex(texts), list(self.documents)
        index, ids = self._indexes[dropped]
        return (ids[position] for position in index.holding(fold(passage, dropped)))
