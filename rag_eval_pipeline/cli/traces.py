"""Commands of the production loop."""

import logging
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from rag_eval_pipeline.cli.console import MISTAKE, Commands, Terminal

if TYPE_CHECKING:
    from rag_eval_pipeline.production.feedback import Queued
    from rag_eval_pipeline.production.intake import Received

commands = Commands()
traces = Commands(help="Turn live traffic into trends, alerts and cases.", no_args_is_help=True)
commands.add_typer(traces, name="traces")

_UNITS = {"m": "minutes", "h": "hours", "d": "days"}


def _moment(text: str) -> datetime:
    from rag_eval_pipeline.domain.traces import in_utc

    if age := re.fullmatch(r"(\d{1,5})\s*([mhd])", text.strip().lower()):
        return datetime.now(UTC) - timedelta(**{_UNITS[age[2]]: int(age[1])})
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        raise typer.BadParameter(
            "write 2026-03-01, 2026-03-01T14:30 or an age such as 7d"
        ) from None
    try:
        return in_utc(moment)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None


def _time_option(text: str) -> object:
    spelling = "A date or time in UTC, or an age such as 24h."
    return typer.Option(parser=_moment, metavar="TIME", help=f"{text} {spelling}")


@traces.add("import")
def import_traces(
    terminal: Terminal,
    files: Annotated[list[Path], typer.Argument(help="JSONL or OTLP JSON, plain or gzipped.")],
) -> None:
    """Add traces and ratings from files."""
    _show_received(terminal, terminal.project.traces.import_files(*files))


@traces.add()
def pull(
    terminal: Terminal,
    since: Annotated[datetime | None, _time_option("Read Langfuse again from here.")] = None,
) -> None:
    """Fetch what is new in Langfuse and in the files under `production.files`."""
    _show_received(terminal, terminal.project.traces.pull(since))


@traces.add(paid=True)
def score(terminal: Terminal) -> None:
    """Judge the sample and all that was rated down; queue the unfaithful of those for review."""
    from rag_eval_pipeline.report.traces import queued_line, scored_lines

    live = terminal.project.traces
    scored, queued = live.score(), live.queue_complaints()
    terminal.data({**scored.model_dump(), "queued": queued.model_dump()})
    terminal.say(*scored_lines(scored), queued_line(queued))
    if scored.judge_note:
        terminal.say(scored.judge_note, style="dim")
    terminal.next("rag-eval review" if queued.cases else "rag-eval traces trends")


@traces.add()
def push(terminal: Terminal) -> int:
    """Send scores to Langfuse and as OpenTelemetry events, with those that failed before."""
    from rag_eval_pipeline.report.traces import pushed_lines

    results = terminal.project.traces.push()
    for pushed in results:
        terminal.data(pushed)
        terminal.say(*pushed_lines(pushed), style="red" if pushed.failed else "")
    failed = any(pushed.failed for pushed in results)
    terminal.next("rag-eval traces push" if failed else "rag-eval traces trends")
    return MISTAKE if failed else 0


@traces.add("list")
def list_traces(
    terminal: Terminal,
    since: Annotated[datetime | None, _time_option("From this time on.")] = None,
    until: Annotated[datetime | None, _time_option("Before this time.")] = None,
    min_score: Annotated[float | None, typer.Option(min=0, max=1, help="Of faithfulness.")] = None,
    max_score: Annotated[float | None, typer.Option(min=0, max=1, help="Of faithfulness.")] = None,
    rating: Annotated[
        Literal["down", "up", "none"] | None,
        typer.Option(case_sensitive=False, help="What the user said."),
    ] = None,
    corpus_version: Annotated[str | None, typer.Option(help="As the traces spell it.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=10**6, help="The most traces to show.")] = 50,
) -> None:
    """Show traces, the newest first."""
    from rag_eval_pipeline.report.traces import trace_lines

    rows = terminal.project.traces.find(
        since=since,
        until=until,
        min_score=min_score,
        max_score=max_score,
        rating=rating,
        corpus_version=corpus_version,
        limit=limit,
    )
    for row in rows:
        terminal.data(row)
        terminal.say(*trace_lines(row))
    if not rows:
        terminal.say("No trace matches.")
    if len(rows) == limit:
        terminal.say(f"These are the newest {limit}. Raise --limit for more.")
    terminal.next("rag-eval traces add ID" if rows else "rag-eval traces import FILE")


@traces.add()
def add(
    terminal: Terminal, ids: Annotated[list[str], typer.Argument(help="From `traces list`.")]
) -> None:
    """Queue any trace for review, such as a faithful answer from an obsolete page."""
    _show_queued(terminal, terminal.project.traces.add(*ids))


@traces.add()
def sample(
    terminal: Terminal,
    count: Annotated[int, typer.Option(min=1, max=500, help="How many to queue.")] = 20,
    since: Annotated[datetime | None, _time_option("Default: the last 30 days.")] = None,
) -> None:
    """Queue a varied sample of real questions that the golden set lacks."""
    _show_queued(terminal, terminal.project.traces.sample(count, since))


@traces.add()
def trends(
    terminal: Terminal,
    days: Annotated[int, typer.Option(min=1, help="How many, up to the newest trace.")] = 14,
) -> None:
    """Show quality, latency and cost by day and corpus version, and what follows the ratings."""
    from rag_eval_pipeline.report.traces import latency_table, periods_table, ratings_table

    found = terminal.project.traces.trends(days)
    terminal.data(found)
    if not found.by_day:
        terminal.say("There are no traces yet.")
        terminal.next("rag-eval traces import FILE", "rag-eval traces pull")
        return
    terminal.say("By day and corpus version", periods_table(found.by_day_and_version))
    if any(period.latency_p95_ms for period in found.by_day):
        terminal.say(latency_table(found.by_day_and_version))
    terminal.say("By corpus version", periods_table(found.by_version))
    if found.ratings:
        terminal.say("Beside users' ratings", ratings_table(found.ratings))
    terminal.next(
        "rag-eval traces list --max-score 0.5" if found.judge else "rag-eval traces score"
    )


@traces.add(paid=True)
def alerts(terminal: Terminal) -> int:
    """Check the alert rules on the traces since the last check, and post what is new."""
    from rag_eval_pipeline.report.traces import alerts_table

    logging.getLogger("rag_eval.alerts").addHandler(logging.NullHandler())  # the table shows them
    checked = terminal.project.traces.check_alerts()
    terminal.data(checked)
    terminal.say(f"New alerts: {len(checked.raised)}.")
    if checked.recent:
        terminal.say(alerts_table(checked.recent))
    if checked.webhook_error:
        terminal.say(f"{checked.webhook_error} The next check posts again.", style="red")
    terminal.next("rag-eval traces trends")
    return MISTAKE if checked.webhook_error else 0


def _show_received(terminal: Terminal, received: "Received") -> None:
    from rag_eval_pipeline.report.traces import received_lines

    terminal.data(received)
    terminal.say(*received_lines(received))
    terminal.next("rag-eval traces score")


def _show_queued(terminal: Terminal, queued: "Queued") -> None:
    from rag_eval_pipeline.report.traces import queued_line

    terminal.data(queued)
    terminal.say(queued_line(queued))
    terminal.next("rag-eval review")
