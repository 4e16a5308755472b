"""Which cases quote the same passage."""

from collections.abc import Sequence

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.domain.base import digest
from rag_eval_pipeline.domain.cases import Case, Evidence

_LONGEST_PARAGRAPH = 2000  # characters; in a longer one, only the quote itself is the passage


def passage_groups(cases: Sequence[Case], corpus: Corpus) -> list[list[Case]]:
    """The cases, gathered so that no two groups quote the same paragraph."""
    from scipy.cluster.hierarchy import DisjointSet

    linked = DisjointSet(range(len(cases)))
    places = sorted(
        (_place(one, corpus), number)
        for number, case in enumerate(cases)
        for item in case.relevant_evidence
        for one in (item, *item.alternatives)
    )
    last, reach, holder = "", 0, 0
    for (source, start, end), number in places:
        if source == last and start < reach:
            linked.merge(holder, number)
            reach = max(reach, end)
        else:
            last, reach, holder = source, end, number
    return [[cases[number] for number in sorted(group)] for group in linked.subsets()]


def _place(evidence: Evidence, corpus: Corpus) -> tuple[str, int, int]:
    """What holds the passage, and its start and end there."""
    document = corpus.documents.get(evidence.doc_id or "")
    if document is None or (evidence.chunk_id and not evidence.quote):
        return digest(evidence.doc_id, evidence.chunk_id, evidence.quote), 0, 1
    text = document.text
    if evidence.quote is None or evidence.start is None:
        return document.id, 0, len(text)
    start, end = evidence.start, evidence.start + len(evidence.quote)
    first, last = text.rfind("\n\n", 0, start) + 1, (text + "\n\n").find("\n\n", end)
    whole = 0 < last - first <= _LONGEST_PARAGRAPH
    return (document.id, first, last) if whole else (document.id, start, end)
