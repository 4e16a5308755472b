"""Where traces come from, and where scores go."""

from collections.abc import Callable
from datetime import datetime
from functools import partial

from rag_eval_pipeline.domain.base import Record, now
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.production.events import Events
from rag_eval_pipeline.production.files import follow_files, take_record
from rag_eval_pipeline.production.intake import Intake
from rag_eval_pipeline.production.langfuse import Langfuse
from rag_eval_pipeline.production.pushing import Target
from rag_eval_pipeline.settings.plugins import load_plugin
from rag_eval_pipeline.settings.production import ProductionSettings
from rag_eval_pipeline.store.cursors import read_cursor, write_cursor

TraceSource = Callable[[Intake, datetime | None], None]
"""Takes in what is new, or all since a time. Taking a trace twice does no harm."""


class _Called(Record):
    at: datetime


def trace_sources(settings: ProductionSettings) -> list[TraceSource]:
    sources: list[TraceSource] = [partial(_call, own.target) for own in settings.sources]
    if settings.files:
        sources.insert(0, lambda intake, since: follow_files(intake, settings.files))
    if langfuse := settings.langfuse:
        sources.append(lambda intake, since: Langfuse(langfuse).pull(intake, since))
    return sources


def score_targets(settings: ProductionSettings) -> list[Target]:
    targets: list[Target] = [Langfuse(settings.langfuse)] if settings.langfuse else []
    return [*targets, Events(settings.otlp)] if settings.otlp else targets


def _call(target: str, intake: Intake, since: datetime | None) -> None:
    workspace, name, called = intake.workspace, f"function {target}", _Called(at=now())
    function = load_plugin(target, workspace.root)
    last = read_cursor(workspace.store, name, _Called)
    try:
        for number, record in enumerate(function(since or (last and last.at)), 1):
            take_record(intake, record, f"{target}, item {number}")
    except Exception as error:
        raise UserError(f"{target} failed: {error!r}. Pull again to go on.") from error
    intake.flush()
    write_cursor(workspace.store, name, called)
