"""Redis, Postgres and Celery workers on loopback, set up as docs/scaling.md says."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from testbed.servers import free_port, serving, wait_until

_LOCATION = "rag_eval_pipeline.orchestration.location"
_INSTANCE = {
    "telemetry": {"enabled": False},
    "storage": {"postgres": {"postgres_url": {"env": "DAGSTER_POSTGRES_URL"}}},
}


def _postgres_folder():
    """Debian keeps the server's programs off the path."""
    found = [shutil.which("initdb"), *Path("/usr/lib/postgresql").glob("*/bin/initdb")]
    return next((Path(path).resolve().parent for path in found if path), None)


def missing_programs():
    """What must be installed first, as Debian names it."""
    found = {"redis-server": shutil.which("redis-server"), "postgresql": _postgres_folder()}
    return [package for package, path in found.items() if not path]


class Cluster(ExitStack):
    """Serves one project. Every process's output goes to a file in `folder`."""

    def __init__(self, project, folder):
        super().__init__()
        self.folder = folder
        folder.mkdir(parents=True)
        (folder / "dagster.yaml").write_text(yaml.safe_dump(_INSTANCE))
        self.env = os.environ | {
            "RAG_EVAL_PROJECT": str(project),
            "DAGSTER_HOME": str(folder),
            "PYTHONWARNINGS": "ignore",
        }

    def start_servers(self):
        self.env["RAG_EVAL_BROKER"] = self._redis()
        self.env["DAGSTER_POSTGRES_URL"] = self._postgres()

    def worker(self, name, queue, *options):
        """A worker for one step at a time. Its name is also WORKER in its environment."""
        command = ["-m", "celery", "--app", "rag_eval_pipeline.orchestration.worker", "worker"]
        command += ["--queues", queue, "--concurrency", "1", "--hostname", name, "-l", "info"]
        return self._python(name, *command, "--without-mingle", *options)

    def wait_for(self, **workers):
        for name, process in workers.items():
            wait_until(lambda n=name, p=process: p.poll() is not None or "ready." in self.log(n))
            assert process.poll() is None, self.log(name)

    def materialize(self, assets, config):
        command = ["-m", "dagster", "asset", "materialize", "-m", _LOCATION]
        run = self._python("run", *command, "--select", assets, "--partition", config)
        assert run.wait(timeout=900) == 0, self.log("run")

    def kill(self, process):
        """As when its machine is lost: the worker and its children, with no warning."""
        if process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def _output(self, name):
        return {
            "stdout": self.enter_context((self.folder / f"{name}.log").open("w")),
            "stderr": subprocess.STDOUT,
        }

    def _python(self, name, *arguments):
        process = subprocess.Popen(
            [sys.executable, *arguments],
            cwd=self.folder,
            env=self.env | {"WORKER": name},
            start_new_session=True,
            **self._output(name),
        )
        self.callback(self.kill, process)
        return process

    def _redis(self):
        port = free_port()
        command = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""]
        self.enter_context(serving(command, port, cwd=self.folder, **self._output("redis")))
        return f"redis://127.0.0.1:{port}/0"

    def _postgres(self):
        programs, port = _postgres_folder(), free_port()
        # Postgres refuses to run as root, and another user cannot reach a test's folder.
        data, user = self.enter_context(TemporaryDirectory()), None
        if os.geteuid() == 0:
            shutil.chown(data, user := "nobody")
        options = {"user": user, "cwd": data, **self._output("postgres")}
        create = [programs / "initdb", "--auth", "trust", "--username", "dagster", "--no-sync"]
        subprocess.run(
            [*create, "--encoding", "UTF8", "--locale", "C", data], check=True, **options
        )
        server = [programs / "postgres", "-D", data, "-h", "127.0.0.1", "-p", port, "-k", "", "-F"]
        self.enter_context(serving(server, port, **options))
        ready = [programs / "pg_isready", "--quiet", "-h", "127.0.0.1", "-p", str(port)]
        wait_until(lambda: subprocess.run(ready).returncode == 0)
        return f"postgresql+psycopg2://dagster@127.0.0.1:{port}/postgres"
