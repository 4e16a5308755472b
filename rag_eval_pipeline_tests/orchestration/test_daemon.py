"""Dagster's own queue, monitor, retries and backfills, a turn at a time, on our `dagster.yaml`."""

import logging
import os
import subprocess
import sys
import time
from contextlib import ExitStack

import dagster as dg
import pytest
import yaml
from dagster._core.events import EngineEventData
from dagster._core.execution.backfill import PartitionBackfill
from dagster._core.remote_origin import InProcessCodeLocationOrigin
from dagster._core.test_utils import InProcessTestWorkspaceLoadTarget
from dagster._core.types.loadable_target_origin import LoadableTargetOrigin
from dagster._core.workspace.context import WorkspaceProcessContext
from dagster._daemon.auto_run_reexecution.event_log_consumer import EventLogConsumerDaemon
from dagster._daemon.backfill import execute_backfill_iteration
from dagster._daemon.monitoring import execute_run_monitoring_iteration
from dagster._daemon.run_coordinator import QueuedRunCoordinatorDaemon
from dagster._grpc.impl import core_execute_run

from rag_eval_pipeline.orchestration.instance import dagster_home
from rag_eval_pipeline.orchestration.launcher import WatchfulRunLauncher
from testbed.shop import missed_reply

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")  # within Dagster

LOG = logging.getLogger(__name__)
DEFINITIONS = """
from rag_eval_pipeline import Project
from rag_eval_pipeline.orchestration import build_definitions
defs = build_definitions(Project({!r}))
"""


class Daemon:
    """A run that it launches only becomes "starting", until `work` executes it in this process."""

    def __init__(self, context):
        self.context, self.instance = context, context.instance
        self.workspace = context.create_request_context()
        [self.location] = self.workspace.code_locations
        [self.repository] = self.location.get_repositories().values()

    def submit(self, job, config=None):
        job = self.repository.get_full_job(job)
        run = self.instance.create_run_for_job(
            self.recon(job.name).get_definition(),
            tags={**job.tags, **({"dagster/partition": config} if config else {})},
            remote_job_origin=job.get_remote_origin(),
            job_code_origin=job.get_python_origin(),
        )
        return self.instance.submit_run(run.run_id, self.workspace)

    def recon(self, job):
        return self.location.get_reconstructable_job(self.repository.name, job)

    def turn(self):
        for part in (
            execute_run_monitoring_iteration(self.context, LOG),
            EventLogConsumerDaemon().run_iteration(self.context),
            execute_backfill_iteration(self.context, LOG),
            QueuedRunCoordinatorDaemon(interval_seconds=1).run_iteration(self.context),
        ):
            assert not any(part)

    def runs(self, status):
        found = dg.RunsFilter(statuses=[dg.DagsterRunStatus[status]])
        return self.instance.get_runs(found, ascending=True)

    def work(self):
        for run in self.runs("STARTING"):
            job = self.recon(run.job_name).get_subset(
                asset_selection=run.asset_selection, asset_check_selection=run.asset_check_selection
            )
            list(core_execute_run(job, run, self.instance, inject_env_vars=False))

    def began(self, run, pid, seconds_ago=0):
        """As a run's process reports itself."""
        data, at = EngineEventData.in_process(pid), time.time() - seconds_ago
        for kind, more in (("ENGINE_EVENT", data), ("PIPELINE_START", None)):
            event = dg.DagsterEvent(kind, run.job_name, event_specific_data=more)
            entry = dg.EventLogEntry(None, logging.INFO, "", run.run_id, at, dagster_event=event)
            self.instance.handle_new_event(entry)

    def materialize_all(self):
        graph = self.workspace.asset_graph
        assets = list(graph.get_all_asset_keys())
        self.instance.add_backfill(
            PartitionBackfill.from_asset_partitions(
                "all", graph, None, assets, time.time(), {}, self.instance, True, None, None, None
            )
        )
        for _ in range(6):
            self.turn()
            if (status := self.instance.get_backfill("all").status.value) != "REQUESTED":
                break
            self.work()
        return status


