"""Routes for reviewing cases, and for finding their evidence in the corpus."""

from itertools import islice
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query

from rag_eval_pipeline.corpus.evidence_search import EvidenceProposal
from rag_eval_pipeline.domain.base import Record
from rag_eval_pipeline.domain.cases import Case, Evidence
from rag_eval_pipeline.domain.documents import Document
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.golden import freezing, reviewing
from rag_eval_pipeline.golden.pending import Undo
from rag_eval_pipeline.web import views
from rag_eval_pipeline.web.requests import Body, Opened, Signed

_LISTED = 200
_HITS = 8

router = APIRouter()


class Deciding(Signed):
    case_id: str
    decision: Literal["valid", "invalid"]
    edit: dict[str, Any] = {}
    revision: str | None = None


class Decided(views.ReviewOverview):
    unseen: list[str]
    """Who else changed the case while it was on the reviewer's screen."""


class Freezing(Body):
    name: str
    revision: str | None = None


class FrozenVersion(Record):
    label: str
    cases: int
    warnings: list[str]


@router.get("/api/overview")
def overview(engine: Opened) -> views.ReviewOverview:
    return views.overview_of(engine.draft())


@router.get("/api/cases")
def cases(engine: Opened, query: str = "") -> list[views.CaseEntry]:
    """The first cases whose id, type, question or documents hold every word of the query."""
    draft, words = engine.draft(), query.casefold().split()

    def matches(case: Case) -> bool:
        parts = case.id, case.type, case.question, *(item.doc_id or "" for item in case.evidence)
        return all(word in " ".join(parts).casefold() for word in words)

    found = islice(filter(matches, (history.case for history in draft.histories.values())), _LISTED)
    return [views.entry_of(draft, case.id) for case in found]


@router.get("/api/case")
def case(engine: Opened, case_id: str, revision: str | None = None) -> views.Shown:
    draft = engine.draft()
    return views.shown(draft, reviewing.View.at(draft, case_id, revision))


@router.get("/api/proposal")
def proposal(engine: Opened, case_id: str) -> EvidenceProposal:
    return engine.search.propose(engine.draft().history(case_id).case)


@router.post("/api/decisions")
def decide(engine: Opened, asked: Deciding) -> Decided:
    # A null leaves a field as it is, and an empty text empties it.
    edit = {name: value for name, value in asked.edit.items() if value is not None}
    valid = edit if asked.decision == "valid" else None
    made = engine.review(
        lambda d: reviewing.decide(d, asked.case_id, asked.reviewer, valid, asked.revision)
    )
    changes = engine.draft().history(made.case_id).live
    unseen = {c.author: None for c in changes if c.key not in made.saw and c.at != made.at}
    return Decided(**dict(overview(engine)), unseen=list(unseen))


@router.post("/api/undo")
def undo(engine: Opened, asked: Signed) -> Undo:
    return engine.review(lambda draft: reviewing.undo(draft, asked.reviewer))


@router.post("/api/freeze")
def freeze(engine: Opened, asked: Freezing) -> FrozenVersion:
    frozen = freezing.freeze(
        engine.workspace, engine.corpus, unless_exists=asked.name, revision=asked.revision
    )
    golden, warnings = frozen.golden, list(map(str, frozen.warnings))
    return FrozenVersion(label=golden.manifest.label, cases=len(golden.cases), warnings=warnings)


@router.get("/api/document")
def document(engine: Opened, doc_id: str) -> Document:
    if (found := engine.corpus.documents.get(doc_id)) is None:
        raise UserError(f"The corpus has no document '{doc_id}'.")
    return found


@router.get("/api/search")
def search(engine: Opened, query: Annotated[str, Query(max_length=2000)]) -> list[Evidence]:
    return engine.search.search(query, _HITS)
