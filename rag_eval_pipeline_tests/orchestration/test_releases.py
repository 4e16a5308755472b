"""Dagster judges and deploys by the same rules as the command line."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import dagster as dg
import pytest

from rag_eval_pipeline.orchestration import DEPLOYMENT, build_definitions
from testbed.model_server import ModelServer
from testbed.service import Service
from testbed.shop import case, missed_reply

SHIP = """
import os, sys, time
log = open("shipped", "a", buffering=1)
print(os.environ["RAG_EVAL_CONFIG"], file=log)
time.sleep(float(sys.argv[1]))
sys.exit("The registry refused the image." if os.path.exists("broken") else 0)
"""


def shipping(shop, seconds=0):
    app = shop.settings["configs"]["app"]
    command = [sys.executable, "-c", SHIP, seconds]
    configs = {"app": app, "other": {**app, "compare_to": "app"}}
    return shop.configure(configs=configs, deploy={"configs": list(configs), "command": command})


def shipped(shop):
    return (shop.root / "shipped").read_text().split()


@pytest.mark.parametrize(
    "change",
    [
        lambda shop: shop.reply(missed_reply, 10),
        lambda shop: (shop.root / "docs/item0.md").unlink(),
        lambda shop: shop.configure(deploy={"max_age": "0s"}),
    ],
)
def test_a_verdict_alone_is_refused_on_an_outdated_run(shop, promoted, materialize, change):
    assert shop.project.gate("app").passed
    change(shop)
    result = materialize("verdict")
    assert (result.success, result.get_asset_check_evaluations()) == (False, [])
    assert "outdated" in result.failure_data_for_node("verdict").error.message


def test_a_verdict_asks_neither_the_system_nor_the_judge(shop, materialize):
    with Service() as service, ModelServer() as model:
        shop.configure(configs={"app": service.config()})
        shop.promoted([{**case(n), "must_pass": n == 0} for n in range(4)])
        shop.configure(judge=model.settings(kind="compact"))
        service.respond = lambda call: missed_reply(call.item)
        assert materialize("eval_results").success
        service.take(), model.take()
        result = materialize("verdict")
        assert (service.take(), model.take()) == ([], [])
    said = " ".join(check.description for check in result.get_asset_check_evaluations())
    assert "failed, and again on a repeat: c0" in said


def test_two_clicks_deploy_once(shop, promoted):
    assert shipping(shop, seconds=1).project.gate("app").passed
    job = build_definitions(shop.project).resolve_job_def("release")
    job, both = job.get_subset(asset_selection={DEPLOYMENT}), threading.Barrier(2)

    def click(instance):
        with instance:
            both.wait()
            return job.execute_in_process(partition_key="app", instance=instance).success

    with ThreadPoolExecutor() as threads:
        ends = list(threads.map(click, [dg.DagsterInstance.ephemeral() for _ in range(2)]))
    assert (ends, shipped(shop)) == ([True, True], ["app"])


def test_a_config_is_deployed_again_after_another_and_after_a_broken_deploy(
    shop, promoted, materialize
):
    def deploy(name):
        return materialize("deployment", partition=name)

    shipping(shop)
    assert all(shop.project.gate(name).passed for name in ("app", "other"))
    assert all(deploy(name).success for name in ("app", "other", "app", "app"))
    assert shipped(shop) == ["app", "other", "app"]
    (shop.root / "broken").touch()
    said = deploy("other").failure_data_for_node("deployment").user_failure_data.description
    assert said.endswith("so no release was recorded.\n\nThe registry refused the image.")
    (shop.root / "broken").unlink()
    assert deploy("app").success
    assert shipped(shop)[3:] == ["other", "app"]
