"""Cutting documents into chunks."""

from collections.abc import Iterable
from dataclasses import dataclass

from semantic_text_splitter import TextSplitter

from rag_eval_pipeline.domain.documents import Document


@dataclass(frozen=True, slots=True)
class Chunk:
    document: Document
    start: int
    text: str

    @property
    def titled(self) -> str:
        """What is indexed: a chunk from the middle of a page seldom names the page's subject."""
        return f"{self.document.title}\n{self.text}" if self.document.title else self.text


def chunk(documents: Iterable[Document], size: int | None, overlap: int = 0) -> list[Chunk]:
    """Chunks of at most `size` characters, cut at the largest break that fits."""
    if size is None:
        return [Chunk(document, 0, document.text) for document in documents]
    splitter = TextSplitter(size, overlap=overlap)
    return [
        Chunk(document, start, text)
        for document in documents
        for start, text in splitter.chunk_indices(document.text)
    ]
