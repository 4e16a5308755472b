"""The assets that decide what ships, with a partition for each config."""

from collections.abc import Iterator

import dagster as dg

from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.figures import when
from rag_eval_pipeline.engine import Engine
from rag_eval_pipeline.gates.coverage import incomplete
from rag_eval_pipeline.orchestration import jobs, keys
from rag_eval_pipeline.orchestration.backfills import skip
from rag_eval_pipeline.orchestration.checks import gate_results, gate_specs
from rag_eval_pipeline.orchestration.eval_assets import describe_run
from rag_eval_pipeline.orchestration.resources import with_engine
from rag_eval_pipeline.release.deployment import deploy
from rag_eval_pipeline.release.gating import judge_latest_run
from rag_eval_pipeline.release.promotion import promote
from rag_eval_pipeline.report.table import escape
from rag_eval_pipeline.report.verdicts import checks_table, notable, remarks
from rag_eval_pipeline.store.baselines import baseline_path

_GROUP = "release"
_REASON = "set `ops.baseline.config.reason` in the run's Config"

Result = dg.MaterializeResult[None]


class PromotionConfig(dg.Config):
    """For the `promote` job. `reason` accepts a drop; `golden` moves the pin."""

    promote: bool = False
    reason: str | None = None
    golden: str | None = None


def baseline_asset(configs: dg.StaticPartitionsDefinition) -> dg.AssetsDefinition:
    # Not below `eval_results`: it is read from a file, and a promotion evaluates if it has to.
    @dg.asset(key=keys.BASELINE, partitions_def=configs, group_name=_GROUP)
    @with_engine
    def baseline(
        context: dg.AssetExecutionContext, config: PromotionConfig, engine: Engine
    ) -> Result:
        """The promoted run that a config is held against. One row is a case's reply and scores.

        Materializing it only reads the file. The `promote` job moves it.
        """
        name = context.partition_key
        # By the job's name too, since a config from the launchpad replaces the job's own.
        if config.promote or context.job_name == jobs.promote.name:
            promote(engine, name, reason=config.reason, golden=config.golden, give_reason=_REASON)
            engine = engine.reopened()
        elif config.reason or config.golden:
            raise UserError(
                "Nothing was promoted: `reason` and `golden` are for the `promote` job."
            )
        owner = engine.compared_to(name)
        if (found := engine.baseline(owner)) is None:
            status = f"None yet. Launch the `promote` job for '{owner}'."
            return dg.MaterializeResult(
                data_version=dg.DataVersion("none"), metadata={"status": status}
            )
        promotion = found.promotion
        return dg.MaterializeResult(
            data_version=dg.DataVersion(found.hash),
            metadata={
                "of config": owner,
                "promoted": f"by {promotion.by} on {when(promotion.at)}",
                "reason": promotion.reason or "none needed",
                "file": dg.MetadataValue.path(baseline_path(engine.workspace, owner)),
                **describe_run(engine, found.run, engine.golden(name)),
            },
        )

    return baseline


def verdict_asset(configs: dg.StaticPartitionsDefinition) -> dg.AssetsDefinition:
    @dg.asset(
        key=keys.VERDICT,
        partitions_def=configs,
        deps=[keys.EVAL_RESULTS, keys.BASELINE],
        check_specs=gate_specs(configs),
        group_name=_GROUP,
    )
    @with_engine
    def verdict(context: dg.AssetExecutionContext, engine: Engine) -> Iterator[Result]:
        """Pass, blocked or undecided: a config's latest run against its baseline.

        One row is one metric's check. Each of the five gates fails alone.
        """
        name = context.partition_key
        try:
            pinned = engine.reference(name).run.info.golden
        except UserError as error:
            yield dg.MaterializeResult(
                metadata={"verdict": "undecided", "reason": str(error)},
                check_results=list(gate_results([incomplete("baseline", str(error))])),
            )
            return
        found = judge_latest_run(engine, name)
        yield dg.MaterializeResult(
            data_version=dg.DataVersion(f"{found.run_id}-{found.verdict}"),
            check_results=list(gate_results(found.checks, found.causes)),
            metadata={
                "verdict": found.verdict,
                "reason": found.reason,
                "golden": pinned.label,
                "checks": dg.MetadataValue.md(checks_table(notable(found.checks)).markdown()),
                "remarks": dg.MetadataValue.md("\n".join(f"- {escape(r)}" for r in remarks(found))),
                "scores": dg.MetadataValue.asset(keys.EVAL_RESULTS),
            },
        )

    return verdict


def deployment_asset(configs: dg.StaticPartitionsDefinition) -> dg.AssetsDefinition:
    @dg.asset(
        key=keys.DEPLOYMENT,
        partitions_def=configs,
        deps=[keys.VERDICT],
        group_name=_GROUP,
        output_required=False,
    )
    @with_engine
    def deployment(context: dg.AssetExecutionContext, engine: Engine) -> Iterator[Result]:
        """The release of a config. One row is a deploy.

        It reads the stored verdict itself, so materializing it alone gets around nothing.
        """
        name = context.partition_key
        if name not in engine.settings.deploy.configs:
            skip(context, engine, f"Skipped: '{name}' is not in `deploy.configs`.")
            return
        release, shipped = deploy(engine, name, unless_live=True)
        yield dg.MaterializeResult(
            data_version=dg.DataVersion(f"{release.fingerprint}-{release.snapshot}"),
            metadata={
                "this run": "deployed" if shipped else "nothing: the release is already current",
                "released": f"by {release.by} on {when(release.deployed_at)}",
                "golden": engine.reference(name).run.info.golden.label,
                "corpus": release.snapshot,
                "verdict": dg.MetadataValue.asset(keys.VERDICT),
            },
        )

    return deployment
