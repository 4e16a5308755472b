import shutil

import pytest

from rag_eval_pipeline.domain.errors import Refused, UserError
from testbed.shop import case, missed_reply, outcomes

HARSH = {"kind": "python", "target": "testbed.judges:HarshJudge"}


def test_a_drop_is_promoted_only_with_a_reason_that_stays_in_sight(shop):
    shop.promoted().reply(missed_reply, 10)
    with pytest.raises(Refused, match="blocked"):
        shop.project.promote("app")
    shop.project.promote("app", reason="smaller index")
    verdict = shop.project.gate("app")
    assert verdict.passed
    assert any("smaller index" in note for note in verdict.notes)


def test_an_incomplete_run_is_not_promoted_for_any_reason(shop):
    with pytest.raises(Refused, match="not complete"):
        shop.frozen().reply(lambda n: None, 5).project.promote("app", reason="please")


def test_the_baseline_pins_the_golden_version(shop):
    shop.promoted([case(n) for n in range(30)]).frozen()
    assert (shop.project.gate("app").golden, shop.project.gate("app").cases_used) == ("v1", 30)
    with pytest.raises(Refused):
        shop.reply(missed_reply, 10).project.promote("app", golden="v2")
    shop.reply().project.promote("app", golden="v2")
    assert shop.project.gate("app").cases_used == 40


def test_scores_of_two_judges_are_never_compared(shop):
    verdict = shop.promoted().configure(judge=HARSH).project.gate("app")
    assert (verdict.verdict, outcomes(verdict)["faithfulness"]) == ("pass", "unchanged")
    assert any("scored again" in note for note in verdict.notes)
    shop.project.rescore("app")
    assert not any("scored again" in note for note in shop.project.gate("app").notes)


def test_a_gate_needs_no_earlier_store(shop):
    shutil.rmtree(shop.promoted().root / ".rag-eval")
    assert shop.reply(missed_reply, 10).project.gate("app").verdict == "blocked"


def test_a_baseline_that_lost_lines_is_refused(shop):
    path = shop.promoted().root / "baselines/app.jsonl"
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-3]))
    with pytest.raises(UserError, match="was edited"):
        shop.project.gate("app")


def test_a_baseline_that_was_renamed_with_its_config_can_be_rescored(shop):
    baselines = shop.promoted().root / "baselines"
    (baselines / "app.jsonl").rename(baselines / "web.jsonl")
    shop.configure(configs={"web": shop.settings["configs"]["app"]}, deploy={})
    shop.project.rescore("web")
    assert [path.name for path in baselines.iterdir()] == ["web.jsonl"]


def test_a_limit_that_the_baseline_misses_is_named_with_its_remedy(shop):
    remedy = "Improve the system, or change that floor under `gates` in rag-eval.yaml."
    shop.configure(gates={"recall@5": {"floor": 0.9}}).frozen()
    assert remedy not in shop.cli("promote", "app").stdout
    fell = shop.reply(missed_reply, 10).project.gate("app")
    assert fell.reason == "recall@5 is 0.750, below its floor of 0.900."

    assert remedy in shop.cli("promote", "app", "--reason", "smaller index").stdout
    unchanged = shop.project.gate("app")
    assert unchanged.verdict == "blocked"
    assert unchanged.reason == f"{fell.reason} So is the baseline, at 0.750. {remedy}"


def test_a_stop_leads_to_the_report_and_a_failed_case_though_none_got_worse(shop):
    shop.configure(gates={"recall@5": {"floor": 0.9}}).reply(missed_reply, 10).promoted()
    first, second = shop.cli("gate", "app").stdout.splitlines()[-2:]
    assert first.startswith("Next: rag-eval report")
    assert second.startswith("  or: rag-eval show c0 --config app")


@pytest.mark.parametrize("known_to", ["the store", "git"])
def test_a_deleted_baseline_is_replaced_only_with_a_reason(shop, known_to):
    shop.promoted().reply(missed_reply, 13)
    if known_to == "git":
        shop.commit()
        shutil.rmtree(shop.root / ".rag-eval")
    (shop.root / "baselines/app.jsonl").unlink()
    if known_to == "git":
        shop.commit()
    with pytest.raises(Refused, match="--reason"):
        shop.project.promote("app")
    assert shop.project.promote("app", reason="a new start").promotion.reason == "a new start"


def test_the_embedded_judge_on_other_arithmetic_is_another_judge(shop, monkeypatch):
    shop.configure(judge={"kind": "local"}).promoted([case(0), case(1)])
    assert not any("scored again" in note for note in shop.project.gate("app").notes)
    monkeypatch.setattr("rag_eval_pipeline.judges.local.device", lambda: "cuda")
    shop.project.deploy("app")  # both runs were scored alike, wherever the deploy runs
    assert any("scored again" in note for note in shop.project.gate("app").notes)


def test_a_baseline_that_no_gate_would_read_is_not_written(shop):
    app = shop.settings["configs"]["app"]
    configs = {"app": app, "trial": {**app, "compare_to": "app"}}
    with pytest.raises(Refused, match="gated against 'app'"):
        shop.configure(configs=configs).frozen().project.promote("trial")
    assert not (shop.root / "baselines").exists()
    shop.configure(configs={**configs, "next": {**app, "compare_to": "trial"}})
    assert shop.project.promote("trial").run.info.config == "trial"
