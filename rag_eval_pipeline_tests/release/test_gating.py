import json
import shutil

import pytest

from rag_eval_pipeline.domain.errors import Refused
from testbed.shop import Shop, case, good_reply, missed_reply, outcomes

RETIRED = {"kind": "python", "target": "retired:Judge"}
FLAKY = """
from pathlib import Path
from testbed.shop import good_reply, missed_reply

def answer(question):
    n, failures = int(question.split("item")[1][:-1]), Path("failures")
    if n == 7 and failures.exists() and failures.read_text():
        failures.write_text(failures.read_text()[1:])
        return missed_reply(n)
    return good_reply(n)
"""


def test_recall_falling_while_answers_hold_blocks_on_the_retrieval_gate_alone(tmp_path):
    shop = Shop(tmp_path, size=100).reply(missed_reply, 18).promoted().reply(missed_reply, 30)
    verdict = shop.project.gate("app")
    recall = verdict.checks[0]
    assert (recall.baseline, recall.candidate) == pytest.approx((0.82, 0.70))
    assert {check.gate for check in verdict.checks if check.decision != "pass"} == {
        "retrieval_gate"
    }
    assert verdict.verdict == "blocked"
    with pytest.raises(AssertionError, match=r"recall@5 +0\.820 +0\.700 +-0\.120 .* regression"):
        verdict.raise_for_status()


def test_a_partial_run_says_so_and_authorises_nothing(tmp_path):
    shop = Shop(tmp_path, size=120).configure(
        gates={name: {"tolerance": 0.1} for name in ("recall@5", "correctness", "answer_rate")},
        max_error_rate=0.1,
    )
    shop.promoted().reply(lambda n: {**good_reply(n), "latency_ms": 1}, 120)
    fast = shop.project.gate("app", fast=True)
    assert (fast.verdict, fast.scope, fast.cases_used) == ("pass", "fast", 50)
    fast.raise_for_status()
    shop.reply(lambda n: {**good_reply(n), "answer": "Delivery takes a week."}, 120)
    result = shop.cli("gate", "app", "--only", "retrieval", "--out", tmp_path / "verdict.json")
    assert (result.exit_code, "Answers were not checked" in result.stdout) == (0, True)
    with pytest.raises(Refused, match="not of a full run"):
        shop.project.deploy("app", verdict=tmp_path / "verdict.json")
    with pytest.raises(Refused):
        shop.project.deploy("app")
    with pytest.raises(Refused, match="blocked"):
        shop.project.promote("app")


def test_only_retrieval_needs_no_judge(shop):
    shop.promoted().configure(judge=RETIRED).reply(missed_reply, 10)
    found = outcomes(shop.project.gate("app", only="retrieval"))
    assert (found["recall@5"], "faithfulness" in found) == ("regression", False)


def test_a_must_pass_case_blocks_alone_once_a_repeat_confirms_it(shop):
    (shop.root / "flaky.py").write_text(FLAKY)
    shop.configure(
        configs={"app": {"kind": "python", "target": "flaky:answer"}},
        gates={"recall@5": {"tolerance": 0.1}},
    ).promoted([{**case(n), "must_pass": n == 7} for n in range(40)])
    (shop.root / "failures").write_text("xx")
    twice = shop.project.gate("app", fast=True)
    assert (twice.verdict, outcomes(twice)["recall@5"]) == ("blocked", "unchanged")
    assert "c7 (recall@5)" in twice.reason
    (shop.root / "failures").write_text("x")
    result = shop.cli("gate", "app")
    assert (result.exit_code, "passed on a repeat" in result.stdout) == (0, True)
    assert "stopped 1 of 1 times: blocked" in result.stdout


def test_a_must_pass_case_that_cannot_be_scored_does_not_pass(shop):
    shop.configure(max_error_rate=0.1).promoted(
        [{**case(n), "must_pass": n < 2} for n in range(40)]
    )
    verdict = shop.reply(lambda n: {**good_reply(n), "answer": "JUDGE_FAILS"}, 1).project.gate(
        "app"
    )
    assert (verdict.verdict, outcomes(verdict)["must_pass"]) == ("undecided", "incomplete")


def test_a_verdict_says_what_differs_from_the_baseline(shop):
    shop.promoted()
    (shop.root / "docs/new.md").write_text("A new page.")
    shutil.move(shop.root / "replies.jsonl", shop.root / "other.jsonl")
    shop.configure(configs={"app": {"kind": "recorded", "path": "other.jsonl"}})
    assert shop.project.gate("app").differences == (
        "corpus: 1 added, 0 changed, 0 removed (new.md)",
        'settings: path from "replies.jsonl" to "other.jsonl"',
        "watched files: replies.jsonl, other.jsonl",
    )


def test_a_move_to_new_cases_tells_the_set_from_the_system(shop):
    shop.promoted([case(n) for n in range(20, 40)]).frozen().reply(missed_reply, 21)
    result = shop.cli("promote", "app", "--golden", "v2", "--reason", "harder cases", "--json")
    assert json.loads(result.stdout)["shifts"][0] == {
        "metric": "recall@5",
        "baseline": 1,
        "on_old_cases": pytest.approx(19 / 20),
        "on_new_cases": pytest.approx(19 / 40),
    }


def test_silence_on_a_must_pass_case_is_a_refusal_on_its_repeat_too(shop):
    shop.promoted([{**case(n), "must_pass": n == 0} for n in range(40)])
    verdict = shop.reply(lambda n: {**good_reply(n), "answer": None}, 1).project.gate("app")
    assert (verdict.verdict, outcomes(verdict)["must_pass"]) == ("blocked", "regression")


def test_a_must_pass_case_that_nothing_reads_is_not_said_to_pass(shop):
    shop.configure(gates={"recall@5": {"tolerance": 0.02}})
    shop.promoted([{**case(0), "evidence": [], "must_pass": True}, case(1)])
    assert "No gated metric applies to 1 of the must-pass" in shop.cli("gate", "app").stdout


def test_only_retrieval_scores_both_runs_from_labels(shop):
    harsh = {"kind": "python", "target": "testbed.judges:HarshJudge"}
    shop.configure(judge=harsh).promoted([{**case(0), "evidence": []}, *map(case, range(1, 10))])
    verdict = shop.configure(judge={"kind": "local"}).project.gate("app", only="retrieval")
    recall = next(check for check in verdict.checks if check.metric == "context_recall")
    assert (verdict.verdict, recall.baseline, recall.candidate) == ("pass", 1, 1)
