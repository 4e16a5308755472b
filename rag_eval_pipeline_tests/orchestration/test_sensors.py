import time
from types import SimpleNamespace

import pytest

from rag_eval_pipeline.orchestration import GOLDEN_VERSION, build_definitions, sensors
from testbed.model_server import ModelServer
from testbed.service import Service
from testbed.shop import case, good_reply, missed_reply, page


@pytest.fixture(autouse=True)
def _two_configs(shop, promoted):
    both = {**shop.settings["configs"], "other": {"kind": "builtin"}}
    shop.configure(configs=both, settle_seconds=0)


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


@pytest.mark.parametrize("order", [1, -1])
def test_a_page_and_a_config_that_change_together_start_one_run(shop, tick, order):
    names = ["corpus_changed", "config_changed"][::order]
    assert [tick(name) for name in names] == [[], []]
    (shop.reply(missed_reply, 1).root / "docs/item0.md").write_text("Pulled from git.")
    assert sorted(r.partition_key for name in names for r in tick(name)) == ["app", "other"]
    shop.reply()
    assert [r.partition_key for name in names for r in tick(name)] == ["app"]


def test_an_added_config_is_evaluated_once_it_has_a_partition(shop, tick):
    loaded = build_definitions(shop.project)
    assert tick("config_changed") == []
    shop.configure(configs={**shop.settings["configs"], "new": {"kind": "builtin"}})
    assert tick("config_changed", loaded) == []
    assert [request.partition_key for request in tick("config_changed")] == ["new"]
    assert tick("config_changed") == []


def test_a_complete_review_is_frozen(shop, tick, materialize, instance):
    shop.add_cases([{**case(0), "id": "new"}])
    assert tick("review_complete") == []
    known = instance.get_latest_materialization_event(GOLDEN_VERSION).asset_materialization
    assert known.metadata["version"].value == "v1"  # which the command line froze
    (shop.root / "review.csv").write_text("id,decision\nnew,valid\n")
    shop.project.import_review(shop.root / "review.csv", reviewer="a test")
    assert len(tick("review_complete")) == 1
    assert materialize(job="freeze", partition=None).success
    assert shop.project.status().golden.name == "v2"


@pytest.fixture
def stale_service(shop, tick):
    """The config `live` has just been evaluated on an index that lacks today's edit."""
    with Service() as service:
        shop.configure(configs={"live": service.config()}, deploy={})
        (shop.root / "docs/item0.md").write_text(page(0).replace("by hand", "by a robot"))
        assert shop.project.eval("live").stale
        yield service


def minutes_of_tries(tick, monkeypatch, minutes, after_each=lambda: None):
    start, tries = time.time(), []
    for minute in minutes:
        monkeypatch.setattr(sensors, "time", SimpleNamespace(time=lambda m=minute: start + 60 * m))
        if tick("index_stale"):
            tries.append(minute)
            after_each()
    return tries


def test_a_stale_index_is_tried_again_for_a_bounded_time(shop, tick, stale_service, monkeypatch):
    minutes = [0, 1, 2, 4, 8, 16, 28, 29, 31, 600]
    tries = minutes_of_tries(tick, monkeypatch, minutes, lambda: shop.project.eval("live"))
    assert tries == [1, 4, 8, 16, 28]


def test_the_tries_end_once_it_has_reindexed(shop, tick, stale_service, monkeypatch, materialize):
    def launch():
        assert materialize("eval_results", partition="live").success

    stale_service.respond = lambda call: good_reply(call.item or 1)
    assert minutes_of_tries(tick, monkeypatch, [0, 1, 4], launch) == [1]


def test_a_sensors_run_stops_at_its_spending_cap(shop, tick, instance):
    tick("config_changed")
    with ModelServer() as model:
        judge = model.settings(kind="compact", price={"input": 1000, "output": 0})
        shop.configure(judge=judge, sensors={"max_cost": 5}).reply(missed_reply, 1)
        (request,) = tick("config_changed")
        job = build_definitions(shop.project).resolve_job_def(request.job_name)
        result = job.execute_in_process(instance=instance, tags=request.tags, raise_on_error=False)
        spent = sum(len(request.text) // 4 for request in model.requests) / 1000
    (failure,) = result.get_step_failure_events()
    assert "cap of $5" in failure.step_failure_data.user_failure_data.description
    assert 0 < spent <= 5
