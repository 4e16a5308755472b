"""Dagster judges and deploys by the same rules as the command line."""

import subprocess
import sys

import pytest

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
CLICK = """
import sys
from rag_eval_pipeline import Project
from rag_eval_pipeline.orchestration import DEPLOYMENT, build_definitions
job = build_definitions(Project(sys.argv[1])).resolve_job_def("release")
print(flush=True), input()
job.execute_in_process(partition_key="app", asset_selection=[DEPLOYMENT])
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
def test_a_verdict_alone_is_refused_on_an_outdated_run(shop, materialize, change):
    shop.promoted()
    assert materialize(job="evaluate").success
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


def test_two_clicks_deploy_once(shop):
    assert shipping(shop, seconds=1).promoted().project.gate("app").passed
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    clicks = [subprocess.Popen([sys.executable, "-c", CLICK, shop.root], **pipes) for _ in range(2)]
    assert all(click.stdout.readline() for click in clicks)
    for click in clicks:
        print(file=click.stdin, flush=True)
    assert ([click.wait() for click in clicks], shipped(shop)) == ([0, 0], ["app"])


def test_a_config_is_deployed_again_after_another_and_after_a_broken_deploy(shop, materialize):
    def deploy(name):
        return materialize("deployment", partition=name)

    shipping(shop).promoted()
    assert all(shop.project.gate(name).passed for name in ("app", "other"))
    assert all(deploy(name).success for name in ("app", "other", "app", "app"))
    assert shipped(shop) == ["app", "other", "app"]
    (shop.root / "broken").touch()
    said = deploy("other").failure_data_for_node("deployment").user_failure_data.description
    assert said.endswith("so no release was recorded.\n\nThe registry refused the image.")
    (shop.root / "broken").unlink()
    assert deploy("app").success
    assert shipped(shop)[3:] == ["other", "app"]
