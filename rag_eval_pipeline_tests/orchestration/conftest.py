import shutil

import dagster as dg
import pytest

from rag_eval_pipeline.orchestration import build_definitions
from rag_eval_pipeline_tests.production.conftest import (  # noqa: F401
    collector,
    langfuse,
    langfuse_server,
    webhook,
)
from testbed.shop import Shop


@pytest.fixture(scope="session")
def _promoted_once(tmp_path_factory):
    return Shop(tmp_path_factory.mktemp("promoted") / "shop").promoted().root


@pytest.fixture
def promoted(shop, _promoted_once):
    """As `shop.promoted()`, which takes longer than most of these tests."""
    for name in ("golden", "baselines", ".rag-eval"):
        shutil.copytree(_promoted_once / name, shop.root / name, dirs_exist_ok=True)
    return shop


@pytest.fixture(scope="session")
def _one_instance():
    with dg.DagsterInstance.ephemeral() as instance:
        yield instance


@pytest.fixture
def instance(_one_instance):
    _one_instance.wipe()
    return _one_instance


@pytest.fixture
def materialize(shop, instance):
    """Materialize some assets, or with no names all of them, as the UI would."""

    def run(*names, partition="app", job=None, tags=None, **config):
        """`config` is typed into the launchpad, for the op of that name."""
        definitions = build_definitions(shop.project)
        chosen = definitions.resolve_job_def(job or "__ASSET_JOB")
        ops = {name: {"config": values} for name, values in config.items()}
        return chosen.execute_in_process(
            {"ops": ops} if ops else None,
            instance=instance,
            partition_key=partition,
            asset_selection=[dg.AssetKey(name) for name in names] or None,
            tags=tags,
            raise_on_error=False,
        )

    return run


@pytest.fixture
def tick(shop, instance):
    """One tick of a sensor, which keeps its cursor for the next. It gives the runs asked for."""
    cursors = {}

    def run(name, definitions=None):
        definitions = definitions or build_definitions(shop.project)
        context = dg.build_sensor_context(
            instance, cursors.get(name), resources=definitions.resources, definitions=definitions
        )
        result = definitions.resolve_sensor_def(name).evaluate_tick(context)
        cursors[name] = result.cursor
        return result.run_requests

    return run
