"""`eval_results` as a graph: one step plans, many evaluate a shard each, and one commits."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import dagster as dg

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.corpus.snapshots import with_cache
from rag_eval_pipeline.domain.spending import Meter
from rag_eval_pipeline.engine import Engine
from rag_eval_pipeline.evaluation.evaluator import Evaluator
from rag_eval_pipeline.evaluation.shards import Shard, commit_shards, evaluate_shard, plan_shards
from rag_eval_pipeline.orchestration import keys
from rag_eval_pipeline.orchestration.eval_assets import DESCRIPTION, describe_run
from rag_eval_pipeline.orchestration.parquet import ParquetIOManager
from rag_eval_pipeline.orchestration.resources import with_engine
from rag_eval_pipeline.release.gating import score_baseline

STORAGE = "shard_storage"
SHARD_QUEUE = "shards"

_AFTER = (keys.CORPUS_SNAPSHOT, keys.GOLDEN_VERSION)


def sharded_eval_asset(configs: dg.StaticPartitionsDefinition) -> dg.AssetsDefinition:
    @dg.graph_asset(
        key=keys.EVAL_RESULTS,
        description=DESCRIPTION,
        partitions_def=configs,
        ins={key.path[-1]: dg.AssetIn(key, dagster_type=dg.Nothing) for key in _AFTER},
        group_name="release",
        kinds={"duckdb", "parquet"},
    )
    def eval_results(corpus_snapshot: Any, golden_version: Any) -> Any:
        corpus, shards = plan(corpus_snapshot=corpus_snapshot, golden_version=golden_version)
        return commit(corpus, shards.map(lambda shard: evaluate(corpus, shard)).collect())

    return eval_results


@dg.op(
    ins={key.path[-1]: dg.In(dg.Nothing) for key in _AFTER},
    out={
        "corpus": dg.Out(Corpus, io_manager_key=STORAGE),
        "shards": dg.DynamicOut(Shard, io_manager_key=STORAGE),
    },
)
@with_engine
def plan(context: dg.OpExecutionContext, engine: Engine) -> Iterator[Any]:
    """Runs `prepare`, and hands the workers the snapshot, since they cannot open the store."""
    count = engine.settings.execution.shards
    shards = plan_shards(engine.evaluator(context.partition_key), count)
    yield dg.Output(engine.corpus, "corpus")
    for shard in shards:
        yield dg.DynamicOutput(shard, str(shard.number), "shards")


@dg.op(out=dg.Out(Shard, io_manager_key=STORAGE), tags={"dagster-celery/queue": SHARD_QUEUE})
@with_engine
def evaluate(engine: Engine, corpus: Corpus, shard: Shard) -> Shard:
    """Asks and scores one shard's cases."""
    cap = engine.workspace.meter.max_cost
    engine = engine.reopened(Meter(None if cap is None else cap / shard.of))
    return evaluate_shard(_evaluator(engine, corpus, shard), shard)


@dg.op(out=dg.Out(dg.Nothing))
@with_engine
def commit(
    context: dg.OpExecutionContext,
    engine: Engine,
    shard_storage: dg.ResourceParam[ParquetIOManager],
    corpus: Corpus,
    shards: list[Shard],
) -> dg.Output[None]:
    """Stores all the shards' results in one transaction."""
    evaluator = _evaluator(engine, corpus, shards[0])
    run = commit_shards(evaluator, shards)
    score_baseline(engine, run.info.config)
    shard_storage.clear(context.run_id)
    metadata = describe_run(engine, run, evaluator.golden) | {"shards": len(shards)}
    return dg.Output(None, data_version=dg.DataVersion(run.info.id), metadata=metadata)


def _evaluator(engine: Engine, corpus: Corpus, shard: Shard) -> Evaluator:
    # As it was planned, and a worker cannot open the store.
    engine.corpus = with_cache(corpus, engine.workspace)
    return replace(
        engine.evaluator(shard.info.config, engine.pinned(shard.info.golden)), prepared=True
    )
