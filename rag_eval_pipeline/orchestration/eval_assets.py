"""The asset that evaluates a config."""

from typing import Any

import dagster as dg

from rag_eval_pipeline.calibration.correction import judge_notes
from rag_eval_pipeline.domain.cases import GoldenSet
from rag_eval_pipeline.domain.runs import Run
from rag_eval_pipeline.engine import Engine
from rag_eval_pipeline.evaluation.overview import overview_of
from rag_eval_pipeline.orchestration import keys
from rag_eval_pipeline.orchestration.resources import with_engine
from rag_eval_pipeline.release.gating import score_baseline
from rag_eval_pipeline.report.runs import scores_table, types_table, worst_cases_table

DESCRIPTION = """A config's replies, on the golden version that its baseline pins.

One row is one metric on one case, whether or not the system replied."""


def eval_asset(configs: dg.StaticPartitionsDefinition) -> dg.AssetsDefinition:
    @dg.asset(
        key=keys.EVAL_RESULTS,
        description=DESCRIPTION,
        partitions_def=configs,
        deps=[keys.CORPUS_SNAPSHOT, keys.GOLDEN_VERSION],
        group_name="release",
        kinds={"duckdb"},
    )
    @with_engine
    def eval_results(
        context: dg.AssetExecutionContext, engine: Engine
    ) -> dg.MaterializeResult[None]:
        evaluator = engine.evaluator(context.partition_key)
        run = evaluator.run()
        score_baseline(engine, run.info.config)
        return dg.MaterializeResult(
            data_version=dg.DataVersion(run.info.id),
            metadata=describe_run(engine, run, evaluator.golden),
        )

    return eval_results


def describe_run(engine: Engine, run: Run, golden: GoldenSet) -> dict[str, dg.MetadataValue[Any]]:
    metrics = [metric for metric in engine.policy.metrics if metric.name in run.info.metrics]
    overview, value = overview_of(run, metrics), dg.MetadataValue
    notes = judge_notes(engine.workspace, run)
    return {
        "run": value.text(run.info.id),
        "golden": value.text(run.info.golden.label),
        "scores": value.md(scores_table(overview).markdown()),
        "scores by type": value.md(types_table(overview).markdown()),
        "worst cases": value.md(worst_cases_table(run, golden, metrics).markdown()),
        **({"warnings": value.text("\n".join(overview.warnings))} if overview.warnings else {}),
        **({"judge": value.text("\n".join(notes))} if notes else {}),
        "store": value.path(engine.store.path),
        # As numbers too, which Dagster plots over time.
        **{
            name: value.float(s.value)
            for name, s in overview.metrics.items()
            if s.value is not None
        },
    }
