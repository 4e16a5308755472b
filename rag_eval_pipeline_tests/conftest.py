import gc
import os
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from hypothesis import settings

from rag_eval_pipeline.data_checks import corpus as corpus_suite
from rag_eval_pipeline.data_checks import golden as golden_suite
from testbed.shop import Shop

REPOSITORY = Path(__file__).parents[1]

os.environ.update(
    DAGSTER_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1", RAGAS_DO_NOT_TRACK="true"
)
# The workers already fill the cores, and these libraries' idle threads would spin.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
# Each full collection walks all of Dagster, RAGAS and PyTorch.
gc.set_threshold(100_000)
# So that child processes find the stand-ins.
os.environ["PYTHONPATH"] = str(REPOSITORY)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _each_suite_runs_once():
    """Hundreds of tests freeze the same shop, so Great Expectations sees each table only once."""
    real, results = corpus_suite.run_suite, {}

    def remembered(table, suite):
        if (key := repr((table, suite))) not in results:
            results[key] = real(table, suite)
        return list(results[key])

    with pytest.MonkeyPatch.context() as patch:
        for module in (corpus_suite, golden_suite):
            patch.setattr(module, "run_suite", remembered)
        yield


@pytest.fixture
def unchecked_freezes(monkeypatch):
    """For tests that freeze many different sets, and are not about the data checks."""
    for module in (corpus_suite, golden_suite):
        monkeypatch.setattr(module, "run_suite", lambda table, suite: [])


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


@pytest.fixture
def browser_page():
    """A page in headless Chromium. Requests that would leave loopback go to `page.outside`."""
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("install Chromium to run the browser tests")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=quiet)
        page = browser.new_page(viewport={"width": 1400, "height": 900})
        page.outside = []

        def stop(route):
            page.outside.append(route.request.url)
            route.abort()

        page.route(lambda url: urlsplit(url).hostname not in (None, "127.0.0.1"), stop)
        yield page
        browser.close()
