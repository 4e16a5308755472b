"""Everything that Dagster loads for one project."""

import warnings

import dagster as dg

from rag_eval_pipeline.orchestration import golden_assets, jobs, release_assets, sensors
from rag_eval_pipeline.orchestration.eval_assets import eval_asset
from rag_eval_pipeline.orchestration.executors import executor_for
from rag_eval_pipeline.orchestration.last_good import LastingEngine
from rag_eval_pipeline.orchestration.notifications import mistake_sensor
from rag_eval_pipeline.orchestration.parquet import ParquetIOManager
from rag_eval_pipeline.orchestration.production import production_definitions
from rag_eval_pipeline.orchestration.resources import project_resource
from rag_eval_pipeline.orchestration.sharded_eval import STORAGE, sharded_eval_asset
from rag_eval_pipeline.project import Project


def build_definitions(project: Project) -> dg.Definitions:
    """The assets, checks, jobs and sensors of a project, with a partition for each config."""
    # Checks by partition are a preview feature, which is why Dagster's version is pinned.
    warnings.filterwarnings("ignore", ".*partitions_def.*", dg.PreviewWarning)
    warnings.filterwarnings("ignore", ".*`data_version`.*", dg.BetaWarning)
    workspace = LastingEngine.last_good(project.root).workspace
    names, execution = list(workspace.settings.configs), workspace.settings.execution
    evaluation = eval_asset if execution.executor == "in_process" else sharded_eval_asset
    configs = dg.StaticPartitionsDefinition(names)
    watching = [*sensors.change_sensors(names), sensors.review_complete]
    lifecycle = dg.Definitions(
        assets=[
            golden_assets.corpus_snapshot,
            golden_assets.candidates,
            golden_assets.review_sample,
            golden_assets.golden_version,
            evaluation(configs),
            release_assets.baseline_asset(configs),
            release_assets.verdict_asset(configs),
            release_assets.deployment_asset(configs),
        ],
        asset_checks=[golden_assets.corpus_expectations, golden_assets.golden_expectations],
        jobs=jobs.ALL,
        sensors=[*watching, mistake_sensor({sensor.name for sensor in watching})],
        resources={
            "rag_eval": project_resource(project.root),
            STORAGE: ParquetIOManager(workspace.path(execution.storage)),
        },
        executor=executor_for(execution),
    )
    return dg.Definitions.merge(lifecycle, production_definitions(workspace))
