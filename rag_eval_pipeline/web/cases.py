"""Routes for reviewing cases, and for finding their evidence in the corpus."""

from itertools import islice
from typing import Annotated, Literal

from fastapi import APIRouter, Query

from rag_eval_pipeline.domain.base import Record
from rag_eval_pipeline.domain.cases import Case, Evidence
from rag_eval_pipeline.domain.documents import Document
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.golden import freezing, reviewing
from rag_eval_pipeline.golden.pending import Correction, Undo, seen_by_users
from rag_eval_pipeline.web import views
from rag_eval_pipeline.web.requests import Body, Opened, Signed

_LISTED = 200
_HITS = 8

router = APIRouter()


class Deciding(Signed):
    case_id: str
    decision: Literal["valid", "invalid"]
    edit: Correction = Correction()
    revision: str | None = None


class Freezing(Body):
    name: str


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

    found = islice(filter(matches, draft.cases.values()), _LISTED)
    return [views.entry_of(draft, case) for case in found]


@router.get("/api/case")
def case(engine: Opened, case_id: str) -> views.Shown:
    draft = engine.draft()
    found = draft.case(case_id)
    seen = seen_by_users(draft.workspace).get(case_id) if found.from_production else None
    return views.shown(draft, found, seen)


@router.post("/api/decisions")
def decide(engine: Opened, asked: Deciding) -> views.ReviewOverview:
    edit = asked.edit if asked.decision == "valid" else None
    engine.review(
        lambda d: reviewing.decide(d, asked.case_id, asked.reviewer, edit, asked.revision)
    )
    return overview(engine)


@router.post("/api/undo")
def undo(engine: Opened, asked: Signed) -> Undo:
    return engine.review(lambda draft: reviewing.undo(draft, asked.reviewer))


@router.post("/api/freeze")
def freeze(engine: Opened, asked: Freezing) -> FrozenVersion:
    frozen = freezing.freeze(engine.workspace, engine.corpus, unless_exists=asked.name)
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
