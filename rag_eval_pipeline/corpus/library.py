"""The corpus as a writer of questions sees it: passages, their languages, and what is near."""

from collections import Counter
from collections.abc import Iterable
from functools import cache, cached_property

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.corpus.passages import Passage, passages_of
from rag_eval_pipeline.domain.documents import Span
from rag_eval_pipeline.search.chunking import Chunk
from rag_eval_pipeline.search.lexical import LexicalIndex
from rag_eval_pipeline.text.languages import ENGLISH, Language, language_of

_DOCUMENTS_POLLED = 30
_PASSAGES_POLLED = 30
_TELLS_ITS_LANGUAGE = 200  # characters


class Library:
    """Parses a document only when it is first needed."""

    def __init__(self, corpus: Corpus, chunk_size: int = 800) -> None:
        self.corpus = corpus
        self._cut = corpus.chunked(chunk_size)
        self._parsed: dict[str, list[Passage]] = {}
        self.language_in = cache(self._language_in)
        self.terms = cache(self._terms)

    @cached_property
    def language(self) -> Language:
        """That of most documents."""
        ids = list(self.corpus.documents)
        polled = map(self._prose, ids[:: max(1, len(ids) // _DOCUMENTS_POLLED)])
        votes: Counter[Language] = Counter()
        for prose in filter(None, polled):
            votes[language_of(prose)] += len(prose)
        return votes.most_common(1)[0][0] if votes else ENGLISH

    def passages(self, doc_id: str) -> list[Passage]:
        if doc_id not in self._parsed:
            self._parsed[doc_id] = list(passages_of(self.corpus.documents[doc_id]))
        return self._parsed[doc_id]

    def barren(self) -> list[str]:
        """The documents read so far in which no passage stands alone."""
        parsed = self._parsed.items()
        return sorted(id_ for id_, found in parsed if not any(p.stands_alone for p in found))

    def search(self, query: str, count: int) -> list[Chunk]:
        """BM25's best chunks, code and tables included."""
        return [self._cut[position] for position in self._index.search(query, count)]

    def near(self, query: str, chunks: int) -> list[Passage]:
        """The passages in BM25's best chunks."""
        found = (
            passage
            for hit in self.search(query, chunks)
            for passage in self.passages(hit.document.id)
            if passage.overlaps(hit.document.id, Span(hit.start, hit.start + len(hit.text)))
        )
        return list(dict.fromkeys(found))

    def weight(self, terms: Iterable[str]) -> float:
        """Rare terms weigh most."""
        return sum(map(self._index.rarity, sorted(terms)))

    def stutters(self, text: str) -> bool:
        return len(self._index.terms(text)) > len(self.terms(text))

    def share(self, text: str, within: str) -> float:
        """The share of a text's terms that another holds."""
        terms = self.terms(text)
        return len(terms & self.terms(within)) / len(terms) if terms else 1.0

    def likeness(self, one: str, other: str) -> float:
        """From 0 to 1: the weight of the terms that both hold, over that of all their terms."""
        first, second = self.terms(one), self.terms(other)
        return self.weight(first & second) / (self.weight(first | second) or 1)

    @cached_property
    def _index(self) -> LexicalIndex:
        return self._cut.lexical(self.language.stemmer)

    def _terms(self, text: str) -> frozenset[str]:
        return frozenset(self._index.terms(text))

    def _language_in(self, doc_id: str) -> Language:
        prose = self._prose(doc_id)
        return language_of(prose) if len(prose) >= _TELLS_ITS_LANGUAGE else self.language

    def _prose(self, doc_id: str) -> str:
        return " ".join(passage.text for passage in self.passages(doc_id)[:_PASSAGES_POLLED])
