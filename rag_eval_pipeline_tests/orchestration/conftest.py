import dagster as dg
import pytest

from rag_eval_pipeline.orchestration import build_definitions


@pytest.fixture
def instance():
    with dg.DagsterInstance.ephemeral() as instance:
        yield instance


@pytest.fixture
def materialize(shop, instance):
    """Materialize some assets, or with no names all of them, as the UI would."""

    def run(*names, partition="app", job=None):
        definitions = build_definitions(shop.project)
        chosen = definitions.resolve_job_def(job or "__ASSET_JOB")
        return chosen.execute_in_process(
            instance=instance,
            partition_key=partition,
            asset_selection=[dg.AssetKey(name) for name in names] or None,
            raise_on_error=False,
        )

    return run
