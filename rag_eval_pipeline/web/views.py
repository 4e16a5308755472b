"""A draft as the review page shows it."""

import re
from collections import Counter
from datetime import datetime
from typing import Any, Literal, get_args

from rag_eval_pipeline.domain.base import Record
from rag_eval_pipeline.domain.cases import Case, Evidence, GeneratedType, ReviewTally
from rag_eval_pipeline.domain.traces import Seen
from rag_eval_pipeline.golden.draft import Draft, Reason
from rag_eval_pipeline.golden.drift import Edit, LostQuote, lost_quotes
from rag_eval_pipeline.golden.fields import asides_of, in_words, meaning, to_plain
from rag_eval_pipeline.golden.pending import Change, Decision
from rag_eval_pipeline.golden.reviewing import View
from rag_eval_pipeline.golden.versions import next_name

State = Literal["open", "valid", "edited", "invalid"]

# Each name has a space, which a type's cannot.
_GROUPS: dict[Reason, str] = {
    "conflict": "in conflict",
    "altered": "changed since review",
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
    revision: str
    held: int
    blocking: int
    ready: bool
    max_defect_rate: float
    has_corpus: bool


class Drift(Record):
    doc_id: str | None
    gone: bool
    edits: list[Edit]


class ConflictSide(Record):
    value: Any
    words: str
    authors: list[str]
    at: datetime | None


class Shown(Record):
    """One case as its decision leaves it, with its evidence in today's words."""

    case: Case
    revision: str
    state: State
    reason: Reason | None
    why: str | None
    decision: Decision | None
    asides: dict[str, str]
    conflicts: dict[str, list[ConflictSide]]
    drift: list[Drift]
    gone: list[Evidence]
    stale_words: list[str]
    """Words of the reference that its quotes used to hold, and no longer do."""
    seen: Seen | None


def overview_of(draft: Draft) -> ReviewOverview:
    cases = draft.reviewed_cases()
    used = {case.type for case in (*draft.cases.values(), *cases)}
    return ReviewOverview(
        queue=[entry_of(draft, case_id) for case_id in (*draft.tasks, *draft.without_evidence)],
        progress=_progress(draft),
        types=list(dict.fromkeys([*get_args(GeneratedType), *sorted(used)])),
        frozen=draft.parent.manifest.label if draft.parent else None,
        next=next_name(draft.workspace),
        cases=len(cases),
        revision=draft.revision,
        held=len(draft.held),
        blocking=len(draft.blocking),
        ready=not draft.blocking and (draft.changed or bool(draft.diff)),
        max_defect_rate=draft.workspace.settings.golden.max_defect_rate,
        has_corpus=bool(draft.corpus.documents),
    )


def entry_of(draft: Draft, case_id: str) -> CaseEntry:
    task = draft.tasks.get(case_id)
    return CaseEntry(
        id=case_id,
        question=draft.history(case_id).case.question[:200],
        state=_state(draft, case_id),
        reason=task.reason if task else None,
    )


def shown(draft: Draft, view: View) -> Shown:
    history, today = view.history, view.today
    task, unsettled = draft.tasks.get(today.id), lost_quotes(history.case, draft.corpus)
    lost = unsettled or (task.lost if task else ())
    return Shown(
        case=today,
        revision=view.revision,
        state=_state(draft, today.id),
        reason=task.reason if task else None,
        why=task.why if task else None,
        decision=history.decision or (history.decisions[-1] if history.rejected else None),
        asides=asides_of(today),
        conflicts={name: _sides(name, changes) for name, changes in history.conflicts.items()},
        drift=[Drift(doc_id=q.old.doc_id, gone=q.new is None, edits=q.edits) for q in lost],
        gone=[quote.old for quote in unsettled if quote.new is None],
        stale_words=_stale_words(today, lost),
        seen=history.seen,
    )


def _sides(field: str, changes: list[Change]) -> list[ConflictSide]:
    alike: dict[str, list[Change]] = {}
    for change in changes:
        alike.setdefault(repr(meaning(change.values[field])), []).append(change)
    return [
        ConflictSide(
            value=to_plain(own[0].values)[field],
            words=in_words(own[0].values[field]),
            authors=[change.author for change in own],
            at=own[-1].at,
        )
        for own in alike.values()
    ]


def _state(draft: Draft, case_id: str) -> State:
    task, decision = draft.tasks.get(case_id), draft.decisions.get(case_id)
    if draft.history(case_id).rejected:
        return "invalid"
    if task and not task.done:
        return "open"
    if decision is None:
        settled = draft.history(case_id).case.human_verified
        return "valid" if settled and case_id not in draft.without_evidence else "open"
    return "edited" if decision.decision == "needs_edit" else "valid"


def _progress(draft: Draft) -> list[Progress]:
    keys = [(_GROUPS.get(t.reason, t.case.type), t.done) for t in draft.tasks.values()]
    keys += [("evidence to confirm", id_ in draft.decisions) for id_ in draft.without_evidence]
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
