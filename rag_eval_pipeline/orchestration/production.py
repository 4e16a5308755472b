"""What Dagster gains with a `production` section: jobs, schedules, and sensors that alert."""

from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta

import dagster as dg

from rag_eval_pipeline.domain.base import now
from rag_eval_pipeline.golden.versions import version_names
from rag_eval_pipeline.orchestration import jobs
from rag_eval_pipeline.orchestration import production_assets as assets
from rag_eval_pipeline.orchestration.keys import VERDICT
from rag_eval_pipeline.orchestration.production_assets import live_traffic, log_alerts
from rag_eval_pipeline.orchestration.resources import RagEval
from rag_eval_pipeline.store.workspace import Workspace

_Status = dg.DagsterRunStatus
_UNFINISHED = [_Status.QUEUED, _Status.NOT_STARTED, _Status.STARTING, _Status.STARTED]
_LAUNCHED_BY = ("dagster/sensor_name", "dagster/schedule_name")
_STALE = timedelta(hours=1)
_ON = dg.DefaultSensorStatus.RUNNING

Requests = Iterator[dg.RunRequest | dg.SkipReason]

watch_production = dg.define_asset_job(
    "watch_production", assets.LOOP, description="Pull traces, score, queue, alert and push."
)
update_trends = dg.define_asset_job(
    "update_trends", [assets.trace_trends], description="Work out the trends of live traffic."
)
draw_for_calibration = dg.define_asset_job(
    "draw_for_calibration",
    [assets.calibration_sample],
    description="Put random answers of last month up for labelling.",
)


def production_definitions(workspace: Workspace) -> dg.Definitions:
    """Empty unless the project has a `production` section."""
    if (settings := workspace.settings.production) is None:
        return dg.Definitions()
    plan = settings.schedules
    schedules = {
        "traces": (plan.traces, watch_production, None),
        "trends": (plan.trends, update_trends, None),
        "evaluation": (
            plan.evaluation,
            jobs.evaluate,
            _every_config([*workspace.settings.configs]),
        ),
        "calibration": (plan.calibration, draw_for_calibration, None),
    }
    return dg.Definitions(
        assets=assets.ALL,
        jobs=[watch_production, update_trends, draw_for_calibration],
        schedules=[
            dg.schedule(
                cron,
                name=f"{name}_schedule",
                job=job,
                description=job.description,
                execution_timezone="UTC",
                default_status=dg.DefaultScheduleStatus.RUNNING,
            )(requests or _unless_running(job.name))
            for name, (cron, job, requests) in schedules.items()
            if cron
        ],
        sensors=[traces_stopped, _run_sensor(_Status.SUCCESS), _run_sensor(_Status.FAILURE)],
    )


def _unless_running(job: str) -> Callable[..., Requests]:
    def requests(context: dg.ScheduleEvaluationContext) -> Requests:
        # A run that died with its server stays "started" for good, and must not stop the loop.
        alive = dg.RunsFilter(job_name=job, statuses=_UNFINISHED, created_after=now() - _STALE)
        busy = context.instance.get_runs_count(alive)
        yield dg.SkipReason("The last run has not finished.") if busy else dg.RunRequest()

    return requests


def _every_config(configs: Sequence[str]) -> Callable[..., Requests]:
    def requests(rag_eval: RagEval) -> Requests:
        with rag_eval.open() as bench:
            if not version_names(bench.workspace):
                yield dg.SkipReason("There is no golden version to evaluate on.")
                return
        yield from (dg.RunRequest(name, partition_key=name) for name in configs)

    return requests


@dg.sensor(minimum_interval_seconds=60, default_status=_ON)
def traces_stopped(rag_eval: RagEval) -> dg.SkipReason:
    """Alerts when traces stop arriving, even while runs are stuck; retries the webhook."""
    with live_traffic(rag_eval) as live:
        log_alerts(raised := live.alerts.check_silence(now()))
        error = live.alerts.post()
    return dg.SkipReason(error or (raised[0].message if raised else "Nothing new."))


def _run_sensor(status: dg.DagsterRunStatus) -> dg.SensorDefinition:
    @dg.run_status_sensor(
        run_status=status, name=f"notify_on_{status.value.lower()}", default_status=_ON
    )
    def notify(context: dg.RunStatusSensorContext, rag_eval: RagEval) -> dg.SkipReason:
        """Posts the stops, warnings and failures of runs that a sensor or a schedule launched."""
        run = context.dagster_run
        if not any(tag in run.tags for tag in _LAUNCHED_BY):
            return dg.SkipReason("Whoever launched this run has seen its result.")
        subject = " ".join(filter(None, (run.job_name, run.tags.get("dagster/partition"))))
        findings, failure = _findings(context.instance, run), _failure(context.instance, run)
        with live_traffic(rag_eval) as live:
            # A job that keeps failing is one episode. Each verdict is news.
            raised = live.alerts.report(f"{subject} failed", failure, now())
            if findings:
                raised += live.alerts.announce(subject, findings, now())
            log_alerts(raised)
            return dg.SkipReason(live.alerts.post() or f"Alerts raised: {len(raised)}.")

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
