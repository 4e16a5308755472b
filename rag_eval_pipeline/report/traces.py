"""Tables and sentences about live traffic."""

from collections.abc import Sequence
from datetime import datetime

from rag_eval_pipeline.domain.figures import apart, interval, shortened, show, when
from rag_eval_pipeline.domain.scores import FAITHFULNESS
from rag_eval_pipeline.domain.traces import Alert, TraceRow
from rag_eval_pipeline.production.feedback import Queued
from rag_eval_pipeline.production.intake import Received
from rag_eval_pipeline.production.pushing import Pushed
from rag_eval_pipeline.production.scoring import UTILISATION, Scored
from rag_eval_pipeline.production.trends import Period, RatingLink
from rag_eval_pipeline.report.table import Rows, Table, columns
from rag_eval_pipeline.store.trace_figures import COST, NEGATIVE, REFUSALS

_COLUMNS = {"utilisation": UTILISATION, "refused": REFUSALS, "rated down": NEGATIVE, "USD": COST}
_TEXT_WIDTH = 110


def received_lines(received: Received) -> list[str]:
    lines = [
        f"Traces added: {received.added:,}; updated: {received.updated:,}. "
        f"New ratings: {received.ratings:,}."
    ]
    if received.incomplete:
        lines.append(
            f"Incomplete traces: {received.incomplete:,}. Their spans lack a question, the "
            "retrieved documents or an answer; they are added if the rest arrives within a day."
        )
    if received.malformed:
        lines.append(f"Malformed records skipped: {received.malformed:,}.")
    lines += [f"  {fault}" for fault in received.faults]
    return lines + [f"No file matches '{pattern}'." for pattern in received.unmatched]


def scored_lines(scored: Scored) -> list[str]:
    problems = (f"  No score for {n:,}: {reason}." for reason, n in scored.problems.items())
    return [f"Traces judged: {scored.traces:,}.", *problems]


def queued_line(queued: Queued) -> str:
    line = f"Queued for review: {len(queued.cases)}."
    if queued.duplicates:
        line += f" Left out, since a case already asks the same: {len(queued.duplicates)}."
    if queued.held_back:
        line += f" Held back until fewer than `production.max_waiting` wait: {queued.held_back}."
    return line


def pushed_lines(pushed: Pushed) -> list[str]:
    errors = (f"  {count:,}: {error}" for error, count in pushed.errors.items())
    return [f"Scores sent to {pushed.target}: {pushed.sent:,}; failed: {pushed.failed:,}.", *errors]


def trace_lines(row: TraceRow) -> list[str]:
    """Not a table, which would fold the id that the reader has come to copy."""
    score = row.faithfulness.value if row.faithfulness else None
    facts = (
        row.id,
        when(row.time),
        row.corpus_version and f"corpus {row.corpus_version}",
        f"rated {'down' if row.rating < 0 else 'up'}" if row.rating else None,
        None if score is None else f"faithfulness {show(score)}",
        row.case_id and f"case {row.case_id}",
    )
    answer = [f"  A: {shortened(row.answer, _TEXT_WIDTH)}"] if row.answer else []
    return ["  ".join(filter(None, facts)), f"  Q: {shortened(row.question, _TEXT_WIDTH)}", *answer]


@columns("from (UTC)", "corpus", "traces", "faithful", "95% interval", "scored", *_COLUMNS)
def periods_table(periods: Sequence[Period]) -> Rows:
    """A row for each corpus version, or for each on each day."""
    names = (FAITHFULNESS, *_COLUMNS.values())
    shown = [
        _column([m.value if (m := p.metrics.get(n)) else None for p in periods]) for n in names
    ]
    for period, value, *others in zip(periods, *shown, strict=True):
        judged = ["-", "0"]
        if faithful := period.metrics.get(FAITHFULNESS):
            of = f" of {faithful.count + faithful.missing}" if faithful.missing else ""
            judged = [interval(faithful.ci), f"{faithful.count}{of}"]
        yield *_label(period), f"{period.traces:,}", value, *judged, *others


def _column(values: Sequence[float | None]) -> list[str]:
    return list(map(apart(*values), values))


def latency_table(periods: Sequence[Period]) -> Table:
    stages = sorted({stage for period in periods for stage in period.latency_p95_ms})
    return Table(
        ("from (UTC)", "corpus", *(f"{stage} p95 ms" for stage in stages)),
        [(*_label(p), *(show(p.latency_p95_ms.get(stage)) for stage in stages)) for p in periods],
    )


@columns("metric", "rated up", "rated down", "AUC", "95% interval", "follows ratings")
def ratings_table(links: Sequence[RatingLink]) -> Rows:
    for link in links:
        yield (
            link.metric,
            f"{show(link.mean_up)} (n={link.rated_up})",
            f"{show(link.mean_down)} (n={link.rated_down})",
            show(link.auc),
            interval(link.ci),
            {True: "yes", False: "not shown", None: "too few"}[link.follows],
        )


@columns("rule", "began (UTC)", "ended", "what")
def alerts_table(alerts: Sequence[Alert]) -> Rows:
    for alert in alerts:
        ended = _minute(alert.ended_at) if alert.ended_at else "open"
        yield alert.rule, _minute(alert.started_at), ended, alert.message


def _label(period: Period) -> tuple[str, str]:
    return str(period.day or _minute(period.first)), period.corpus_version or "-"


def _minute(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M}"
