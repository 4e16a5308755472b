import json
import random
import shutil
import signal
import subprocess
import sys
import threading

import pytest

from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.store.runs import load_run, run_info
from testbed.model_server import ModelServer, flaky
from testbed.service import Raw, answers_well
from testbed.shop import Shop, case, good_reply, missed_reply, page
from testbed.word_model import word_model


def start(shop, *arguments):
    command = [sys.executable, "-m", "rag_eval_pipeline", *arguments, "--project", shop.root]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def mixed_reply(call):
    n = call.item
    return [good_reply(n), missed_reply(n), {**good_reply(n), "answer": "It is free."}][n % 3]


def scores_of(shop, run_id):
    store = shop.engine().store
    run = load_run(store, run_info(store, run_id))
    return [(result.case_id, result.scores) for result in run.results]


def test_200_cases_on_failing_servers_killed_and_resumed_score_as_if_undisturbed(tmp_path, service):
    """One kill lands among the questions and one among the judge's calls."""
    shop, chance, served = Shop(tmp_path / "shop", size=200), random.Random(0), []

    def killing_at(count, respond):
        def counted(request):
            served.append(request)
            if len(served) == count:
                process.kill()
            return respond(request)

        return counted

    answer = killing_at(100, mixed_reply)
    faults = [Raw(500), Raw(503), Raw(429), Raw(0)]
    service.respond = lambda call: chance.choice(faults) if chance.random() < 0.2 else answer(call)
    with ModelServer(flaky(killing_at(400, word_model), 0.2)) as model:
        judge = model.settings(kind="compact", concurrency=32)
        shop.configure(configs={"app": service.config(concurrency=16, retries=10)}, judge=judge)
        shop.frozen()
        for _ in range(2):
            process = start(shop, "eval", "app", "--resume")
            process.communicate()
            assert process.returncode == -signal.SIGKILL
        resumed = shop.project.eval("app", resume=True)
        disturbed_calls = len(served)

        service.respond, model.respond = mixed_reply, word_model
        service.take(), model.take()
        shutil.rmtree(shop.root / ".rag-eval/cache")
        undisturbed = shop.project.eval("app")
        needed_calls = len(service.take()) + len(model.take())
    assert scores_of(shop, resumed.run_id) == scores_of(shop, undisturbed.run_id)
    assert not resumed.errors
    assert 0 < resumed.metrics["faithfulness"].value < 1
    assert resumed.retried
    # Twice what can be in flight: a reply that has arrived may not have been written yet.
    assert needed_calls <= disturbed_calls <= needed_calls + 2 * (16 + 32)


def test_ctrl_c_does_not_wait_for_a_slow_question(shop, service):
    released = threading.Event()

    def respond(call):
        if call.item == 10:
            process.send_signal(signal.SIGINT)
            released.wait()
        return good_reply(call.item)

    service.respond = respond
    shop.configure(configs={"app": service.config(concurrency=1, timeout_seconds=600)}).frozen()
    # A suite that is run in the background ignores Ctrl-C, and the child would inherit that.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = start(shop, "eval", "app")
    signal.signal(signal.SIGINT, before)
    try:
        _, said = process.communicate(timeout=180)
    finally:
        released.set()
    assert process.returncode not in (0, 1, 3)
    assert "Traceback" not in said
    service.respond = answers_well
    assert len(asked_again(shop, service)) in (30, 31)


@pytest.fixture
def interrupted(shop, service):
    """A run of 40 cases that stopped after 25 replies and one failure."""
    stops = {3: Raw(400), 26: Raw(401)}
    service.respond = lambda call: stops.get(call.item) or good_reply(call.item)
    (shop.root / "prompt.txt").write_text("Be brief.")
    shop.configure(configs={"app": service.config(concurrency=1, watch=["prompt.txt"])}).frozen()
    with pytest.raises(UserError, match="401"):
        shop.project.eval("app")
    service.respond = answers_well
    return shop


def asked_again(shop, service, resume=True):
    service.take()
    assert shop.project.eval("app", resume=resume).metrics["recall@5"].value == 1
    return [call.item for call in service.take()]


def test_only_cases_without_a_whole_reply_are_asked_again(interrupted, service):
    (journal,) = (interrupted.root / ".rag-eval/unfinished/app").iterdir()
    journal.write_bytes(journal.read_bytes()[:-20])
    assert asked_again(interrupted, service) == [3, *range(25, 40)]
    assert len(asked_again(interrupted, service)) == 40


def test_replies_are_reused_only_when_asked(interrupted, service):
    assert len(asked_again(interrupted, service, resume=False)) == 40
    assert not list((interrupted.root / ".rag-eval/unfinished/app").iterdir())


CHANGES = {
    "config or its files changed": lambda shop: (shop.root / "prompt.txt").write_text("Be long."),
    "corpus changed": lambda shop: (shop.root / "docs/new.md").write_text(page(99)),
    "golden version changed": lambda shop: shop.frozen([{**case(0), "reference": "100 euros."}]),
    "max_age": lambda shop: shop.configure(deploy={"max_age": "0s"}),
}


@pytest.mark.parametrize("why", CHANGES)
def test_no_run_is_resumed_across_a_change(interrupted, service, caplog, why):
    CHANGES[why](interrupted)
    assert len(asked_again(interrupted, service)) == 40
    assert why in caplog.text


def test_a_gate_that_met_its_cap_is_resumed(shop, service):
    service.respond = lambda call: {**good_reply(call.item), "cost_usd": 0.1}
    shop.configure(configs={"app": service.config(concurrency=1)}).promoted()
    stopped = shop.cli("gate", "app", "--max-cost", "1.05")
    assert (stopped.exit_code, "add --resume" in stopped.output) == (2, True)
    result = shop.cli("gate", "app", "--resume", "--json")
    assert json.loads(result.stdout)["verdict"] == "pass"
    assert [call.item for call in service.calls[-29:]] == list(range(11, 40))
