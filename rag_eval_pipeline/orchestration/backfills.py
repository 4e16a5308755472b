"""Keeping a backfill, such as "Materialize all", green when a step rightly produces nothing."""

import dagster as dg
from dagster._core.definitions.assets.graph.asset_graph_subset import AssetGraphSubset

from rag_eval_pipeline.engine import Engine


def skip(context: dg.AssetExecutionContext, engine: Engine, why: str) -> None:
    """Say why, and take this step and all below it out of the run's backfill, if it has one.

    A backfill fails whatever it did not materialize, and to materialize an asset in name only
    would show a release or a verdict that does not exist. Dagster has no public way to do this.
    """
    context.log.info(why)
    instance, name = context.instance, context.run.tags.get("dagster/backfill", "")
    with engine.workspace.records_lock:  # other configs' runs do the same
        if not (backfill := instance.get_backfill(name)) or not backfill.is_asset_backfill:
            return
        graph = context.repository_def.asset_graph
        below = dg.AssetSelection.assets(context.asset_key).downstream().resolve(graph)
        data = backfill.get_asset_backfill_data(graph)
        others = set[str]()
        if configs := context.assets_def.partitions_def:
            others = {*configs.get_partition_keys()} - {context.partition_key}
        wanted = data.target_subset.filter_asset_keys(below).iterate_asset_partitions()
        skipped = AssetGraphSubset.from_asset_partition_set(
            {part for part in wanted if part.partition_key not in others}, graph
        )
        data = data._replace(
            target_subset=data.target_subset - skipped,
            requested_subset=data.requested_subset - skipped,
        )
        instance.update_backfill(backfill.with_asset_backfill_data(data, instance, graph))
