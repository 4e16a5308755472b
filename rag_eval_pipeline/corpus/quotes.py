"""Pinning a quote to its place in the corpus, and finding it again after the corpus changes."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import get_args

from rapidfuzz import fuzz

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.corpus.folding import SPACE, fold, splits_a_word
from rag_eval_pipeline.domain.cases import Case, Evidence, EvidenceState
from rag_eval_pipeline.domain.documents import Document, Span
from rag_eval_pipeline.domain.errors import UserError

_SURROUNDINGS = 48  # characters kept on each side of a quote
_CLOSE_MATCH = 70  # of 100; a reworded quote is at least this like its old self
_SAME_SURROUNDINGS = 80


@dataclass(frozen=True)
class Location:
    """Where evidence stands today. A label on a whole document or a chunk has no span."""

    state: EvidenceState
    doc_id: str | None = None
    span: Span | None = None


def quote_at(document: Document, span: Span) -> Evidence:
    return Evidence(
        doc_id=document.id,
        quote=document.text[span.start : span.end],
        start=span.start,
        before=document.text[max(0, span.start - _SURROUNDINGS) : span.start],
        after=document.text[span.end : span.end + _SURROUNDINGS],
    )


def anchor(evidence: Evidence, corpus: Corpus) -> Evidence:
    """A user's evidence with its exact words, position and surroundings, or a `UserError`."""
    doc_id = corpus.resolve(evidence.doc_id)
    if evidence.doc_id and doc_id is None and not evidence.chunk_id:
        raise UserError(f"the corpus has no document '{evidence.doc_id}'.")
    pinned = evidence.model_copy(update={"doc_id": doc_id or evidence.doc_id})
    if evidence.quote:
        names = [doc_id] if doc_id else list(corpus.holders(evidence.quote))
        if len(names) > 1:
            raise UserError(f"the quote stands in both {names[0]} and {names[1]}. Give a doc_id.")
        places = [(name, span) for name in names for span in corpus.find_in(name, evidence.quote)]
        if not places:
            raise UserError(
                f"the quote {evidence.quote[:60]!r} is not in {doc_id or 'the corpus'}. "
                "Copy it word for word."
            )
        name, span = _likeliest(evidence, places, corpus)
        pinned = quote_at(corpus.documents[name], span)
    alternatives = tuple(anchor(other, corpus) for other in evidence.alternatives)
    return pinned.model_copy(update={"grade": evidence.grade, "alternatives": alternatives})


def locate(evidence: Evidence, corpus: Corpus) -> Location:
    """Find evidence in a corpus that may have changed since it was anchored."""
    home = evidence.doc_id if evidence.doc_id in corpus.documents else None
    if evidence.quote is None:
        return Location("intact", home) if home or evidence.chunk_id else Location("gone")
    if home and (places := _exact(evidence, [home], corpus)):
        return Location("intact", *_likeliest(evidence, places, corpus))
    reworded = _reworded(evidence.quote, home, corpus) if home else None
    if places := _exact(evidence, corpus.search(evidence.quote, SPACE), corpus):
        place = _likeliest(evidence, places, corpus)
        # A twin on a sibling page must not hide an edit to the page that was labelled.
        if reworded is None or _fit(evidence, *place, corpus) > max(
            _SAME_SURROUNDINGS, _fit(evidence, home or "", reworded, corpus)
        ):
            return Location("moved", *place)
    return Location("changed", home, reworded) if reworded else Location("gone")


def count_states(states: Iterable[EvidenceState]) -> dict[EvidenceState, int]:
    counts = Counter(states)
    return {state: counts[state] for state in get_args(EvidenceState)}


def evidence_states(case: Case, corpus: Corpus) -> list[EvidenceState]:
    return [locate(item, corpus).state for item in case.relevant_evidence]


def _exact(evidence: Evidence, doc_ids: Iterable[str], corpus: Corpus) -> list[tuple[str, Span]]:
    quote = evidence.quote or ""
    start = len(evidence.before)
    was_mid_word = splits_a_word(
        evidence.before + quote + evidence.after, Span(start, start + len(quote))
    )
    return [
        (doc_id, span)
        for doc_id in doc_ids
        for span in corpus.folded(doc_id, SPACE).find(quote)
        if was_mid_word or not splits_a_word(corpus.documents[doc_id].text, span)
    ]


def _reworded(quote: str, doc_id: str, corpus: Corpus) -> Span | None:
    folded = corpus.folded(doc_id, SPACE)
    match = fuzz.partial_ratio_alignment(fold(quote, SPACE), folded.text, score_cutoff=_CLOSE_MATCH)
    return folded.unfold(Span(match.dest_start, match.dest_end)) if match else None


def _likeliest(
    evidence: Evidence, places: list[tuple[str, Span]], corpus: Corpus
) -> tuple[str, Span]:
    def likeness(place: tuple[str, Span]) -> tuple[bool, float, int]:
        doc_id, span = place
        whole_words = not splits_a_word(corpus.documents[doc_id].text, span)
        distance = abs(span.start - (evidence.start or 0))
        return whole_words, _fit(evidence, doc_id, span, corpus), -distance

    return max(places, key=likeness)


def _fit(evidence: Evidence, doc_id: str, span: Span, corpus: Corpus) -> float:
    """How like the quote's old surroundings those of a span are, from 0 to 100."""
    here = quote_at(corpus.documents[doc_id], span)
    return fuzz.ratio(evidence.before + evidence.after, here.before + here.after)
