"""Sensors that alert: traces have stopped, or a run that nobody watches went wrong."""

import dagster as dg

from rag_eval_pipeline.domain.base import now
from rag_eval_pipeline.engine import Engine
from rag_eval_pipeline.orchestration.keys import VERDICT
from rag_eval_pipeline.orchestration.production_assets import log_alerts
from rag_eval_pipeline.orchestration.resources import with_engine
from rag_eval_pipeline.production.alerts import Alerts

_Status = dg.DagsterRunStatus
_LAUNCHED_BY = ("dagster/sensor_name", "dagster/schedule_name")
_ON = dg.DefaultSensorStatus.RUNNING


@dg.sensor(minimum_interval_seconds=60, default_status=_ON)
@with_engine
def traces_stopped(engine: Engine) -> dg.SkipReason:
    """Alerts when traces stop arriving, even while runs are stuck; retries the webhook."""
    alerts = Alerts(engine.workspace)
    log_alerts(raised := alerts.check_silence(now()))
    error = alerts.post()
    return dg.SkipReason(error or (raised[0].message if raised else "Nothing new."))


def _run_sensor(status: dg.DagsterRunStatus) -> dg.SensorDefinition:
    @dg.run_status_sensor(
        run_status=status, name=f"notify_on_{status.value.lower()}", default_status=_ON
    )
    @with_engine
    def notify(context: dg.RunStatusSensorContext, engine: Engine) -> dg.SkipReason:
        """Posts the stops, warnings and failures of runs that a sensor or a schedule launched."""
        run = context.dagster_run
        if not any(tag in run.tags for tag in _LAUNCHED_BY):
            return dg.SkipReason("Whoever launched this run has seen its result.")
        subject = " ".join(filter(None, (run.job_name, run.tags.get("dagster/partition"))))
        findings, failure = _findings(context.instance, run), _failure(context.instance, run)
        alerts = Alerts(engine.workspace)
        # A job that keeps failing is one episode. Each verdict is news.
        raised = alerts.report(f"{subject} failed", failure, now())
        if findings:
            raised += alerts.announce(subject, findings, now())
        log_alerts(raised)
        return dg.SkipReason(alerts.post() or f"Alerts raised: {len(raised)}.")

    return notify


def _findings(instance: dg.DagsterInstance, run: dg.DagsterRun) -> str | None:
    """The verdict, and what each check that did not pass had to say."""
    kinds = {dg.DagsterEventType.ASSET_CHECK_EVALUATION, dg.DagsterEventType.ASSET_MATERIALIZATION}
    lines, verdict = [], None
    for entry in instance.all_logs(run.run_id, of_type=kinds):
        if made := entry.asset_materialization:
            verdict = made.metadata["verdict"].value if made.asset_key == VERDICT else verdict
        elif not (check := entry.get_dagster_event().asset_check_evaluation_data).passed:
            level = "warning" if check.severity is dg.AssetCheckSeverity.WARN else "stop"
            lines.append(f"{check.check_name} ({level}): {check.description}")
    heading = [f"Verdict: {verdict}."] if verdict else []
    return "\n".join([*heading, *lines]) if lines else None


def _failure(instance: dg.DagsterInstance, run: dg.DagsterRun) -> str | None:
    """Our own message for a mistake. A crash's text could hold anything, so it stays in the log."""
    if run.status is not _Status.FAILURE:
        return None
    entries = instance.all_logs(run.run_id, of_type=dg.DagsterEventType.STEP_FAILURE)
    stopped_by_checks = bool(entries)
    for entry in entries:
        failed = entry.get_dagster_event().step_failure_data
        if failed.error and failed.error.cls_name == "DagsterAssetCheckFailedError":
            continue
        stopped_by_checks = False
        if failed.user_failure_data and failed.user_failure_data.description:
            return f"{entry.step_key}: {failed.user_failure_data.description}"
    return None if stopped_by_checks else f"See run {run.run_id[:8]} in Dagster."


ALL = [traces_stopped, _run_sensor(_Status.SUCCESS), _run_sensor(_Status.FAILURE)]
