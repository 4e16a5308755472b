import pytest
from hypothesis import given
from hypothesis import strategies as st

from rag_eval_pipeline.domain.figures import apart, interval, move, percents, show
from testbed.shop import Shop, good_reply


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (0.898, 0.746, ("0.898", "0.746")),
        (0.001, 0.0014, ("0.0010", "0.0014")),
        (1, 0.9998, ("1.0000", "0.9998")),
        (1160.2, 1160.4, ("1,160.2", "1,160.4")),
        (2e-9, 5e9, ("0", "5,000,000,000")),
        (0.1 + 0.2, 0.3, ("0.300", "0.300")),
        (0.8125, 0.8125 + 1e-16, ("0.812", "0.812")),
        (None, -1e-17, ("-", "0.000")),
    ],
)
def test_a_pair_has_the_digits_that_tell_it_apart(old, new, expected):
    assert move(old, new) == expected


@given(st.lists(st.integers(-(10**6), 10**6), min_size=1, max_size=6), st.integers(-12, 9))
def test_figures_that_differ_never_look_alike(digits, power):
    values = {0.0, *(digit * 10.0**power for digit in digits)}
    assert len(set(map(apart(*values), values))) == len(values)


def test_shares_and_intervals_are_told_apart_too():
    assert percents(0.052, 0.05) == ["5.2%", "5.0%"]
    assert percents(0.25) == ["25%"]
    assert apart(0.5).interval((0.0101, 0.0102)) == interval((0.0101, 0.0102)) == "0.0101 to 0.0102"
    assert show(-0.0, signed=True) == "+0.000"


def test_the_terminal_explains_its_tables_and_shows_a_small_rise_in_cost(tmp_path):
    def costing(dollars):
        return lambda n: {**good_reply(n), "cost_usd": dollars}

    shop = Shop(tmp_path / "shop", size=8).reply(costing(0.001), 8)
    limits = {"tolerance": "10%", "ceiling": 0.002}
    shop.configure(gates={"cost_per_query_usd": limits}, metrics=["context_chars"])
    shop.add_cases(verified_by="a test")
    frozen = shop.cli("freeze").stdout
    assert "What review found" in frozen
    assert "Next: rag-eval promote app" in frozen

    shop.project.promote("app")
    gated = shop.reply(costing(0.0014), 8).cli("gate", "app").stdout
    assert "rose from 0.0010 to 0.0014, past its tolerance of 0.0001." in gated
    assert "0.0001, max 0.0020" in gated
    assert "detects: the smallest loss" in gated

    shop.reply(lambda n: {**good_reply(n), "contexts": ["long " * 900]}, 1)
    assert shop.project.eval("app").metrics["context_chars"].ci[0] == 0
