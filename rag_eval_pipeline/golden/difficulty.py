"""How easy a set of cases is for a retriever that only matches words."""

from collections.abc import Iterable
from heapq import nsmallest
from statistics import fmean

from rag_eval_pipeline.corpus.library import Library
from rag_eval_pipeline.corpus.matching import find_evidence
from rag_eval_pipeline.domain.base import digest
from rag_eval_pipeline.domain.cases import Case, Ease
from rag_eval_pipeline.domain.replies import Context

_MOST_SEARCHED = 1000  # cases of a row, which give its share to within 3 points at 95%


def ease_of(cases: Iterable[Case], library: Library) -> tuple[Ease, ...]:
    """A row for each type and origin, over the cases whose evidence is in the corpus."""
    rows: dict[tuple[str, str], list[tuple[Case, float]]] = {}
    for case in cases:
        if labelled := _labelled_text(case, library):
            origin = case.origin.kind if case.origin else "file"
            measured = case, library.share(case.question, labelled)
            rows.setdefault((case.type, origin), []).append(measured)
    return tuple(
        Ease(
            type=kind,
            origin=origin,
            cases=len(row),
            overlap=round(fmean(overlap for _, overlap in row), 4),
            bm25_hit_at_1=round(fmean(_found_first(case, library) for case, _ in drawn), 4),
        )
        for (kind, origin), row in sorted(rows.items())
        for drawn in [nsmallest(_MOST_SEARCHED, row, key=lambda item: digest(item[0].id))]
    )


def _labelled_text(case: Case, library: Library) -> str:
    documents = library.corpus.documents
    return " ".join(
        item.quote or documents[item.doc_id or ""].text
        for item in case.relevant_evidence
        if item.doc_id in documents and (item.quote or not item.chunk_id)
    )


def _found_first(case: Case, library: Library) -> bool:
    best = [Context(text=c.text, doc_id=c.document.id) for c in library.search(case.question, 1)]
    return any(finding.rank for finding in find_evidence(case, best, library.corpus))
