"""Finding evidence in the corpus for a reviewer."""

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.corpus.library import Library
from rag_eval_pipeline.corpus.quotes import quote_at
from rag_eval_pipeline.domain.cases import Evidence
from rag_eval_pipeline.domain.documents import Span
from rag_eval_pipeline.search.chunking import Chunk
from rag_eval_pipeline.store.cache import Cache
from rag_eval_pipeline.text.sentences import sentence_spans

_PASSAGE = 600  # characters


class PassageSearch:
    def __init__(self, corpus: Corpus, cache: Cache) -> None:
        self._library = Library(corpus, cache, _PASSAGE)

    def search(self, query: str, count: int) -> list[Evidence]:
        """The sentence that best fits the query in each of the best passages, ready to quote."""
        return [self._best(passage, query) for passage in self._library.search(query, count)]

    def _best(self, passage: Chunk, query: str) -> Evidence:
        library, terms = self._library, self._library.terms(query)
        # Words of the title say which page is meant, and the others which sentence.
        telling = terms - library.terms(passage.document.title)

        def fit(span: Span) -> tuple[bool, float, int]:
            held = terms & library.terms(passage.text[span.start : span.end])
            is_heading = passage.text[: span.start + 1].rpartition("\n")[2].startswith("#")
            return not is_heading, library.weight(held & telling), len(held)

        start, end = max(sentence_spans(passage.text), key=fit, default=Span(0, len(passage.text)))
        return quote_at(passage.document, Span(passage.start + start, passage.start + end))
