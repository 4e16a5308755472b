"""`rag-eval ui` with its daemon, as a process group that can be killed and started again."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import dagster as dg
import psutil

from rag_eval_pipeline.orchestration.instance import dagster_home
from testbed.servers import free_port, listens, wait_until


class LiveUi:
    """It signals only the groups that it started, and their members. Output goes to `log`."""

    def __init__(self, project, log):
        self.project, self.log, self._groups = project, log, []
        self.instance = dg.DagsterInstance.from_config(str(dagster_home(project)))

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        self.instance.dispose()

    def start(self):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        options = [
            "--project",
            self.project.root,
            "--port",
            self.port,
            "--review-port",
            free_port(),
        ]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "rag_eval_pipeline", "ui", *map(str, options)],
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._groups.append(self.process.pid)

    def wait(self):
        wait_until(lambda: listens(self.port) or self.process.poll() is not None)
        assert self.process.poll() is None, self.log.read_text()

    def kill(self):
        """As in a power cut."""
        while self._groups:
            with suppress(ProcessLookupError):
                os.killpg(self._groups.pop(), signal.SIGKILL)
        self.process.wait()

    def interrupt(self):
        """As Ctrl-C does."""
        os.killpg(self.process.pid, signal.SIGINT)
        self.process.wait()

    def kill_child(self, text):
        """Those of its processes whose command line holds `text`."""
        for child in psutil.Process(self.process.pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                if text in " ".join(child.cmdline()):
                    child.kill()
