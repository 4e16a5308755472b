"""Which text has come into the corpus since questions were last written for it."""

from collections.abc import Sequence
from dataclasses import dataclass

from rag_eval_pipeline.corpus.library import Library
from rag_eval_pipeline.corpus.passages import passages_of
from rag_eval_pipeline.golden.draft import Draft
from rag_eval_pipeline.store.snapshots import stored_documents


@dataclass(frozen=True)
class Scope:
    """The part of the corpus to write questions for."""

    description: str
    doc_ids: Sequence[str]
    share: float = 1.0
    old_passages: frozenset[str] = frozenset()


def scope_of(draft: Draft, library: Library, *, asked_for_more: bool) -> Scope:
    """What is new; or all, for a first set and for a count that no new text can serve."""
    whole = Scope("the whole corpus", list(library.corpus.documents))
    cases = draft.parent.cases if draft.parent else ()
    seen = {case.origin.snapshot for case in cases if case.origin and case.origin.snapshot}
    if not seen:
        return whole
    new = _new_since(seen, draft, library)
    if new.doc_ids:
        return new
    return whole if asked_for_more else Scope(whole.description, [], 0)


def _new_since(snapshots: set[str], draft: Draft, library: Library) -> Scope:
    documents = library.corpus.documents
    old = {d for id_ in snapshots for d in stored_documents(draft.workspace.store, id_).values()}
    if old:
        what = "the new text"
        known = frozenset(passage.text for document in old for passage in passages_of(document))
        edited = [doc_id for doc_id, document in documents.items() if document not in old]
    else:
        what = "the text that no case cites (this clone lacks the earlier corpus)"
        cited = {item.doc_id for case in draft.cases.values() for item in case.evidence}
        known, edited = frozenset(), [doc_id for doc_id in documents if doc_id not in cited]

    def statements(doc_id: str) -> set[str]:
        return {passage.text for passage in library.passages(doc_id) if passage.stands_alone}

    fresh = {doc_id: new for doc_id in edited if (new := statements(doc_id) - known)}
    everything = set().union(*map(statements, documents))
    share = len(set().union(*fresh.values())) / max(1, len(everything))
    return Scope(what, list(fresh), share, known)
