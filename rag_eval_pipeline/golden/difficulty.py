"""How easy a set of cases is for a retriever that only matches words."""

from collections.abc import Iterable
from statistics import fmean

from rag_eval_pipeline.corpus.library import Library
from rag_eval_pipeline.corpus.matching import find_evidence
from rag_eval_pipeline.domain.cases import Case, Ease
from rag_eval_pipeline.domain.replies import Context


def ease_of(cases: Iterable[Case], library: Library) -> tuple[Ease, ...]:
    """A row for each type and origin, over the cases whose evidence is in the corpus."""
    rows: dict[tuple[str, str], list[tuple[float, bool]]] = {}
    for case in cases:
        if labelled := _labelled_text(case, library):
            origin = case.origin.kind if case.origin else "file"
            measured = library.share(case.question, labelled), _found_first(case, library)
            rows.setdefault((case.type, origin), []).append(measured)
    return tuple(
        Ease(
            type=kind,
            origin=origin,
            cases=len(measured),
            overlap=round(fmean(overlap for overlap, _ in measured), 4),
            bm25_hit_at_1=round(fmean(hit for _, hit in measured), 4),
        )
        for (kind, origin), measured in sorted(rows.items())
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
