import os
from pathlib import Path

import pytest
from hypothesis import settings

from rag_eval_pipeline_tests.support.shop import Shop

REPOSITORY = Path(__file__).parents[1]

os.environ.update(
    DAGSTER_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1", RAGAS_DO_NOT_TRACK="true"
)
# So that child processes find the stand-ins.
os.environ["PYTHONPATH"] = str(REPOSITORY)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path / "shop")


@pytest.fixture(scope="session")
def public_data():
    """The public data sets that docs/benchmarks.md lists, where they have been fetched."""
    folder = Path(os.environ.get("RAG_EVAL_DATA", REPOSITORY.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("set RAG_EVAL_DATA to the folder of public data sets")
    return folder
