"""Agents, apps that show little or nothing of their sources, and cases without evidence."""

import pytest

from rag_eval_pipeline import UserError
from testbed.service import Service
from testbed.shop import WORD_JUDGE, case, fact, good_reply, outcomes, page

SIZE = 40


def others(n):
    return [page((n + step) % SIZE) for step in range(1, 6)]


def agent(n, searches=2):
    found = [*[others(n)] * (searches - 1), [page(n), *others(n)[:4]]]
    return {"id": f"c{n}", "answer": fact(n), "steps": [{"contexts": hits} for hits in found]}


def answer_only(n):
    return {"id": f"c{n}", "answer": fact(n)}


def links_only(n):
    return answer_only(n) | {"contexts": [f"https://elsewhere.example/{n}"]}


def from_a_sheet(n):
    return {"id": f"c{n}", "question": case(n)["question"], "reference": fact(n)}


@pytest.mark.parametrize("labelled", [case, from_a_sheet])
def test_evidence_counts_at_its_best_rank_in_any_step(shop, labelled):
    (shop.root / "first.py").write_text(
        "from testbed.judges import WordJudge, holds\n"
        "class Judge(WordJudge):\n"
        "    def score_one(self, metric, sample):\n"
        "        if metric == 'context_precision':\n"
        "            return {'value': holds(sample.contexts[0], sample.reference)}\n"
        "        return super().score_one(metric, sample)\n"
    )
    shop.configure(judge=WORD_JUDGE | {"target": "first:Judge"}, metrics=["mrr"])
    shop.reply(agent, SIZE).frozen([labelled(n) for n in range(SIZE)])
    values = {name: s.value for name, s in shop.project.eval("app").metrics.items()}
    assert values["faithfulness"] == values["context_precision"] == 1
    assert values["recall@5"] == values["mrr"] == (1 if labelled is case else None)
    assert values["steps"] == 2
    assert values["context_chars"] == pytest.approx(
        sum(10 * len(page(n)) for n in range(SIZE)) / SIZE
    )
    marked = [c for c in shop.project.show("c3").result.candidate.contexts if c.holds_evidence]
    assert [(c.rank, c.text) for c in marked] == [(1, page(3))] * (labelled is case)


def test_a_search_more_is_not_free(shop):
    shop.reply(agent, SIZE).promoted()
    assert shop.project.gate("app").passed
    found = outcomes(shop.reply(lambda n: agent(n, 3), SIZE).project.gate("app"))
    assert (found["recall@5"], found["steps"], found["context_chars"]) == (
        "unchanged",
        "regression",
        "regression",
    )


def test_a_drill_damages_the_steps(shop):
    shop.reply(agent, SIZE).frozen([case(n) for n in range(12)])
    found = {damage.kind: damage.outcome for damage in shop.project.drill("app").damages}
    assert found["drop_context"] == found["pad_with_noise"] == "blocked"


@pytest.mark.parametrize(
    ("reply", "why"), [(answer_only, "no reply holds contexts"), (links_only, "links")]
)
def test_what_cannot_be_measured_is_not_applicable_and_says_why(shop, reply, why):
    baseline = shop.reply(reply, SIZE).frozen().project.promote("app")
    assert baseline.gated == ("correctness", "answer_rate")
    for name in ("recall@5", "faithfulness", "context_recall", "context_chars"):
        score = baseline.run.results[0].scores[name]
        assert (score.status, why in score.reason) == ("not_applicable", True)
    verdict = shop.project.gate("app")
    assert (verdict.verdict, verdict.causes) == ("pass", ())
    assert any(why in note and "faithfulness" in note for note in verdict.notes)
    verdict = shop.reply(lambda n: reply(n) | {"answer": "Ten."}, SIZE).project.gate("app")
    assert (verdict.verdict, [count.cause for count in verdict.causes]) == (
        "blocked",
        ["wrong_answer"],
    )


@pytest.mark.parametrize("gates", [None, {"correctness": {"tolerance": 0.05}}])
def test_a_system_that_stops_showing_its_contexts_is_blocked(shop, gates):
    shop.configure(gates=gates).promoted()
    for reply in (answer_only, links_only):
        verdict = shop.reply(reply, SIZE).project.gate("app")
        assert (verdict.verdict, "The baseline had contexts" in verdict.reason) == ("blocked", True)


def test_leaving_out_the_contexts_of_some_replies_is_a_miss(shop):
    with Service() as service:
        shop.configure(configs={"app": service.config()}).promoted()
        service.respond = lambda call: (answer_only if call.item < 10 else good_reply)(call.item)
        assert outcomes(shop.project.gate("app"))["recall@5"] == "regression"


def test_a_spreadsheet_passes_the_gates_that_init_leaves(shop):
    (shop.root / "rag-eval.yaml").unlink()
    shop.project.init(shop.root / "docs")
    assert shop.engine().settings.gates is None
    baseline = (
        shop.configure().frozen([from_a_sheet(n) for n in range(SIZE)]).project.promote("app")
    )
    assert baseline.unmeasured == ("Not gated, since no case has evidence: recall@5.",)
    assert shop.project.gate("app").passed
    verdict = shop.reply(lambda n: good_reply(n) | {"contexts": [page(n + 1)]}, 20).project.gate(
        "app"
    )
    assert (verdict.verdict, verdict.causes[0].cause) == ("blocked", "reference_not_covered")


def test_a_stated_gate_that_can_never_have_a_value_is_named(shop):
    shop.configure(gates={"recall@5": {"tolerance": 0.02}, "correctness": {"tolerance": 0.05}})
    shop.frozen([from_a_sheet(n) for n in range(5)])
    said = shop.cli("promote", "app").output
    assert "recall@5 can never have a value, since no case has evidence" in said
    verdict = shop.project.gate("app")
    assert (verdict.verdict, "since no case has evidence" in verdict.reason) == ("undecided", True)


def test_a_project_needs_no_corpus(shop):
    del shop.settings["corpus"]
    shop.configure().reply(lambda n: good_reply(n) | {"corpus_version": "v9"}, SIZE)
    shop.promoted([from_a_sheet(n) for n in range(SIZE)])
    for command in (
        "check app",
        "gate app",
        "deploy app",
        "drill app",
        "report",
        "show c1",
        "snapshot",
    ):
        assert shop.cli(*command.split()).exit_code == 0, command
    assert "No corpus." in shop.cli("status").output
    assert outcomes(shop.project.gate("app"))["faithfulness"] == "unchanged"
    with pytest.raises(UserError, match="Writing questions needs documents"):
        shop.project.generate()
    with pytest.raises(UserError, match="builtin system of 'app' needs documents"):
        shop.configure(configs={"app": {"kind": "builtin"}}).project.gate("app")
