"""Pinning a quote to its place in the corpus, and finding it again after the corpus changes."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import get_args
from weakref import WeakKeyDictionary

from rapidfuzz import fuzz

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.domain.cases import Case, Evidence, EvidenceState
from rag_eval_pipeline.domain.documents import Document, Span
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.text.folding import MARKUP, SPACE, fold, splits_a_word, words
from rag_eval_pipeline.text.sentences import sentence_spans

_SURROUNDINGS = 48  # characters kept on each side of a quote
_CLOSE_MATCH = 70  # of 100; a reworded quote is at least this like its old self
_CLOSE_IN_PLACE = 50
_SAME_SURROUNDINGS = 80
_DISTINCTIVE, _PARAGRAPH = 30, 80  # characters
_BREAK = re.compile(r"\s*(?:\n\s*\n|$)")
_STOPS = tuple(".!?。！？")


@dataclass(frozen=True)
class Location:
    """Where evidence stands today. A label on a whole document or a chunk has no span."""

    state: EvidenceState
    doc_id: str | None = None
    span: Span | None = None


_LOCATED = WeakKeyDictionary[Corpus, dict[Evidence, Location]]()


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
        names = [doc_id] if doc_id else corpus.holders(evidence.quote)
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
    known = _LOCATED.setdefault(corpus, {})
    if (found := known.get(evidence)) is None:
        found = known[evidence] = _locate(evidence, corpus)
    return found


def _locate(evidence: Evidence, corpus: Corpus) -> Location:
    # A full paragraph is the same evidence wherever it stands. Anything less takes its meaning from
    # its place, so a twin elsewhere must not hide an edit to the passage that was labelled.
    home = evidence.doc_id if evidence.doc_id in corpus.documents else None
    if evidence.quote is None:
        return Location("intact", home) if home or evidence.chunk_id else Location("gone")
    twins_count = _is_paragraph(evidence)
    if home and (places := _exact(evidence, [home], corpus)):
        place = _likeliest(evidence, places, corpus)
        settled = twins_count or _fit(evidence, *place, corpus) > _SAME_SURROUNDINGS
        edited = None if settled else _edited_in_place(evidence, home, corpus)
        return Location("changed", home, edited) if edited else Location("intact", *place)
    reworded = None
    if home:
        reworded = _edited_in_place(evidence, home, corpus) or _close_match(evidence, home, corpus)
    # Of a heading, say, little is left without its markup, and that could stand anywhere.
    foldings = () if len(fold(evidence.quote, MARKUP)) >= _DISTINCTIVE else (SPACE,)
    if places := _exact(evidence, corpus.holders(evidence.quote, *foldings), corpus):
        place = _likeliest(evidence, places, corpus)
        if (
            twins_count
            or reworded is None
            or _fit(evidence, *place, corpus)
            > max(_SAME_SURROUNDINGS, _fit(evidence, home or "", reworded, corpus))
        ):
            return Location("moved", *place)
    return Location("changed", home, reworded) if reworded else Location("gone")


def is_lost(evidence: Evidence, corpus: Corpus) -> bool:
    return locate(evidence, corpus).state in ("changed", "gone")


def count_states(states: Iterable[EvidenceState]) -> dict[EvidenceState, int]:
    counts = Counter(states)
    return {state: counts[state] for state in get_args(EvidenceState)}


def evidence_states(case: Case, corpus: Corpus) -> list[EvidenceState]:
    return [locate(item, corpus).state for item in case.relevant_evidence]


def _is_paragraph(evidence: Evidence) -> bool:
    sides = (evidence.before[::-1], evidence.after)
    return len(evidence.quote or "") >= _PARAGRAPH and all(map(_BREAK.match, sides))


def _exact(evidence: Evidence, doc_ids: Iterable[str], corpus: Corpus) -> list[tuple[str, Span]]:
    quote = evidence.quote or ""
    start = len(evidence.before)
    was_mid_word = splits_a_word(
        evidence.before + quote + evidence.after, Span(start, start + len(quote))
    )
    return [
        (doc_id, span)
        for doc_id in doc_ids
        for text in [corpus.documents[doc_id].text]
        for span in corpus.find_in(doc_id, quote)
        if (was_mid_word or not splits_a_word(text, span))
        and _reads_alike(text[span.start : span.end], quote)
    ]


def _reads_alike(one: str, other: str) -> bool:
    """Folding makes "not able" and "notable" the same."""
    return one.split() == other.split() or words(one) == words(other)


def _edited_in_place(evidence: Evidence, doc_id: str, corpus: Corpus) -> Span | None:
    """Similar words between the quote's old surroundings. This finds quotes of any length."""
    folded = corpus.folded(doc_id, SPACE)
    old = (evidence.before, evidence.quote or "", evidence.after)
    before, quote, after = (fold(part, SPACE) for part in old)
    for found in re.finditer(re.escape(before) or "^", folded.text):
        start = found.end()
        end = folded.text.find(after, start) if after else len(folded.text)
        between = folded.text[start:end] if start < end < start + 3 * len(quote) else ""
        if quote not in between and fuzz.ratio(quote, between) >= _CLOSE_IN_PLACE:
            span = folded.unfold(Span(start, end))
            if fold(old[1], MARKUP) not in fold(folded.original[slice(*span)], MARKUP):
                return span
    return None


def _close_match(evidence: Evidence, doc_id: str, corpus: Corpus) -> Span | None:
    """The passage most like the quote, in whole words, or whole sentences if the quote was."""
    folded, quote = corpus.folded(doc_id, MARKUP), fold(evidence.quote or "", MARKUP)
    if (match := folded.likest(quote, _CLOSE_MATCH)) is None:
        return None
    text, (start, end), spans = folded.original, match, [match]
    if (evidence.quote or "").endswith(_STOPS):
        touched = [span for span in sentence_spans(text) if span.start < end and start < span.end]
        spans = [Span(a.start, b.end) for a in touched[:2] for b in touched[-2:] if a <= b] or spans
    return max(spans, key=lambda span: fuzz.ratio(quote, fold(text[slice(*span)], MARKUP)))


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
