"""A project's own Dagster instance, under `.rag-eval/dagster`."""

import os
import signal
import subprocess
import sys
from pathlib import Path

from rag_eval_pipeline.domain.addresses import LOOPBACK, REVIEW_URL_VARIABLE
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.engine import Engine
from rag_eval_pipeline.project import Project

LOCATION = "rag_eval_pipeline.orchestration.location"

_SETTINGS = """\
telemetry:
  enabled: false
nux:
  enabled: false
concurrency:
  runs:
    max_concurrent_runs: 2
"""


def dagster_home(project: Project) -> Path:
    home = Engine.open(project.root).workspace.state / "dagster"
    home.mkdir(exist_ok=True)
    if not (settings := home / "dagster.yaml").exists():
        settings.write_text(_SETTINGS)
    return home


def serve(project: Project, port: int, review_url: str) -> None:
    """Run the UI and the sensors until interrupted."""
    home = dagster_home(project)
    options = ["--host", LOOPBACK, "--port", str(port), "--log-level", "warning"]
    # In a script's background SIGINT is ignored. Dagster would inherit that, and never stop.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    server = subprocess.Popen(
        [sys.executable, "-m", "dagster", "dev", "-m", LOCATION, *options],
        cwd=home,
        env={
            **os.environ,
            "DAGSTER_HOME": str(home),
            "RAG_EVAL_PROJECT": str(project.root),
            REVIEW_URL_VARIABLE: review_url,
            "PYTHONWARNINGS": "ignore",
        },
        stdout=sys.stderr,
    )
    try:
        if server.wait():
            raise UserError(
                f"Dagster stopped; its output is above. Is port {port} free? See --port."
            )
    except KeyboardInterrupt:
        server.terminate()
        server.wait()
