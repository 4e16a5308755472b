"""Which of a case's evidence a reply's contexts hold, and from which rank."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.corpus.quotes import Location, locate
from rag_eval_pipeline.domain.cases import Case, Evidence
from rag_eval_pipeline.domain.documents import Span
from rag_eval_pipeline.domain.replies import Context, Reply
from rag_eval_pipeline.domain.scores import Finding
from rag_eval_pipeline.text.folding import MARKUP, Folded, fold, splits_a_word
from rag_eval_pipeline.text.sentences import sentences

FOUND_AT = 0.8  # of a quote's positions
_PIECE = 6  # characters
_MIXERS = np.uint64(0x9E3779B97F4A7C15) ** np.arange(_PIECE, dtype=np.uint64)
_DISTINCTIVE = 20  # characters; a shorter match could be chance


def with_text(reply: Reply, corpus: Corpus) -> Reply:
    """A context that only names a document stands for all of it, and is measured as such."""

    def fill(context: Context) -> Context:
        doc_id = corpus.resolve(context.doc_id or context.id)
        if context.text is not None or doc_id is None:
            return context
        return Context(text=corpus.documents[doc_id].text, doc_id=doc_id, id=context.id)

    return reply.with_each_context(fill)


def brings_text(context: Context, corpus: Corpus) -> bool:
    """Whether its text is the corpus's, even under a heading, cut short or in other words."""
    doc_id, text = corpus.resolve(context.doc_id or context.id), context.text or ""
    if doc_id and len(text) >= _DISTINCTIVE and text in corpus.documents[doc_id].text:
        return True
    folded, page = fold(text, MARKUP), corpus.folded(doc_id, MARKUP).text if doc_id else ""
    if folded and 3 * _share_in(page, folded) > 1:
        return True
    return corpus.holds_any(part for part in (text, *sentences(text)) if len(part) >= _DISTINCTIVE)


def _share_in(page: str, text: str) -> float:
    """Of a text's pieces, the share that a page holds."""
    if min(len(text), len(page)) < _PIECE:
        return text in page
    own, held = _pieces(text), _pieces_of_page(page)
    return float(np.mean(held.take(held.searchsorted(own), mode="clip") == own))


@lru_cache(64)
def _pieces_of_page(page: str) -> NDArray[np.uint64]:
    return np.sort(_pieces(page))


def _pieces(text: str) -> NDArray[np.uint64]:
    """A hash of each."""
    characters = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    return np.correlate(characters, _MIXERS)


def find_evidence(case: Case, contexts: Sequence[Context], corpus: Corpus) -> tuple[Finding, ...]:
    return tuple(_best_of(item, contexts, corpus) for item in case.relevant_evidence)


def _best_of(evidence: Evidence, contexts: Sequence[Context], corpus: Corpus) -> Finding:
    findings = [_find(item, contexts, corpus) for item in (evidence, *evidence.alternatives)]
    best = min(findings, key=lambda item: (item.rank or len(contexts) + 1, -item.coverage))
    return best.model_copy(update={"grade": evidence.grade, "state": findings[0].state})


def _find(evidence: Evidence, contexts: Sequence[Context], corpus: Corpus) -> Finding:
    location = locate(evidence, corpus)
    if location.doc_id and location.span:
        found = _Quote(corpus, location.doc_id, location.span).find(contexts, location)
        if found.rank or location.state != "changed":
            return found
        # The old wording is the right passage too. That it is stale is for freshness to say.
        old = fold(evidence.quote or "", MARKUP)
        holders = (n for n, c in enumerate(contexts, 1) if old in fold(c.text or "", MARKUP))
        rank = next(holders, None)
        return Finding(state="changed", rank=rank, coverage=1, sources=(rank,)) if rank else found
    for rank, context in enumerate(contexts, 1):
        blank = context.text is not None and not context.text.strip()
        if not blank and location.state != "gone" and _is_labelled(context, evidence, corpus):
            return Finding(state=location.state, rank=rank, coverage=1, sources=(rank,))
    return Finding(state=location.state)


def _is_labelled(context: Context, evidence: Evidence, corpus: Corpus) -> bool:
    """Whether a context is the labelled chunk, or comes from the labelled document."""
    if evidence.chunk_id:
        return context.id == evidence.chunk_id
    doc_id, text = evidence.doc_id or "", context.text or ""
    named = corpus.resolve(context.doc_id or context.id)
    if named and (named == doc_id or corpus.find_in(named, text)):
        return named == doc_id
    text = text[corpus.body_start(text) or 0 :]
    passage, document = fold(text, MARKUP), corpus.folded(doc_id, MARKUP).text
    if min(len(passage), len(document)) < _DISTINCTIVE:
        return bool(passage) and passage == document
    return document in passage or bool(corpus.find_in(doc_id, text))


@dataclass(frozen=True)
class _Quote:
    """A quote's place. Its positions are counted without white space and Markdown marks."""

    corpus: Corpus
    doc_id: str
    span: Span

    def find(self, contexts: Sequence[Context], location: Location) -> Finding:
        wanted = self.corpus.folded(self.doc_id, MARKUP).positions(self.span)
        covered: set[int] = set()
        found, sources = None, []
        for rank, context in enumerate(contexts, 1):
            if new := set(self._held_by(context, wanted)) - covered:
                covered |= new
                sources.append(rank)
                if found is None and len(covered) >= FOUND_AT * len(wanted) - 1e-9:
                    found = rank
        coverage = len(covered) / max(1, len(wanted))
        return Finding(state=location.state, rank=found, coverage=coverage, sources=tuple(sources))

    def _held_by(self, context: Context, wanted: range) -> range:
        corpus, text = self.corpus, context.text or ""
        named = corpus.resolve(context.doc_id)
        if named and named != self.doc_id and corpus.find_in(named, text):
            return range(0)
        if spans := corpus.find_in(self.doc_id, text):
            held = map(corpus.folded(self.doc_id, MARKUP).positions, spans)
            overlaps = (range(max(r.start, wanted.start), min(r.stop, wanted.stop)) for r in held)
            return max(overlaps, key=len)
        part = self._inside(text, wanted)
        # Where the whole context stands in another document, these words are only a twin.
        return part if part and not corpus.holds(text) else range(0)

    def _inside(self, text: str, wanted: range) -> range:
        """The quote within a context to which the system added something, such as a heading.

        The context must hold all of the quote, or be cut off in the middle of it: a copy that
        goes on in other words earns nothing.
        """
        original = self.corpus.documents[self.doc_id].text[self.span.start : self.span.end]
        context = Folded(text, MARKUP)
        if any(not splits_a_word(text, span) for span in context.find(original)):
            return wanted
        quote = self.corpus.folded(self.doc_id, MARKUP).text[wanted.start : wanted.stop]
        for size in range(len(quote) - 1, _DISTINCTIVE - 1, -1):
            if context.text.endswith(quote[:size]):
                return wanted[:size]
            if context.text.startswith(quote[-size:]):
                return wanted[-size:]
        return range(0)
