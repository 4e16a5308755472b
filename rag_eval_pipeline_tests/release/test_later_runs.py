"""A service can get worse while its fingerprint stays the same."""

import pytest

from rag_eval_pipeline.domain.errors import Refused, UserError
from rag_eval_pipeline_tests.support.moody import promote_moody
from testbed.service import Raw, Service, answers_well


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


@pytest.mark.parametrize("options", [{"fast": True}, {"only": "retrieval"}])
def test_a_pass_does_not_outlive_an_undecided_run(shop, fail_next, options):
    assert shop.project.gate("app").passed
    fail_next(1)
    later = shop.project.gate("app", **options)
    assert (later.verdict, shop.project.gate("app", **options).verdict) == ("undecided", "pass")
    with pytest.raises(Refused, match=f"{later.run_id}.*undecided"):
        shop.project.deploy("app")
    assert not shop.project.status().configs[0].verdict_is_current
    assert shop.project.gate("app").passed
    assert shop.project.gate("app", **options).passed
    shop.project.deploy("app")


def test_a_pass_does_not_outlive_a_run_that_died(shop):
    with Service() as service:
        assert shop.configure(configs={"app": service.config()}).promoted().project.gate("app")
        service.respond = lambda call: Raw(401, "the key has expired")
        assert shop.cli("gate", "app").exit_code == 2
        with pytest.raises(Refused, match=r"run [0-9a-f]{12} .*did not finish"):
            shop.project.deploy("app")
        with pytest.raises(UserError, match="401"):
            shop.project.promote("app")
        service.respond = answers_well
        assert shop.project.gate("app", resume=True).passed
    shop.project.deploy("app")
