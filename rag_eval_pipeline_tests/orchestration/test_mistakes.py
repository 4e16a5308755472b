"""A mistake in the settings stops only what it must, and is announced."""

import time

import dagster as dg
import pytest
from dagster._core.definitions.run_request import InstigatorType
from dagster._core.remote_origin import (
    RegisteredCodeLocationOrigin,
    RemoteInstigatorOrigin,
    RemoteRepositoryOrigin,
)
from dagster._core.scheduler.instigation import (
    InstigatorState,
    InstigatorStatus,
    TickData,
    TickStatus,
)
from dagster._utils.error import serializable_error_info_from_exc_info

from rag_eval_pipeline.orchestration import build_definitions
from rag_eval_pipeline_tests.support.traffic import trace
from testbed.shop import write_jsonl

OWN_KIND = "from rag_eval_pipeline import SystemAdapter\nclass Kind(SystemAdapter): ..."


@pytest.fixture(scope="module")
def _on_disk():
    """Only such an instance keeps sensors' ticks."""
    with dg.instance_for_test({"telemetry": {"enabled": False}}) as instance:
        yield instance


@pytest.fixture
def instance(_on_disk):
    _on_disk.schedule_storage.wipe()
    return _on_disk


@pytest.fixture
def edit(shop, webhook):
    """Change the text of settings that Dagster has seen in good order."""
    shop.configure(
        configs={**shop.settings["configs"], "other": {"kind": "builtin"}},
        settle_seconds=0,
        production={"files": ["*.log"], "alerts": {"webhook_env": "ALERT_HOOK", "silence": None}},
        gates={"recall@5": {"tolerance": 0.02}},
    )
    build_definitions(shop.project)
    file = shop.root / "rag-eval.yaml"
    return lambda old, new: file.write_text(file.read_text().replace(old, new))


def test_one_configs_mistake_holds_that_config_alone_until_it_is_fixed(
    shop, promoted, edit, tick, materialize, webhook
):
    def launched():
        sensors = ("corpus_changed", "config_changed", "notify_on_mistake")
        return [request.partition_key for name in sensors for request in tick(name)]

    assert launched() == []
    edit("builtin", "builtin\n    topk: 9")
    (shop.root / "docs/new.md").write_text("# New\n\nA new page.")
    assert [launched(), launched()] == [["app"], []]
    assert materialize("eval_results", "verdict", "deployment").success
    failure = materialize("eval_results", partition="other").failure_data_for_node("eval_results")
    assert "Did you mean 'top_k'?" in failure.error.message
    [text] = webhook.texts
    assert "(configs.other.topk): unknown key" in text
    assert text.endswith("these configs are not gated: other.")
    edit("topk", "top_k")
    assert [launched(), launched()] == [["other"], []]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("gates:", "gates: ["),
        ("gates:\n  recall@5:\n    tolerance: 0.02\n", "  gates: {recall@5: {tolerance: 0.02}}\n"),
    ],
)
def test_a_wider_mistake_holds_every_gate_but_not_the_watch(
    shop, edit, tick, materialize, webhook, old, new
):
    edit(old, new)
    assert not materialize("corpus_snapshot").success
    assert tick("review_complete") + tick("notify_on_mistake") == []
    write_jsonl(shop.root / "app.log", [trace(n, faithful=False) for n in range(25)])
    assert materialize(job="watch_production", partition=None).success
    assert [text.split()[0] for text in webhook.texts] == ["[settings]", "[P0]"]
    assert webhook.texts[0].endswith("not gated: app, other.")


def test_a_mistake_in_a_kind_of_ones_own(shop, edit, tick, webhook):
    (module := shop.root / "fragile_kind.py").write_text(OWN_KIND)
    edit("builtin", "fragile_kind:Kind")
    tick("notify_on_mistake")
    module.write_text(f"{OWN_KIND} (")
    tick("notify_on_mistake")
    [text] = webhook.texts
    assert "SyntaxError" in text
    assert text.endswith("not gated: other.")


def test_a_sensor_that_keeps_failing_is_posted_once(shop, edit, tick, webhook, instance):
    (shop.root / "docs").rename(shop.root / "moved")
    with pytest.raises(dg.Failure) as failure:
        tick("corpus_changed")
    error = serializable_error_info_from_exc_info((failure.type, failure.value, failure.tb))
    name, kind = "corpus_changed", InstigatorType.SENSOR
    repository = RemoteRepositoryOrigin(RegisteredCodeLocationOrigin("here"), "ours")
    state = InstigatorState(
        RemoteInstigatorOrigin(repository, name), kind, InstigatorStatus.RUNNING
    )
    instance.add_instigator_state(state)
    posts = []
    for _ in range(4):
        data = TickData(
            *(state.instigator_origin_id, name, kind, TickStatus.FAILURE, time.time()),
            error=error._replace(cause=error),  # as the daemon wraps it
            selector_id=state.selector_id,
            end_timestamp=time.time(),
        )
        instance.create_tick(data)
        tick("notify_on_mistake")
        posts.append(len(webhook.texts))
    assert posts == [0, 0, 1, 1]
    assert webhook.texts[0].endswith(f"UTC: {failure.value.description}")