@pytest.fixture
def start(shop, monkeypatch, tmp_path):
    app = shop.settings["configs"]["app"]
    shop.configure(configs={"app": app, "other": {**app, "compare_to": "app"}})
    monkeypatch.setattr(WatchfulRunLauncher, "launch_run", lambda *_: None)
    (file := tmp_path / f"{tmp_path.name}.py").write_text(DEFINITIONS.format(str(shop.root)))
    origin = InProcessCodeLocationOrigin(LoadableTargetOrigin(python_file=str(file)))

    def started():
        home = str(dagster_home(shop.project))
        instance = stack.enter_context(dg.DagsterInstance.from_config(home))
        target = InProcessTestWorkspaceLoadTarget(origin)
        return Daemon(stack.enter_context(WorkspaceProcessContext(instance, target)))

    with ExitStack() as stack:
        yield started


def jobs(runs):
    return [(run.job_name, run.tags.get("dagster/partition")) for run in runs]


def test_runs_that_died_with_their_server_are_retried_and_a_living_one_is_left(
    shop, promoted, start
):
    shop.configure(production={})
    daemon = start()
    runs = [daemon.submit("evaluate", "app"), daemon.submit("evaluate", "other")]
    living = daemon.submit("watch_production")
    daemon.turn()
    with subprocess.Popen([sys.executable, "-c", ""]) as gone:
        pass
    daemon.began(runs[0], gone.pid)
    daemon.began(runs[1], os.getpid(), seconds_ago=86_400)  # its id is another process's now
    daemon.began(living, os.getpid())
    daemon.turn()
    assert jobs(daemon.runs("FAILURE")) == jobs(runs)
    assert jobs(daemon.runs("STARTED")) == jobs([living])
    daemon.work()
    assert {run.parent_run_id for run in daemon.runs("SUCCESS")} == {run.run_id for run in runs}
    assert [config.verdict.verdict for config in shop.project.status().configs] == ["pass"] * 2


def test_evaluations_leave_room_for_production_and_nothing_runs_beside_itself(shop, start):
    shop.configure(
        configs={**shop.settings["configs"], "third": {"kind": "builtin"}}, production={}
    )
    daemon = start()
    for name in ("app", "app", "other", "third"):
        daemon.submit("evaluate", name)
    for _ in range(2):
        daemon.submit("watch_production")
    daemon.turn()
    wanted = [("evaluate", "app"), ("evaluate", "other"), ("watch_production", None)]
    assert jobs(daemon.runs("STARTING")) == wanted


def test_materialize_all_is_green_while_it_waits_for_review(shop, start):
    shop.add_cases()
    daemon = start()
    assert daemon.materialize_all() == "COMPLETED_SUCCESS"
    assert not daemon.instance.get_latest_materialization_event(dg.AssetKey("golden_version"))


@pytest.mark.parametrize(("misses", "ending"), [(0, "COMPLETED_SUCCESS"), (10, "COMPLETED_FAILED")])
def test_materialize_all_fails_for_a_gate_and_not_for_a_skipped_deploy(
    shop, promoted, start, misses, ending
):
    shop.reply(missed_reply, misses)
    daemon = start()
    assert daemon.materialize_all() == ending
    deployed = daemon.instance.get_materialized_partitions(dg.AssetKey("deployment"))
    assert deployed == (set() if misses else {"app"})
    assert not any(run.parent_run_id for run in daemon.instance.get_runs())


def test_an_earlier_releases_instance_gains_the_settings_and_keeps_its_own(shop):
    file = dagster_home(shop.project) / "dagster.yaml"
    fresh = yaml.safe_load(file.read_text())
    old = "concurrency: {runs: {max_concurrent_runs: 2}}\nrun_monitoring: {max_runtime_seconds: 9}"
    file.write_text(old)
    dagster_home(shop.project)
    fresh["run_monitoring"]["max_runtime_seconds"] = 9
    assert yaml.safe_load(file.read_text()) == fresh
    assert file.with_name("dagster.old.yaml").read_text() == old
    file.write_text(own := "run_launcher: {module: dagster, class: DefaultRunLauncher}  # mine")
    dagster_home(shop.project)
    assert file.read_text() == own
