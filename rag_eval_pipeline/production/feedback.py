"""Traces go to people: as candidates that wait for a reviewer, and as answers to label."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from rag_eval_pipeline.calibration.labels import Drawn, draw, read_labels
from rag_eval_pipeline.domain.base import Record, digest
from rag_eval_pipeline.domain.cases import Case, Origin
from rag_eval_pipeline.domain.conversations import Turn
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.replies import Context
from rag_eval_pipeline.domain.scores import FAITHFULNESS
from rag_eval_pipeline.domain.traces import Reason, Seen, Trace, TraceFilter, TraceRow
from rag_eval_pipeline.golden.draft import Draft
from rag_eval_pipeline.golden.pending import Candidate, append_pending
from rag_eval_pipeline.production.masking import mask
from rag_eval_pipeline.production.questions import KnownQuestions, by_coverage
from rag_eval_pipeline.production.scoring import readable, sample_of
from rag_eval_pipeline.store import trace_lists
from rag_eval_pipeline.store.traces import load_traces
from rag_eval_pipeline.store.workspace import Workspace

_POOL = 2000
_SHOWN_CONTEXTS = 20
_SHOWN_CHARACTERS = 4000


class Queued(Record):
    cases: dict[str, str] = {}
    """The id of each new candidate, by the id of its trace."""
    duplicates: dict[str, str] = {}
    """Traces that were left out, each with the case that already asks its question."""
    held_back: int = 0
    """Traces that will enter once fewer than `max_waiting` wait for review."""


class FeedbackQueue:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._settings = workspace.settings.traffic

    def add_complaints(self) -> Queued:
        """Every trace that was rated down and is unfaithful. Each is considered only once."""
        store = self._workspace.store
        with self._workspace.records_lock:
            found = trace_lists.complaints(store, self._settings.queue_below)
            draft = Draft.load(self._workspace)
            waiting = sum(case.from_production for case in draft.held.values())
            fresh, repeats = _without_repeats(found, draft, self._settings.max_waiting - waiting)
            cases = self._queue(fresh, "rated_down")
            trace_lists.record_queued(store, list(repeats.items()), duplicate=True)
        return Queued(
            cases=cases, duplicates=repeats, held_back=len(found) - len(fresh) - len(repeats)
        )

    def add(self, ids: Sequence[str]) -> Queued:
        """These traces, whatever their scores and however like another their questions are."""
        stored = {trace.id for trace in load_traces(self._workspace.store, ids)}
        if unknown := [id_ for id_ in ids if id_ not in stored]:
            raise UserError(f"There is no trace '{unknown[0]}'. See `rag-eval traces list`.")
        with self._workspace.records_lock:
            known = Draft.load(self._workspace).cases
            repeats = {id_: _case_id(id_) for id_ in ids if _case_id(id_) in known}
            cases = self._queue([id_ for id_ in ids if id_ not in repeats], "added")
        return Queued(cases=cases, duplicates=repeats)

    def add_sample(self, count: int, since: datetime) -> Queued:
        """Questions that stand for what users ask and the golden set does not."""
        with self._workspace.records_lock:
            draft = Draft.load(self._workspace)
            pool = trace_lists.unqueued_questions(self._workspace.store, since, _POOL)
            covered = [case.question for case in draft.cases.values()]
            order = by_coverage([_excerpt(question) for _, question in pool], covered)
            fresh, _ = _without_repeats((pool[position] for position in order), draft, count)
            return Queued(cases=self._queue(fresh, "sampled"))

    def _queue(self, ids: Sequence[str], why: Reason) -> dict[str, str]:
        if not ids:
            return {}
        store, wanted = self._workspace.store, TraceFilter(ids=tuple(ids), limit=len(ids))
        rows = {row.id: row for row in trace_lists.list_traces(store, self._settings, wanted)}
        traces = load_traces(store, list(dict.fromkeys(ids)))
        append_pending(self._workspace, [_candidate(t, rows[t.id], why) for t in traces])
        cases = {trace.id: _case_id(trace.id) for trace in traces}
        trace_lists.record_queued(store, list(cases.items()), duplicate=False)
        return cases


def _without_repeats(
    questions: Iterable[tuple[str, str]], draft: Draft, room: int
) -> tuple[list[str], dict[str, str]]:
    """The ids of the first `room` new questions, and of the repeats met on the way."""
    known, fresh, repeats = KnownQuestions(), list[str](), {}
    for case in draft.cases.values():
        known.add(_as_asked(case), case.id)
    for trace_id, asked in questions:
        if len(fresh) >= room:
            break
        question, own = _excerpt(asked), _case_id(trace_id)
        if case_id := own if own in draft.cases else known.repeated_by(question):
            repeats[trace_id] = case_id
        else:
            fresh.append(trace_id)
            known.add(question, own)
    return fresh, repeats


def _as_asked(case: Case) -> str:
    """After the user's turn before it, which is how the store gives a trace's question."""
    earlier = [turn.content for turn in case.history if turn.role == "user"]
    return " ".join([*earlier[-1:], case.question])


def _candidate(trace: Trace, row: TraceRow, why: Reason) -> Candidate:
    score = row.faithfulness
    claims = score.claims if score else ()
    return Candidate(
        case=Case(
            id=_case_id(trace.id),
            question=_excerpt(trace.question),
            history=tuple(Turn(role=t.role, content=_excerpt(t.content)) for t in trace.history),
            origin=Origin(kind="trace", name=trace.id),
        ),
        seen=Seen(
            time=trace.time,
            why=why,
            answer=trace.answer and _excerpt(trace.answer),
            contexts=tuple(map(_masked, trace.contexts[:_SHOWN_CONTEXTS])),
            rating=row.rating,
            comment=row.comment and _excerpt(row.comment),
            faithfulness=score.value if score else None,
            unsupported=tuple(_excerpt(claim.text) for claim in claims if not claim.supported),
            corpus_version=trace.corpus_version,
        ),
    )


def _masked(context: Context) -> Context:
    return context.model_copy(update={"text": context.text and _excerpt(context.text)})


def _excerpt(text: str) -> str:
    """Masked before it is cut, since half of a number would no longer be recognised."""
    masked = mask(text)
    return masked if len(masked) <= _SHOWN_CHARACTERS else f"{masked[:_SHOWN_CHARACTERS]}…"


def _case_id(trace_id: str) -> str:
    return f"trace-{digest(trace_id)[:10]}"


def draw_for_calibration(workspace: Workspace, at: datetime) -> Sequence[Drawn]:
    """Put random, masked answers of the month before `at` up for labelling, once.

    The judge is then measured on real traffic.
    """
    until = at.replace(day=1, hour=0, minute=0, second=0, microsecond=0)
    since = (until - timedelta(days=1)).replace(day=1)
    size = workspace.settings.traffic.calibration_size
    source, store = f"production {since:%Y-%m}", workspace.store
    if drawn := [line for line in read_labels(workspace) if line.source == source]:
        return drawn
    traces = load_traces(store, trace_lists.random_answers(store, since, until, 4 * size))
    replies = [
        sample_of(trace, (FAITHFULNESS,)).model_copy(
            update={
                "question": mask(trace.question),
                "history": tuple(Turn(role=t.role, content=mask(t.content)) for t in trace.history),
                "answer": mask(trace.answer or ""),
                "contexts": tuple(map(mask, trace.passages)),
            }
        )
        for trace in filter(readable, traces)
    ]
    return draw(workspace, source, replies, size) if replies else []
