"""A service can get worse while its fingerprint stays the same."""

import pytest

from rag_eval_pipeline.domain.errors import Refused
from rag_eval_pipeline_tests.support.moody import promote_moody


@pytest.fixture
def fail_next(shop):
    return promote_moody(shop)


def test_a_pass_does_not_outlive_a_later_run(shop, fail_next, tmp_path):
    file = tmp_path / "verdict.json"
    assert shop.cli("gate", "app", "--out", file).exit_code == 0
    fail_next(10)
    assert shop.project.gate("app", only="retrieval").verdict == "blocked"
    for verdict in (None, file):
        with pytest.raises(Refused, match="since its pass was blocked"):
            shop.project.deploy("app", verdict=verdict)
    assert shop.cli("gate", "app", "--out", file).exit_code == 0
    shop.project.deploy("app")
    shop.project.eval("app")
    with pytest.raises(Refused, match="no verdict on its latest run"):
        shop.project.deploy("app", verdict=file)


def test_the_lucky_last_repeat_of_a_blocked_gate_is_not_promoted(shop, fail_next):
    fail_next(10)
    assert shop.project.gate("app", repeat=2).verdict == "blocked"
    with pytest.raises(Refused, match="blocked"):
        shop.project.promote("app")
