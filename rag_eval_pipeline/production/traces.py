"""`Traces`: a method for each `traces` command."""

from collections.abc import Sequence
from datetime import datetime
from os import PathLike
from pathlib import Path

from rag_eval_pipeline.calibration.records import calibration_note
from rag_eval_pipeline.domain.base import Record, now
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.traces import Alert, TraceFilter, TraceRow
from rag_eval_pipeline.production.alerts import Alerts
from rag_eval_pipeline.production.feedback import FeedbackQueue, Queued
from rag_eval_pipeline.production.files import read_file
from rag_eval_pipeline.production.intake import Intake, Received
from rag_eval_pipeline.production.pushing import Pushed, push
from rag_eval_pipeline.production.registry import score_targets, trace_sources
from rag_eval_pipeline.production.scoring import RECENT, Scored, TraceScorer
from rag_eval_pipeline.production.trends import Trends, trends_of
from rag_eval_pipeline.store import trace_lists
from rag_eval_pipeline.store.alerts import load_alerts
from rag_eval_pipeline.store.files import validate
from rag_eval_pipeline.store.traces import time_span
from rag_eval_pipeline.store.workspace import Workspace

_RECENT_ALERTS = 20


class Checked(Record):
    raised: tuple[Alert, ...]
    """The episodes that this check began."""
    recent: tuple[Alert, ...]
    webhook_error: str | None


class Traces:
    """A project's live traffic. Without a `production` section, it has that section's defaults."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._settings = workspace.settings.traffic
        self._alerts = Alerts(workspace)
        self._scorer = TraceScorer(workspace)
        self._queue = FeedbackQueue(workspace)

    def import_files(self, *paths: str | PathLike[str]) -> Received:
        """Read JSONL or OTLP JSON files. A malformed record is counted and skipped."""
        intake = Intake(self._workspace)
        for path in paths:
            read_file(intake, Path(path))
        received = intake.finish()
        if not intake.taken:
            raise UserError(
                f"Found no trace in {', '.join(map(str, paths))}. Expected OTLP JSON, or a JSON "
                "object on each line with `id`, `time`, `question`, `contexts` and `answer`."
                + "".join(f"\n  {fault}" for fault in received.faults)
            )
        return received

    def pull(self, since: datetime | None = None) -> Received:
        """What is new in each source, or all `since` a time in those that can be asked for it."""
        intake = Intake(self._workspace)
        if not (sources := trace_sources(self._settings)):
            raise UserError(
                "There is nothing to pull from. Set `production.files` or `production.langfuse`, "
                "or read a file with `rag-eval traces import FILE`."
            )
        for source in sources:
            source(intake, since)
        return intake.finish()

    def score(self) -> Scored:
        """Judge the random sample, and every answer that was rated down."""
        scored = self._scorer.score_due()
        if not scored.traces:
            return scored
        note = calibration_note(self._workspace, self._scorer.judge.identity())
        return scored.model_copy(update={"judge_note": note})

    def queue_complaints(self) -> Queued:
        """Put the traces that were rated down and are unfaithful up for review."""
        return self._queue.add_complaints()

    def add(self, *ids: str) -> Queued:
        """Put any traces up for review."""
        return self._queue.add(ids)

    def sample(self, count: int, since: datetime | None = None) -> Queued:
        """Put a varied sample of real questions up for review; by default, of the last 30 days."""
        if (span := time_span(self._workspace.store, now())) is None:
            raise UserError("There are no traces yet. Run `rag-eval traces import FILE` or `pull`.")
        return self._queue.add_sample(count, since or span[1] - RECENT)

    def push(self) -> Sequence[Pushed]:
        """Send each configured target the scores that it lacks."""
        if not (targets := score_targets(self._settings)):
            raise UserError(
                "There is nowhere to push to. Set `production.langfuse` or `production.otlp`."
            )
        return [push(self._workspace.store, target) for target in targets]

    def find(self, **conditions: object) -> Sequence[TraceRow]:
        """The newest traces that meet `conditions`, which are the options of `traces list`."""
        wanted = validate(TraceFilter, conditions, "The filter")
        return trace_lists.list_traces(self._workspace.store, self._settings, wanted)

    def trends(self, days: int = RECENT.days) -> Trends:
        """Quality, latency and cost by day and corpus version, up to the newest trace."""
        return trends_of(self._workspace, days)

    def check_alerts(self) -> Checked:
        """Check every rule, and post what is new. Silence is posted even if the judge is down."""
        try:
            raised = self._alerts.check_silence(now()) + self._alerts.check_quality(self._scorer)
        finally:
            error = self._alerts.post()
        recent = load_alerts(self._workspace.store, _RECENT_ALERTS)
        return Checked(raised=tuple(raised), recent=tuple(recent), webhook_error=error)
