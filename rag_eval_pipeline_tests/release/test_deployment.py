import sys

import pytest

from rag_eval_pipeline.domain.errors import Refused, UserError
from testbed.service import Service
from testbed.shop import missed_reply

NOTE = "import os; open('deployed', 'a').write(os.environ['RAG_EVAL_RUN_ID'])"
HARSH = {"kind": "python", "target": "testbed.judges:HarshJudge"}


def deploying(shop, code=NOTE, **settings):
    return shop.configure(
        deploy={"configs": ["app"], "command": [sys.executable, "-c", code], **settings}
    )


def test_a_pass_runs_the_command(shop):
    verdict = deploying(shop).promoted().project.gate("app")
    shop.project.deploy("app")
    assert (shop.root / "deployed").read_text() == verdict.run_id


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda shop: shop.reply(missed_reply, 1), "config or its files changed"),
        (lambda shop: (shop.root / "docs/new.md").write_text("New."), "corpus changed"),
        (lambda shop: shop.configure(judge=HARSH), "judge changed"),
        (lambda shop: shop.configure(max_error_rate=0.01), "gates changed"),
        (lambda shop: shop.project.promote("app"), "baseline changed"),
        (lambda shop: deploying(shop, max_age="0s"), "older than"),
        (lambda shop: deploying(shop, configs=[]), "not in `deploy.configs`"),
        (lambda shop: shop.project.eval("app"), "no verdict"),
        (lambda shop: (shop.reply(missed_reply, 10).project.gate("app"), shop.reply()), "blocked"),
    ],
)
def test_a_pass_does_not_outlive_what_it_rests_on(shop, change, message):
    assert deploying(shop).promoted().project.gate("app").passed
    change(shop)
    with pytest.raises(Refused, match=message):
        shop.project.deploy("app")
    assert not (shop.root / "deployed").exists()


def test_a_provisional_version_must_be_allowed(shop):
    shop.add_cases()
    shop.project.freeze(provisional=True)
    shop.project.promote("app")
    assert shop.project.gate("app").provisional
    with pytest.raises(Refused, match="provisional"):
        shop.project.deploy("app")
    assert deploying(shop, allow_provisional=True).project.deploy("app").provisional


def test_an_override_is_recorded(shop):
    shop.project.deploy("app", override="outage")
    assert shop.project.status().configs[0].release.override == "outage"


def test_a_failed_command_records_no_release(shop):
    deploying(shop, "raise SystemExit(4)").promoted().project.gate("app")
    with pytest.raises(UserError, match="status 4"):
        shop.project.deploy("app")
    assert shop.project.status().configs[0].release is None


def test_a_stray_file_that_outdates_a_pass_is_explained(shop):
    with Service() as service:
        shop.configure(configs={"app": service.config()}).commit()
        assert "Not gated." in shop.cli("status").stdout
        assert shop.promoted().project.gate("app").passed
    (shop.root / "server.log").write_text("started")
    with pytest.raises(Refused, match="any file that git does not ignore"):
        shop.project.deploy("app")
