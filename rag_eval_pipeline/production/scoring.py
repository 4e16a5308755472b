"""Scoring traces with the project's judge."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from functools import cached_property

from pydantic import Field

from rag_eval_pipeline.domain.base import Record, digest, now
from rag_eval_pipeline.domain.progress import silent
from rag_eval_pipeline.domain.protocols import Sample
from rag_eval_pipeline.domain.scores import FAITHFULNESS, Score, Status
from rag_eval_pipeline.domain.traces import Trace
from rag_eval_pipeline.evaluation.judging import Judging
from rag_eval_pipeline.judges.adapter import BaseJudge
from rag_eval_pipeline.judges.registry import open_judge
from rag_eval_pipeline.metrics.table import MetricTable
from rag_eval_pipeline.settings.project import Settings
from rag_eval_pipeline.store.trace_scores import due_for_scoring, record_scores
from rag_eval_pipeline.store.traces import load_traces, time_span
from rag_eval_pipeline.store.workspace import Workspace

UTILISATION = "context_utilisation"
RECENT = timedelta(days=30)
"""Counted back from the newest trace: what a new judge scores again, and what alerts look at."""
_BATCH = 200


class Scored(Record):
    traces: int
    problems: dict[str, int]
    """Why a trace got no faithfulness score, with the number of traces for each reason."""
    judge_note: str | None = Field(default=None, exclude=True)
    """How well the judge agrees with people, to show beside its scores."""


class TraceScorer:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._settings = workspace.settings.traffic
        self._metrics = judged_metrics(workspace.settings)

    @cached_property
    def judge(self) -> BaseJudge:
        return open_judge(self._workspace)

    @property
    def judge_id(self) -> str:
        """An endpoint's replies can change it, by naming another model."""
        return digest(self.judge.identity())

    def score_due(self) -> Scored:
        """The random sample and every down-rated answer, as far as they lack a score."""
        store = self._workspace.store
        if (span := time_span(store, now())) is None:
            return Scored(traces=0, problems={})
        judge, metrics = self.judge_id, self._metrics
        due = due_for_scoring(store, self._settings, judge, metrics, span[1] - RECENT)
        scored = self.score(due, metrics)
        if self.judge_id == judge:
            return scored
        due = due_for_scoring(store, self._settings, self.judge_id, metrics, span[1] - RECENT)
        again = self.score(due, metrics)
        problems = Counter(scored.problems) | Counter(again.problems)
        return Scored(traces=scored.traces + again.traces, problems=problems)

    def score(self, ids: Sequence[str], metrics: tuple[str, ...]) -> Scored:
        """Each batch is stored when it is done, so an interruption loses little."""
        store, problems = self._workspace.store, Counter[str]()
        with self._workspace.progress("Scoring traces", len(ids)) as advance:
            for start in range(0, len(ids), _BATCH):
                traces = load_traces(store, ids[start : start + _BATCH])
                scores = self._judging.score([sample_of(t, metrics) for t in traces if readable(t)])
                for trace in traces:
                    scores.setdefault(trace.id, dict.fromkeys(metrics, _without_text(trace)))
                record_scores(store, self.judge_id, scores)
                found = (own[FAITHFULNESS] for own in scores.values())
                problems.update(str(score.reason) for score in found if score.value is None)
                advance(len(traces))
        return Scored(traces=len(ids), problems=dict(problems.most_common()))

    @cached_property
    def _judging(self) -> Judging:
        table = MetricTable(self._workspace.settings)
        quiet = replace(self._workspace, progress=silent)
        return Judging(quiet, self.judge, {name: table[name] for name in self._metrics})


def judged_metrics(settings: Settings) -> tuple[str, ...]:
    """A user's own judge is asked for utilisation only if the project names that metric."""
    table = MetricTable(settings)
    named = (table[name].name for name in (*settings.metrics, *(settings.gates or ())))
    knows = settings.judge.knows_core_metrics or UTILISATION in named
    return (FAITHFULNESS, UTILISATION) if knows else (FAITHFULNESS,)


def sample_of(trace: Trace, metrics: tuple[str, ...]) -> Sample:
    return Sample(
        id=trace.id,
        metrics=metrics,
        question=trace.question,
        history=trace.history,
        answer=trace.answer,
        contexts=trace.passages,
    )


def readable(trace: Trace) -> bool:
    """Whether a judge has contexts to read."""
    return any(passage.strip() for passage in trace.passages)


def _without_text(trace: Trace) -> Score:
    """An answer from nothing is unsupported. Contexts that were logged by id alone are unknown."""
    if any(context.text is None for context in trace.contexts):
        return Score(status=Status.NOT_APPLICABLE, reason="its contexts have ids but no text")
    return Score(value=0.0, reason="the contexts hold no text")
