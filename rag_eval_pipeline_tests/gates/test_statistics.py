"""The rule on bare scores."""

import numpy as np
import pytest

from benchmarks.simulated import Gatekeeper
from rag_eval_pipeline.gates.rule import run_gate

SEVEN = list("abcdefg")


def failing(size, cases):
    """Full marks before; after, these cases fail."""
    before, after = np.ones((2, size))
    after[cases] = 0
    return before, after


def by_slice(gate, scores):
    return {check.slice: check for check in gate.checks(*scores) if check.metric == "recall@5"}


def test_strict_passes_only_once_the_interval_rules_a_drop_out():
    gate = Gatekeeper({"tolerance": 0.02, "strict": True})
    check = gate.checks(*failing(50, []))[0]
    assert check.outcome == "inconclusive"
    assert f"About {check.cases_needed} cases" in check.reason
    assert gate.full(*failing(check.cases_needed + 10, [])) == "pass"
    assert gate.full(*failing(check.cases_needed - 20, [])) == "undecided"


def test_the_cases_that_an_undecided_check_asks_for_settle_it():
    gate = Gatekeeper()
    needed = gate.checks(*failing(40, slice(0, None, 20)))[0].cases_needed
    assert 120 <= needed <= 200
    assert gate.full(*failing(needed, slice(0, None, 20))) == "blocked"


def test_a_detectable_drop_is_found_about_four_times_in_five():
    gate, random = Gatekeeper({"tolerance": 0}), np.random.default_rng(0)
    drop = gate.checks(*failing(200, []))[0].detectable
    found = [gate.full(*failing(200, random.random(200) < drop)) == "blocked" for _ in range(200)]
    assert 0.7 < np.mean(found) < 0.9


def test_repeats_are_averaged_and_are_not_more_cases():
    gate = Gatekeeper()
    before, after = map(gate.run, failing(40, [0, 1]))
    thrice = after.model_copy(update={"results": after.results * 3})
    assert run_gate(gate.policy, before, thrice)[0] == run_gate(gate.policy, before, after)[0]
    mixed = after.model_copy(update={"results": after.results + before.results})
    assert run_gate(gate.policy, before, mixed)[0].delta == pytest.approx(-1 / 40)


def test_the_collapse_of_one_type_blocks_while_the_mean_holds():
    gate = Gatekeeper(types=["adversarial"] + ["factual"] * 49)
    checks = by_slice(gate, failing(500, slice(0, None, 50)))
    assert {name: check.decision for name, check in checks.items()} == {
        "all": "pass",
        "adversarial": "blocked",
        "factual": "pass",
    }


def test_a_type_is_corrected_for_the_number_of_types():
    check = by_slice(Gatekeeper(types=SEVEN), failing(700, slice(0, 42, 7)))["a"]
    assert check.p_value == pytest.approx(7 * 2 * 0.5**6)
    assert (check.decision, check.warns) == ("pass", True)


def test_a_type_too_small_to_block_is_flagged():
    checks = by_slice(Gatekeeper(types=["rare"] + ["common"] * 49), failing(300, []))
    assert (checks["rare"].too_small, checks["common"].too_small) == (True, False)


@pytest.mark.parametrize(
    ("limits", "cases", "decision", "most"),
    [
        ({"tolerance": "3%"}, [], "pass", 250),
        ({"tolerance": "3%"}, slice(0, None, 5), "blocked", 150),
        ({"tolerance": 0.03}, slice(0, 30), "pass", 1000),
        ({"tolerance": 0.03}, slice(0, 31), "blocked", 1000),
        ({"tolerance": 0}, [500], "undecided", 1000),
        ({"floor": 0.9}, slice(0, None, 4), "blocked", 200),
        ({"floor": 0.9}, [], "pass", 250),
    ],
)
def test_fast_gives_the_verdict_of_the_whole_set(limits, cases, decision, most):
    full, fast, used = Gatekeeper(limits).both_ways(*failing(1000, cases), seed=0)
    assert (full, fast) == (decision, decision)
    assert used <= most


@pytest.mark.parametrize("seed", range(5))
def test_fast_does_not_miss_the_collapse_of_a_small_type(seed):
    gate = Gatekeeper(types=["adversarial"] + ["factual"] * 79)
    assert gate.both_ways(*failing(1000, slice(0, None, 80)), seed)[:2] == ("blocked", "blocked")
