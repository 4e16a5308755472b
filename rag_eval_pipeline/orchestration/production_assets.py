"""The assets of live traffic."""

from collections.abc import Iterable

import dagster as dg

from rag_eval_pipeline.domain.base import now
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.traces import Alert
from rag_eval_pipeline.engine import Engine
from rag_eval_pipeline.orchestration.resources import with_last_good
from rag_eval_pipeline.production.feedback import draw_for_calibration
from rag_eval_pipeline.production.registry import score_targets, trace_sources
from rag_eval_pipeline.production.traces import Traces
from rag_eval_pipeline.report import traces as report

_GROUP = "production"

Result = dg.MaterializeResult[None]


def log_alerts(alerts: Iterable[Alert]) -> None:
    for alert in alerts:
        dg.get_dagster_logger().warning(f"[{alert.rule}] {alert.message}")


@dg.asset(group_name=_GROUP, kinds={"duckdb"})
@with_last_good
def traces(engine: Engine) -> Result:
    """Live traffic, from every source. One row is a user's question and its reply."""
    if not trace_sources(engine.settings.traffic):
        return dg.MaterializeResult(metadata={"status": "They come by `traces import` alone."})
    received = Traces(engine.workspace).pull()
    return dg.MaterializeResult(
        metadata={
            "status": "\n".join(report.received_lines(received)),
            **received.model_dump(exclude={"faults", "unmatched"}),
        }
    )


@dg.asset(deps=[traces], group_name=_GROUP, kinds={"duckdb"})
@with_last_good
def trace_scores(engine: Engine) -> Result:
    """The judge on a random sample and on all that was rated down. One row is one metric."""
    scored = Traces(engine.workspace).score()
    status = "\n".join(report.scored_lines(scored))
    return dg.MaterializeResult(metadata={"status": status, "judged": scored.traces})


@dg.asset(deps=[trace_scores], group_name=_GROUP)
@with_last_good
def feedback_queue(engine: Engine) -> Result:
    """Traces that were rated down and are unfaithful. One row is a candidate to review."""
    queued = Traces(engine.workspace).queue_complaints()
    status = report.queued_line(queued)
    return dg.MaterializeResult(metadata={"status": status, "queued": len(queued.cases)})


@dg.asset(deps=[trace_scores], group_name=_GROUP)
@with_last_good
def trace_alerts(engine: Engine) -> Result:
    """Drops in faithfulness, rises in cost, and silence. One row is an episode."""
    checked = Traces(engine.workspace).check_alerts()
    log_alerts(checked.raised)
    if checked.webhook_error:
        raise UserError(checked.webhook_error)
    table = dg.MetadataValue.md(report.alerts_table(checked.recent).markdown())
    return dg.MaterializeResult(metadata={"raised": len(checked.raised), "episodes": table})


@dg.asset(deps=[trace_scores], group_name=_GROUP)
@with_last_good
def pushed_scores(engine: Engine) -> Result:
    """Scores in Langfuse and as OpenTelemetry events. One row is a score sent to one target."""
    results = Traces(engine.workspace).push() if score_targets(engine.settings.traffic) else []
    status = "\n".join(line for pushed in results for line in report.pushed_lines(pushed))
    if any(pushed.failed for pushed in results):
        raise UserError(status)
    return dg.MaterializeResult(metadata={"status": status or "No target is configured."})


@dg.asset(deps=[trace_scores], group_name=_GROUP)
@with_last_good
def trace_trends(engine: Engine) -> Result:
    """Quality, latency and cost of live traffic. One row is a corpus version on a day."""
    found = Traces(engine.workspace).trends()
    tables = {
        "by day and corpus version": report.periods_table(found.by_day_and_version),
        "latency": report.latency_table(found.by_day_and_version),
        "by corpus version": report.periods_table(found.by_version),
        "beside users' ratings": report.ratings_table(found.ratings),
    }
    today = found.by_day[-1].metrics if found.by_day else {}
    return dg.MaterializeResult(
        metadata={
            **{name: dg.MetadataValue.md(table.markdown()) for name, table in tables.items()},
            # As numbers too, which Dagster plots over time.
            **{name: figure.value for name, figure in today.items() if figure.value is not None},
        }
    )


@dg.asset(deps=[traces], group_name=_GROUP)
@with_last_good
def calibration_sample(engine: Engine) -> Result:
    """Random answers of last month, for people to label. One row is a line of labels.jsonl."""
    drawn = draw_for_calibration(engine.workspace, now())
    waiting = sum(reply.faithful is None for reply in drawn)
    return dg.MaterializeResult(metadata={"drawn": len(drawn), "waiting for a label": waiting})


LOOP = [traces, trace_scores, feedback_queue, trace_alerts, pushed_scores]
ALL = [*LOOP, trace_trends, calibration_sample]
