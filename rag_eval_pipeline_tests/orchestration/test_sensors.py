import dagster as dg
import pytest

from rag_eval_pipeline.orchestration import build_definitions
from rag_eval_pipeline_tests.support.shop import case, missed_reply, page


@pytest.fixture
def tick(shop, instance):
    """One tick of a sensor, which keeps its cursor for the next."""
    cursors = {}
    both = {**shop.settings["configs"], "other": {"kind": "builtin"}}
    shop.configure(configs=both, settle_seconds=0).promoted()

    def run(name):
        definitions = build_definitions(shop.project)
        context = dg.build_sensor_context(
            instance, cursors.get(name), resources=definitions.resources, definitions=definitions
        )
        result = definitions.resolve_sensor_def(name).evaluate_tick(context)
        cursors[name] = result.cursor
        return result.run_requests

    return run


def test_a_corpus_that_goes_a_b_a_is_evaluated_each_time(shop, tick):
    assert tick("corpus_changed") == []
    keys = []
    for text in ("B", page(0), "B"):
        (shop.root / "docs/item0.md").write_text(text)
        requests = tick("corpus_changed")
        assert [(r.job_name, r.partition_key) for r in requests] == [
            ("evaluate", "app"),
            ("evaluate", "other"),
        ]
        keys += [request.run_key for request in requests]
    assert len(set(keys)) == 6


def test_a_touch_is_no_change(shop, tick):
    tick("corpus_changed")
    (shop.root / "docs/item0.md").write_text(page(0))
    assert tick("corpus_changed") == []


def test_a_change_must_settle(shop, tick):
    (shop.configure(settle_seconds=3600).root / "docs/item0.md").write_text("Half written")
    assert tick("corpus_changed") == []
    shop.configure(settle_seconds=0)
    assert len(tick("corpus_changed")) == 2


def test_a_watched_file_reruns_its_config_alone(shop, tick):
    assert tick("config_changed") == []
    shop.reply(missed_reply, 1).configure(deploy={"configs": ["app"], "auto": True})
    assert [(r.job_name, r.partition_key) for r in tick("config_changed")] == [("release", "app")]
    assert tick("config_changed") == []


def test_a_complete_review_is_frozen(shop, tick, materialize):
    shop.add_cases([{**case(0), "id": "new"}])
    assert tick("review_complete") == []
    (shop.root / "review.csv").write_text("id,decision\nnew,valid\n")
    shop.project.import_review(shop.root / "review.csv", reviewer="a test")
    assert len(tick("review_complete")) == 1
    assert materialize(job="freeze", partition=None).success
    assert shop.project.status().golden.name == "v2"
