import pytest

from testbed.shop import good_reply, missed_reply, outcomes


@pytest.mark.parametrize(
    ("limits", "misses", "outcome", "decision"),
    [
        ({"tolerance": 0.02}, 10, "regression", "blocked"),
        ({"tolerance": 0.02}, 2, "inconclusive", "undecided"),
        ({"tolerance": 0.25}, 10, "marginal", "pass"),
        ({"tolerance": "25%"}, 10, "marginal", "pass"),
        ({"tolerance": 0.05}, 1, "unchanged", "pass"),
        ({"tolerance": 0.5, "floor": 0.99}, 1, "below_floor", "blocked"),
        ({"floor": 0.975}, 1, "unchanged", "pass"),
        ({"tolerance": 0.02, "severity": "warn"}, 10, "regression", "pass"),
    ],
)
def test_outcomes(shop, limits, misses, outcome, decision):
    shop.configure(gates={"recall@5": limits, "context_chars": {"ceiling": 1000}}).promoted()
    verdict = shop.reply(missed_reply, misses).project.gate("app")
    assert (outcomes(verdict)["recall@5"], verdict.verdict) == (outcome, decision)


def test_an_improvement_and_a_ceiling(shop):
    shop.reply(missed_reply, 10).promoted().reply()
    shop.configure(gates={"recall@5": {"tolerance": 0}, "context_chars": {"ceiling": 10}})
    found = outcomes(shop.project.gate("app"))
    assert (found["recall@5"], found["context_chars"]) == ("improved", "above_ceiling")


def test_latency_blocks_only_on_the_same_machine(shop, monkeypatch):
    shop.configure(gates={"recall@5": {"tolerance": 0}, "latency_p50_ms": {"tolerance": 200}})
    shop.reply(lambda n: {**good_reply(n), "latency_ms": 100 + n}, 40).promoted()
    shop.reply(lambda n: {**good_reply(n), "latency_ms": 900 + n}, 40)
    assert shop.project.gate("app").verdict == "blocked"
    monkeypatch.setattr("platform.node", lambda: "elsewhere")
    assert shop.project.gate("app").verdict == "pass"
