"""What Dagster gains with a `production` section, and when it runs."""

from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta

import dagster as dg

from rag_eval_pipeline.domain.base import now
from rag_eval_pipeline.engine import Engine
from rag_eval_pipeline.golden.versions import version_names
from rag_eval_pipeline.orchestration import jobs, notifications
from rag_eval_pipeline.orchestration import production_assets as assets
from rag_eval_pipeline.orchestration.instance import WATCH_TAG
from rag_eval_pipeline.orchestration.resources import with_last_good
from rag_eval_pipeline.store.workspace import Workspace

_Status = dg.DagsterRunStatus
_UNFINISHED = [_Status.QUEUED, _Status.NOT_STARTED, _Status.STARTING, _Status.STARTED]
_STALE = timedelta(hours=1)

Requests = Iterator[dg.RunRequest | dg.SkipReason]

watch_production = dg.define_asset_job(
    "watch_production",
    assets.LOOP,
    description="Pull traces, score, queue, alert and push.",
    tags={WATCH_TAG: "true"},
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
        sensors=notifications.OF_PRODUCTION,
    )


def _unless_running(job: str) -> Callable[..., Requests]:
    def requests(context: dg.ScheduleEvaluationContext) -> Requests:
        # Under another launcher than ours, a run that died with its server is "started" for good.
        alive = dg.RunsFilter(job_name=job, statuses=_UNFINISHED, created_after=now() - _STALE)
        busy = context.instance.get_runs_count(alive)
        yield dg.SkipReason("The last run has not finished.") if busy else dg.RunRequest()

    return requests


def _every_config(configs: Sequence[str]) -> Callable[..., Requests]:
    @with_last_good
    def requests(engine: Engine) -> Requests:
        if not version_names(engine.workspace):
            yield dg.SkipReason("There is no golden version to evaluate on.")
            return
        yield from (dg.RunRequest(name, partition_key=name) for name in configs)

    return requests
