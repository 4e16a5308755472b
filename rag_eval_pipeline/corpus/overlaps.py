"""Which cases quote the same passage."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.domain.base import digest
from rag_eval_pipeline.domain.cases import Case, Evidence

_LONGEST_PARAGRAPH = 2000  # characters; in a longer one, only the quote itself is the passage


class _Place(NamedTuple):
    source: str
    start: int
    end: int


def passage_groups(cases: Sequence[Case], corpus: Corpus) -> list[list[Case]]:
    """The cases, gathered so that no two groups quote the same paragraph."""
    from scipy.cluster.hierarchy import DisjointSet

    linked = DisjointSet(range(len(cases)))
    places = sorted((p, n) for n, case in enumerate(cases) for p in _places(case, corpus))
    source, reach, holder = "", 0, 0
    for place, number in places:
        if place.source == source and place.start < reach:
            linked.merge(holder, number)
            reach = max(reach, place.end)
        else:
            source, reach, holder = place.source, place.end, number
    return [[cases[number] for number in sorted(group)] for group in linked.subsets()]


def _places(case: Case, corpus: Corpus) -> Iterator[_Place]:
    for item in case.relevant_evidence:
        yield from (_place(one, corpus) for one in (item, *item.alternatives))


def _place(evidence: Evidence, corpus: Corpus) -> _Place:
    document = corpus.documents.get(evidence.doc_id or "")
    if document is None or (evidence.chunk_id and not evidence.quote):
        return _Place(digest(evidence.doc_id, evidence.chunk_id, evidence.quote), 0, 1)
    text = document.text
    if evidence.quote is None or evidence.start is None:
        return _Place(document.id, 0, len(text))
    start, end = evidence.start, evidence.start + len(evidence.quote)
    first, last = text.rfind("\n\n", 0, start) + 1, (text + "\n\n").find("\n\n", end)
    whole = 0 < last - first <= _LONGEST_PARAGRAPH
    return _Place(document.id, first, last) if whole else _Place(document.id, start, end)
