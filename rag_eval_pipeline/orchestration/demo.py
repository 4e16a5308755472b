"""The whole lifecycle on the example project, as Dagster runs that the UI can show afterwards."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import dagster as dg

from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.extras import lacking
from rag_eval_pipeline.domain.progress import Progress
from rag_eval_pipeline.orchestration import jobs
from rag_eval_pipeline.orchestration.definitions import build_definitions
from rag_eval_pipeline.orchestration.instance import dagster_home
from rag_eval_pipeline.orchestration.resources import project_resource
from rag_eval_pipeline.project import Project

_PACKAGE = Path(__file__).parents[1]
_CONTENTS = ("docs", "starter-cases.jsonl", "rag-eval.yaml")
_MARK = Path(".rag-eval", "demo")
_NEW_CANDIDATES = 4


def run_demo(project: Project, progress: Progress) -> Iterator[str]:
    """Yields a line before each step. Run again, it goes on from where the project stands."""
    _copy_example(project.root)
    definitions = build_definitions(project)
    resources = {"rag_eval": project_resource(project.root, progress)}
    with dg.DagsterInstance.from_config(str(dagster_home(project))) as instance:

        def launch(job: str, partition: str | None = None, **ops: dict[str, Any]) -> None:
            result = definitions.resolve_job_def(job).execute_in_process(
                run_config={
                    "ops": {name: {"config": config} for name, config in ops.items()},
                    "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
                },
                instance=instance,
                partition_key=partition,
                resources=resources,
                raise_on_error=False,
            )
            _raise_unless_a_gate_stopped_it(result)

        status = project.status()
        if status.golden is None:
            yield "1/4 Snapshot the manual; import the starter cases and freeze them, unreviewed"
            launch(jobs.new_golden_version.name, candidates={"generate": False})
            launch(jobs.freeze.name, golden_version={"provisional": True})
        first = status.configs[0]
        if first.baseline is None:
            yield f"2/4 Evaluate {first.name} and promote it (the first run downloads the judge)"
            launch(jobs.promote.name, first.name, baseline={"promote": True})
        for config in status.configs:
            yield f"3/4 Gate {config.name}, and deploy it if it may ship"
            launch(jobs.release.name, config.name)
        if lacking("local"):
            yield "4/4 Write no new questions: that needs PyTorch, which `make install` adds"
        elif not project.status().candidates:
            yield f"4/4 Write {_NEW_CANDIDATES} new questions, and leave them for review"
            launch(
                jobs.new_golden_version.name,
                candidates={"generate": True, "count": _NEW_CANDIDATES},
            )


def _copy_example(target: Path) -> None:
    if (target / _MARK).exists():
        return
    if target.exists() and any(target.iterdir()):
        raise UserError(f"{target} is not empty. Name a new folder: rag-eval demo DIR")
    # A wheel holds the example inside the package; a clone holds it beside the package.
    example = _PACKAGE / "example" if (_PACKAGE / "example").is_dir() else _PACKAGE.parent / "data"
    (target / _MARK).parent.mkdir(parents=True)
    for name in _CONTENTS:
        copy = shutil.copytree if (example / name).is_dir() else shutil.copyfile
        copy(example / name, target / name)
    (target / _MARK).touch()


def _raise_unless_a_gate_stopped_it(result: dg.ExecuteInProcessResult) -> None:
    """A failed gate is what the demo is there to show; any other failure ends it."""
    if any(
        not check.passed
        for check in result.get_asset_check_evaluations()
        if "_gate" in check.check_name
    ):
        return
    for event in result.get_step_failure_events():
        failure = event.step_failure_data
        message = failure.user_failure_data and failure.user_failure_data.description
        raise UserError(message or f"Step {event.step_key} failed: {failure.error}")
