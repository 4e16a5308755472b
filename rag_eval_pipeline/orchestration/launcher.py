"""Dagster's default run launcher, which also tells when a run's process is gone."""

from contextlib import suppress

import dagster as dg
import psutil
from dagster._core.launcher import CheckRunHealthResult, WorkerStatus

_CLOCK_STEP_SECONDS = 5  # setting the clock moves the time at which a process seems to have begun


class WatchfulRunLauncher(dg.DefaultRunLauncher):
    """Only the server that started a run sees it die. If both die, it stays "started" for good."""

    @property
    def supports_check_run_worker_health(self) -> bool:
        return True

    def check_run_worker_health(self, run: dg.DagsterRun) -> CheckRunHealthResult:
        for entry in self._instance.all_logs(run.run_id, of_type=dg.DagsterEventType.ENGINE_EVENT):
            # The first is the run's own process. Later ones may be steps, on other machines.
            if pid := entry.get_dagster_event().engine_event_data.metadata.get("pid"):
                if _has_run_since(int(str(pid.value)), entry.timestamp):
                    break
                return CheckRunHealthResult(WorkerStatus.FAILED, "its process is gone")
        return CheckRunHealthResult(WorkerStatus.RUNNING)


def _has_run_since(pid: int, moment: float) -> bool:
    """After a reboot, or in a new container, another process may have that id."""
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        same = process.create_time() <= moment + _CLOCK_STEP_SECONDS
        return bool(same and process.status() != psutil.STATUS_ZOMBIE)
    return False
