"""Routes for reviewing cases."""

from itertools import islice
from typing import Literal

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from rag_eval_pipeline.domain.base import Record
from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.golden import freezing
from rag_eval_pipeline.golden.draft import Draft
from rag_eval_pipeline.golden.pending import Correction, Undo, append_pending, seen_by_users
from rag_eval_pipeline.golden.reviewing import accept, reject
from rag_eval_pipeline.golden.versions import load_version, version_names
from rag_eval_pipeline.web import views
from rag_eval_pipeline.web.bodies import Body, Signed
from rag_eval_pipeline.web.desk import AtDesk
from rag_eval_pipeline.web.shell import page

_LISTED = 200

router = APIRouter()


class Deciding(Signed):
    """`edit` goes on top of any earlier decision's. `revision` is of the case as it was shown."""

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


@router.get("/")
def review_page(desk: AtDesk) -> HTMLResponse:
    return page(desk, "/", "review.js")


@router.get("/api/overview")
def overview(desk: AtDesk) -> views.ReviewOverview:
    return views.overview_of(desk.draft)


@router.get("/api/cases")
def cases(desk: AtDesk, query: str = "") -> list[views.CaseEntry]:
    """The first cases whose id, type, question or documents hold every word of the query."""
    draft, words = desk.draft, query.casefold().split()

    def matches(case: Case) -> bool:
        parts = case.id, case.type, case.question, *(item.doc_id or "" for item in case.evidence)
        return all(word in " ".join(parts).casefold() for word in words)

    found = islice(filter(matches, draft.cases.values()), _LISTED)
    return [views.entry_of(draft, case) for case in found]


@router.get("/api/case")
def case(desk: AtDesk, case_id: str) -> views.Shown:
    draft = desk.draft
    found = _case(draft, case_id)
    seen = seen_by_users(draft.workspace).get(case_id) if found.from_production else None
    return views.shown(draft, found, seen)


@router.post("/api/decisions")
def decide(desk: AtDesk, asked: Deciding) -> views.ReviewOverview:
    with (workspace := desk.workspace).records_lock:
        draft = desk.draft
        case = _case(draft, asked.case_id)
        if asked.revision not in (None, views.revision_of(draft, case)):
            raise UserError("This case changed after it was shown, so nothing was saved.")
        if asked.decision == "invalid":
            decision = reject(case, asked.reviewer)
        else:
            decision = accept(case, asked.edit, draft.corpus, asked.reviewer, draft.reviewed(case))
        append_pending(workspace, [decision])
    return overview(desk)


@router.post("/api/undo")
def undo(desk: AtDesk, asked: Signed) -> Undo:
    """Take back the reviewer's latest decision."""
    with (workspace := desk.workspace).records_lock:
        draft = desk.draft
        own = [d for d in draft.decisions.values() if d.reviewer == asked.reviewer.strip()]
        if not own:
            since = f" since {draft.parent.manifest.name} was frozen" if draft.parent else ""
            raise UserError(f"You have no decision to undo{since}.")
        latest = max(own, key=lambda decision: decision.at)
        append_pending(workspace, [entry := Undo(case_id=latest.case_id, at=latest.at)])
    return entry


@router.post("/api/freeze")
def freeze(desk: AtDesk, asked: Freezing) -> FrozenVersion:
    """Freeze the version `name`. It is no fault if the sensor, or a command, got there first."""
    workspace, corpus, warnings = desk.workspace, desk.corpus, []
    with workspace.records_lock:
        if asked.name in version_names(workspace):
            golden = load_version(workspace, asked.name)
        else:
            frozen = freezing.freeze(workspace, corpus)
            golden, warnings = frozen.golden, [str(warning) for warning in frozen.warnings]
    return FrozenVersion(label=golden.manifest.label, cases=len(golden.cases), warnings=warnings)


def _case(draft: Draft, case_id: str) -> Case:
    if case_id not in draft.cases:
        raise UserError(f"There is no case '{case_id}'.")
    return draft.cases[case_id]
