"""From other tools' labels, which are chunks of an index, to quotes in the corpus."""

from pathlib import Path
from unicodedata import normalize

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.corpus.quotes import anchor
from rag_eval_pipeline.corpus.readers import TEXT_COLUMNS
from rag_eval_pipeline.domain.cases import Evidence
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.tables.reading import read_table

_DISTINCTIVE = 80  # characters; a shorter text may mean something else on another page


class ChunkLabels:
    def __init__(self, corpus: Corpus, chunks: Path | None = None) -> None:
        """`chunks` is a table with each chunk's id and text, and perhaps its `doc_id`."""
        self._corpus, self._path = corpus, chunks
        self._chunks: dict[str, tuple[str, str | None]] = {}
        for row in read_table(chunks, TEXT_COLUMNS) if chunks else ():
            chunk_id, text = row.text("chunk_id", "id", "_id", "doc_id"), row.text(*TEXT_COLUMNS)
            if chunk_id is None or text is None:
                raise row.error("a chunk needs an `id` and a `text`.")
            if self._chunks.setdefault(chunk_id, (text, row.text("doc_id", "source")))[0] != text:
                raise row.error(f"the id '{chunk_id}' is already used for another text.")

    def pinned(self, item: Evidence) -> list[Evidence]:
        """Evidence at its place in the corpus. A chunk whose text is not known keeps its id."""
        if item.alternatives:
            first, *others = (
                found
                for each in (item.model_copy(update={"alternatives": ()}), *item.alternatives)
                for found in self.pinned(each)
            )
            return [first.model_copy(update={"alternatives": (*first.alternatives, *others)})]
        if item.chunk_id and (text := self._chunk(item)):
            item = item.model_copy(update={"chunk_id": None, "quote": text[0], "doc_id": text[1]})
        if item.quote:
            item = item.model_copy(update={"quote": self._as_in_corpus(item.quote)})
        if item.doc_id or not item.quote:
            return [anchor(item, self._corpus)]
        named = item.quote in self._corpus.documents or not self._corpus.holds(item.quote)
        if named and (doc_id := self._corpus.resolve(item.quote)):
            return [Evidence(doc_id=doc_id, grade=item.grade)]
        return [self._anywhere(item, text) for text in self._unjoined(item.quote)]

    def _chunk(self, item: Evidence) -> tuple[str, str | None] | None:
        """A chunk's text, and its document if the user's name for that is also ours."""
        if item.quote:
            return item.quote, self._corpus.resolve(item.doc_id)
        if self._path is None:
            return None
        if item.chunk_id not in self._chunks:
            raise UserError(f"{self._path} has no chunk '{item.chunk_id}'.")
        text, doc_id = self._chunks[item.chunk_id]
        return text, self._corpus.resolve(doc_id or item.doc_id)

    def _as_in_corpus(self, text: str) -> str:
        """An accent is one character or two, depending on the program that saved it."""
        forms = dict.fromkeys((text, normalize("NFC", text), normalize("NFD", text)))
        return next(filter(self._corpus.holds, forms), text) if len(forms) > 1 else text

    def _anywhere(self, item: Evidence, text: str) -> Evidence:
        """A long passage that stands on several pages answers equally well on each."""
        item = item.model_copy(update={"quote": text})
        if len(text) >= _DISTINCTIVE and len(holders := self._corpus.holders(text)) > 1:
            twins = tuple(Evidence(doc_id=doc_id, quote=text) for doc_id in holders[1:])
            item = item.model_copy(update={"doc_id": holders[0], "alternatives": twins})
        return anchor(item, self._corpus)

    def _unjoined(self, text: str) -> list[str]:
        """DeepEval's CSV files join passages with `|`, which a Markdown table also holds."""
        if "|" not in text or self._corpus.holds(text):
            return [text]
        passages: list[str] = []
        for piece in text.split("|"):
            if passages and self._corpus.holds(joined := f"{passages[-1]}|{piece}"):
                passages[-1] = joined
            else:
                passages.append(piece)
        return [passage.strip() for passage in passages if passage.strip()] or [text]
