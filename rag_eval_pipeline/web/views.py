"""A draft as the review page shows it."""

import re
from collections import Counter
from typing import Literal, get_args

from rag_eval_pipeline.domain.base import Record
from rag_eval_pipeline.domain.cases import Case, Evidence, GeneratedType, ReviewTally
from rag_eval_pipeline.domain.traces import Seen
from rag_eval_pipeline.golden.draft import Draft, Reason
from rag_eval_pipeline.golden.drift import Edit, LostQuote, todays_evidence
from rag_eval_pipeline.golden.pending import Decision
from rag_eval_pipeline.golden.reviewing import revision_of
from rag_eval_pipeline.golden.versions import next_name

State = Literal["open", "valid", "edited", "invalid"]

# Each name has a space, which a type's cannot.
_GROUPS: dict[Reason, str] = {
    "gone": "evidence gone",
    "changed": "quote changed",
    "unlabelled": "to label",
    "trace": "from production",
}


class CaseEntry(Record):
    """A line in a list of cases."""

    id: str
    question: str
    state: State
    reason: Reason | None


class Progress(Record):
    """The review of one type, or of the cases that wait for one other reason."""

    name: str
    done: int
    total: int
    tally: ReviewTally | None = None


class ReviewOverview(Record):
    queue: list[CaseEntry]
    progress: list[Progress]
    types: list[str]
    frozen: str | None
    next: str
    cases: int
    """In the next version, were it frozen now."""
    held: int
    blocking: int
    ready: bool
    max_defect_rate: float


class Drift(Record):
    doc_id: str | None
    gone: bool
    edits: list[Edit]


class Shown(Record):
    """One case as its decision leaves it, with its evidence in today's words."""

    case: Case
    revision: str
    state: State
    reason: Reason | None
    why: str | None
    decision: Decision | None
    drift: list[Drift]
    stale_words: list[str]
    """Words of the reference that its quotes used to hold, and no longer do."""
    seen: Seen | None


def overview_of(draft: Draft) -> ReviewOverview:
    cases = draft.reviewed_cases()
    used = {case.type for case in (*draft.cases.values(), *cases)}
    return ReviewOverview(
        queue=[entry_of(draft, task.case) for task in draft.tasks.values()],
        progress=_progress(draft),
        types=list(dict.fromkeys([*get_args(GeneratedType), *sorted(used)])),
        frozen=draft.parent.manifest.label if draft.parent else None,
        next=next_name(draft.workspace),
        cases=len(cases),
        held=len(draft.held),
        blocking=len(draft.blocking),
        ready=draft.ready,
        max_defect_rate=draft.workspace.settings.golden.max_defect_rate,
    )


def entry_of(draft: Draft, case: Case) -> CaseEntry:
    task = draft.tasks.get(case.id)
    return CaseEntry(
        id=case.id,
        question=(draft.reviewed(case) or case).question[:200],
        state=_state(draft, case),
        reason=task.reason if task else None,
    )


def shown(draft: Draft, case: Case, seen: Seen | None) -> Shown:
    task, decided = draft.tasks.get(case.id), draft.reviewed(case) or case
    today = decided.model_copy(update={"evidence": todays_evidence(decided, draft.corpus)})
    lost = task.lost if task else ()
    return Shown(
        case=today,
        revision=revision_of(draft, case),
        state=_state(draft, case),
        reason=task.reason if task else None,
        why=task.why if task else None,
        decision=draft.decisions.get(case.id),
        drift=[Drift(doc_id=q.old.doc_id, gone=q.new is None, edits=q.edits) for q in lost],
        stale_words=_stale_words(today, lost),
        seen=seen,
    )


def _state(draft: Draft, case: Case) -> State:
    task, decision = draft.tasks.get(case.id), draft.decisions.get(case.id)
    if decision is None or (task and not task.done):
        return "open"
    return "edited" if decision.decision == "needs_edit" else decision.decision


def _progress(draft: Draft) -> list[Progress]:
    keys = [(_GROUPS.get(t.reason, t.case.type), t.done) for t in draft.tasks.values()]
    totals, done = Counter(name for name, _ in keys), Counter(name for name, over in keys if over)
    tallies = draft.tallies
    return [
        Progress(name=name, done=done[name], total=total, tally=tallies.get(name))
        for name, total in totals.items()
    ]


def _stale_words(case: Case, lost: tuple[LostQuote, ...]) -> list[str]:
    def words(*items: Evidence) -> set[str]:
        return {word for item in items for word in _words(item.quote)}

    dropped = words(*(quote.old for quote in lost if quote.new)) - words(*case.evidence)
    return [word for word in dict.fromkeys(_words(case.reference)) if word in dropped]


def _words(text: str | None) -> list[str]:
    return re.findall(r"\w+(?:[.,]\d+)*", (text or "").lower())
