"""A project's own Dagster instance, under `.rag-eval/dagster`."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import yaml
from dagster._utils.merger import deep_merge_dicts

from rag_eval_pipeline.domain.addresses import LOOPBACK, REVIEW_URL_VARIABLE
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.orchestration.last_good import LastingEngine
from rag_eval_pipeline.project import Project

LOCATION = "rag_eval_pipeline.orchestration.location"
WATCH_TAG = "rag-eval/watch"

_SETTINGS = f"""
telemetry: {{enabled: false}}
nux: {{enabled: false}}
run_launcher: {{module: rag_eval_pipeline.orchestration.launcher, class: WatchfulRunLauncher}}
run_monitoring: {{enabled: true, poll_interval_seconds: 15}}
run_retries: {{enabled: true, max_retries: 2, retry_on_asset_or_op_failure: false}}
concurrency:
  runs:
    tag_concurrency_limits:
      - {{key: dagster/partition, limit: 2}}
      - {{key: dagster/partition, limit: 1, value: {{applyLimitPerUniqueValue: true}}}}
      - {{key: {WATCH_TAG}, limit: 1}}
"""
# An earlier release wrote this, under which two evaluations held up every other run.
_OLD_LIMIT = {"runs": {"max_concurrent_runs": 2}}


def dagster_home(project: Project) -> Path:
    """Its `dagster.yaml` is the user's once it names a launcher. Until then it gains ours."""
    home = LastingEngine.last_good(project.root).workspace.state / "dagster"
    home.mkdir(exist_ok=True)
    file, settings = home / "dagster.yaml", yaml.safe_load(_SETTINGS)
    try:
        found = (yaml.safe_load(file.read_text()) if file.exists() else None) or {}
    except yaml.YAMLError as error:
        raise UserError(f"{file} is not valid YAML: {error}") from None
    if "run_launcher" not in found:
        if found:
            file.replace(home / "dagster.old.yaml")  # for its comments
        own = {name: section for name, section in found.items() if section != _OLD_LIMIT}
        file.write_text(yaml.safe_dump(deep_merge_dicts(settings, own), sort_keys=False))
    return home


def serve(project: Project, home: Path, port: int, review_url: str) -> None:
    """Run the UI and the sensors until interrupted."""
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
        server.wait()  # with status 0, even if it stopped because its daemon died
        raise UserError(f"Dagster stopped; its output is above. Is port {port} free? See --port.")
    except KeyboardInterrupt:
        server.terminate()
        server.wait()
