"""Sensors that alert: traces have stopped, or something that nobody watches went wrong."""

import time
from collections.abc import Collection, Iterator

import dagster as dg

from rag_eval_pipeline.domain.base import now
from rag_eval_pipeline.engine import Engine
from rag_eval_pipeline.orchestration.keys import VERDICT
from rag_eval_pipeline.orchestration.last_good import LastingEngine
from rag_eval_pipeline.orchestration.production_assets import log_alerts
from rag_eval_pipeline.orchestration.resources import with_last_good
from rag_eval_pipeline.production.alerts import Alerts
from rag_eval_pipeline.settings.loading import FILE_NAME

_Status = dg.DagsterRunStatus
_LAUNCHED_BY = ("dagster/sensor_name", "dagster/schedule_name", "dagster/retry_number")
_ON = dg.DefaultSensorStatus.RUNNING
_TICK_SECONDS = 15
_FAILED_TICKS = 3  # one may only have caught a folder in mid-move


@dg.sensor(minimum_interval_seconds=60, default_status=_ON)
@with_last_good
def traces_stopped(engine: Engine) -> dg.SkipReason:
    """Alerts when traces stop arriving, even while runs are stuck; retries the webhook."""
    alerts = Alerts(engine.workspace)
    log_alerts(raised := alerts.check_silence(now()))
    error = alerts.post()
    return dg.SkipReason(error or (raised[0].message if raised else "Nothing new."))


def mistake_sensor(sensors: Collection[str]) -> dg.SensorDefinition:
    @dg.sensor(minimum_interval_seconds=_TICK_SECONDS, default_status=_ON)
    @with_last_good
    def notify_on_mistake(
        context: dg.SensorEvaluationContext, engine: LastingEngine
    ) -> dg.SkipReason:
        """Alerts when the settings hold a mistake, or a sensor that starts runs keeps failing."""
        file = engine.workspace.root / FILE_NAME
        age = time.time() - file.stat().st_mtime if file.exists() else -1
        if 0 <= age < engine.settings.settle_seconds:
            return dg.SkipReason("The settings are being edited.")
        faults = {"settings": _mistake(engine), **dict(_failed_ticks(context.instance, sensors))}
        alerts = Alerts(engine.workspace)
        log_alerts(alerts.report(faults, now()))
        return dg.SkipReason(alerts.post() or " ".join(filter(None, faults.values())) or "None.")

    return notify_on_mistake


def _run_sensor(status: dg.DagsterRunStatus) -> dg.SensorDefinition:
    @dg.run_status_sensor(
        run_status=status,
        name=f"notify_on_{status.value.lower()}",
        minimum_interval_seconds=_TICK_SECONDS,
        default_status=_ON,
    )
    @with_last_good
    def notify(context: dg.RunStatusSensorContext, engine: Engine) -> dg.SkipReason:
        """Posts any run that was cut off, and what went wrong in one that no person launched."""
        run, alerts = context.dagster_run, Alerts(engine.workspace)
        subject = " ".join(filter(None, (run.job_name, run.tags.get("dagster/partition"))))
        again = run.tags.get("dagster/will_retry") == "true"
        cut_off = f"Run {run.run_id[:8]} was cut off, and is tried again." if again else None
        # A job that keeps failing is one episode. Each verdict is news.
        raised = alerts.report({f"{subject} interrupted": cut_off}, now())
        if not again and any(tag in run.tags for tag in _LAUNCHED_BY):
            raised += alerts.report({f"{subject} failed": _failure(context.instance, run)}, now())
            if findings := _findings(context.instance, run):
                raised += alerts.announce(subject, findings, now())
        log_alerts(raised)
        return dg.SkipReason(alerts.post() or f"Alerts raised: {len(raised)}.")

    return notify


def _mistake(engine: LastingEngine) -> str | None:
    if not engine.mistake:
        return None
    running = engine.unaffected().settings.configs
    held = ", ".join(name for name in engine.settings.configs if name not in running)
    return (
        f"{engine.mistake}\nUntil that is fixed, production is watched on the last good settings"
        + (f", and these configs are not gated: {held}." if held else ".")
    )


def _failed_ticks(
    instance: dg.DagsterInstance, sensors: Collection[str]
) -> Iterator[tuple[str, str | None]]:
    """For each sensor whose last ticks agree: why they all failed, or None if none did."""
    for state in instance.all_instigator_state():
        if (name := state.instigator_name) in sensors:
            ticks = instance.get_ticks(state.instigator_origin_id, state.selector_id, limit=4)
            errors = [tick.error for tick in ticks if tick.end_timestamp][:_FAILED_TICKS]
            if not any(errors):
                yield f"{name} failed", None
            elif len(errors) == _FAILED_TICKS and all(errors):
                cause = errors[0] and errors[0].cause
                own = cause and cause.cls_name == "Failure" and cause.message.partition(": ")[2]
                yield f"{name} failed", (own or "See the sensor in Dagster.").strip()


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
    """Our own words for a mistake. A crash's text or a command's output could hold a secret."""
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
            own, _, _ = failed.user_failure_data.description.partition("\n\n")
            return f"{entry.step_key}: {own}"
    return None if stopped_by_checks else f"See run {run.run_id[:8]} in Dagster."


OF_PRODUCTION = [traces_stopped, _run_sensor(_Status.SUCCESS), _run_sensor(_Status.FAILURE)]
