"""A person overrules the judge on one reply, and on no other."""

import pytest

from rag_eval_pipeline import Refused, UserError
from rag_eval_pipeline.calibration.labels import save_label
from rag_eval_pipeline.release.appeals import Appeal
from rag_eval_pipeline_tests.support.reviewers import merge
from testbed.judges import WordJudge
from testbed.shop import Shop, case, fact, good_reply, missed_reply

pytestmark = pytest.mark.usefixtures("unchecked_freezes")


def reworded(n):
    """Faithful, though not to a judge that only matches words."""
    return good_reply(n) | {"answer": f"Certainly. {fact(n)}"}


@pytest.fixture
def shop(tmp_path):
    gates = {"faithfulness": {"tolerance": 0.02, "floor": 0.99}, "recall@5": {"tolerance": 0.02}}
    return Shop(tmp_path / "shop", size=30).configure(gates=gates).promoted().reply(reworded, 3)


def rule(shop, case_id, good=True, by="Ann", side="after", saw=None, note="It is in the text."):
    appeal = Appeal(engine := shop.engine())
    (point,) = (point for point in appeal.points if point.case.id == case_id)
    content, metric = point.content(getattr(point, side)), point.metric.name
    saw = engine.rulings.keys(content, metric) if saw is None else saw
    appeal.rule(content, metric, good, reviewer=by, note=note, saw=saw)


def settled(shop):
    assert shop.project.gate("app").verdict == "blocked"
    for n in range(3):
        rule(shop, f"c{n}")
    return shop


def faithfulness(verdict):
    check = next(check for check in verdict.checks if check.metric == "faithfulness")
    return round(30 * check.baseline), round(30 * check.candidate)


def test_the_gate_lists_rulings_with_their_authors_and_asks_the_judge_nothing(shop, monkeypatch):
    shop.frozen([case(2) | {"must_pass": True}]).reply().project.promote("app", golden="v2")
    settled(shop.reply(reworded, 3))
    asked = []
    monkeypatch.setattr(WordJudge, "score_one", lambda *question: asked.append(question))
    printed = shop.cli("gate", "app")
    assert (printed.exit_code, asked) == (0, [])
    assert " ".join(printed.output.split()).count("Ann gave full marks for the faithfulness") == 3
    assert shop.project.gate("app", fast=True).passed


def test_the_last_ruling_lets_that_run_ship_until_one_is_withdrawn(shop):
    settled(shop).project.deploy("app")
    rulings = shop.root / "golden/rulings.jsonl"
    kept = rulings.read_text()
    rulings.unlink()
    with pytest.raises(Refused, match="the rulings changed"):
        shop.project.deploy("app")
    with pytest.raises(Refused, match="blocked"):
        shop.project.promote("app")
    rulings.write_text(kept)
    rule(shop, "c1", good=None)
    with pytest.raises(Refused, match="blocked"):
        shop.project.deploy("app")


def test_a_ruling_holds_for_the_baseline_too(shop):
    settled(shop).project.promote("app")
    assert faithfulness(shop.project.gate("app")) == (30, 30)
    assert faithfulness(shop.reply().project.gate("app")) == (30, 30)


def test_a_ruling_does_not_hold_for_other_contexts(shop):
    settled(shop).reply(lambda n: reworded(n) | {"contexts": [fact(n)]} if n else reworded(n), 3)
    assert faithfulness(shop.project.gate("app")) == (30, 28)


def test_a_person_can_fail_what_the_judge_passed(shop):
    shop.project.gate("app")
    rule(shop, "c0", good=False, side="before")
    assert faithfulness(shop.reply().project.gate("app")) == (29, 29)


def test_rulings_are_among_the_judges_mistakes_and_in_none_of_its_figures(shop):
    shop.project.gate("app")
    workspace = shop.engine().workspace
    for reply in shop.project.sample_answers("app"):
        faithful = not reply.answer.startswith("Certainly")
        save_label(workspace, reply.sample, reply.id, faithful=faithful, reviewer="Bob")
    before = shop.project.calibrate_judge()
    (rate,) = (note for note in shop.project.gate("app").notes if "corrected by" in note)
    rule(shop, "c0")
    after = shop.project.calibrate_judge()
    assert [d.id for d in after.disagreements] == ["c0 (ruling by Ann)"]
    assert (after.n, after.false_alarms) == (before.n, before.false_alarms) == (30, 0)
    assert rate in shop.project.gate("app").notes


def test_only_overruling_needs_a_note(shop):
    shop.project.gate("app")
    with pytest.raises(UserError, match="why the judge is wrong"):
        rule(shop, "c0", note=" ")
    rule(shop, "c0", good=False, note="")
    assert Appeal(shop.engine()).fewest is None


def test_rulings_that_disagree_leave_the_judge_until_someone_has_seen_both(shop):
    settled(shop)
    rule(shop, "c0", good=False, by="Bob", saw=())
    verdict = shop.project.gate("app")
    assert faithfulness(verdict) == (30, 29)
    assert any("disagree" in n and "Ann" in n and "Bob" in n for n in verdict.notes)
    rule(shop, "c0", by="Bob")
    assert shop.project.gate("app").passed


def test_a_must_pass_case_comes_first_and_what_labels_measure_cannot_be_ruled_away(shop):
    shop.frozen([case(2) | {"must_pass": True}])
    shop.reply().project.promote("app", golden="v2")
    shop.reply(lambda n: reworded(n) if n < 3 else missed_reply(n), 15).project.gate("app")
    appeal = Appeal(shop.engine())
    assert ([point.case.id for point in appeal.points], appeal.fewest) == (["c2", "c0", "c1"], None)


def test_a_ruling_makes_no_verdict_of_a_run_that_was_only_a_sample(shop):
    shop.project.gate("app", fast=True)
    for point in Appeal(shop.engine()).points:
        rule(shop, point.case.id)
    assert Appeal(shop.engine()).given.verdict == "blocked"


def test_against_a_ref_the_branchs_rulings_stand_at_the_top_and_the_refs_cannot_be_dropped(shop):
    shop.project.gate("app")
    shop.commit()
    shop.git("switch", "--quiet", "--create", "branch")
    rule(shop, "c1", by="Bob")
    rule(shop, "c2", by="Bob")
    shop.commit()
    shop.git("switch", "--quiet", "main")
    rule(shop, "c0")
    shop.commit()
    shop.git("switch", "--quiet", "branch")
    verdict = shop.project.gate("app", against="main")
    top = str(verdict).splitlines()[0]
    assert (verdict.passed, top.count("Bob gave"), "Ann" in top) == (True, 2, False)
    assert merge(shop, ".", "main")
    assert len(shop.project.gate("app").rulings) == 3
