"""Ways in which a bad system could look good."""

import pytest

from rag_eval_pipeline.domain.errors import UserError
from testbed.shop import case, fact, good_reply, outcomes, page


def test_an_unchanged_system_passes(shop):
    assert shop.promoted().project.gate("app").verdict == "pass"


def test_refusing_does_not_raise_a_score(shop):
    shop.configure(gates={"faithfulness": {"tolerance": "3%"}}).promoted(
        [case(n) for n in range(10)]
    )
    shop.reply(lambda n: {**good_reply(n), "answer": "I don't know"}, 9)
    metrics, verdict = shop.project.eval("app").metrics, shop.project.gate("app")
    assert metrics["faithfulness"].not_applicable == 9
    assert metrics["answer_rate"].value == pytest.approx(0.1)
    assert (verdict.verdict, outcomes(verdict)["answer_rate"]) == ("blocked", "regression")


@pytest.mark.parametrize(("count", "decision"), [(20, "blocked"), (40, "undecided")])
def test_leaving_answers_out_does_not_pass(shop, count, decision):
    shop.promoted().reply(lambda n: {**good_reply(n), "answer": None}, count)
    assert shop.project.gate("app").verdict == decision


@pytest.mark.parametrize("contexts", [[], [""], ["  "]])
def test_blank_contexts_score_zero_without_a_judge(shop, contexts):
    shop.frozen().reply(
        lambda n: {"id": f"c{n}", "answer": "JUDGE_FAILS", "contexts": contexts}, 40
    )
    metrics = shop.project.eval("app").metrics
    assert [metrics[n].value for n in ("faithfulness", "recall@5", "context_recall")] == [0, 0, 0]


def test_faithful_answers_to_other_questions_are_blocked(shop):
    shop.promoted().reply(lambda n: {**good_reply(n), "answer": "Delivery takes a week."}, 40)
    found = outcomes(shop.project.gate("app"))
    assert (found["faithfulness"], found["correctness"]) == ("unchanged", "regression")


def test_answering_the_unanswerable_is_blocked(shop):
    traps = [{"id": f"u{n}", "question": f"Who is {n}?", "type": "unanswerable"} for n in range(10)]
    shop.reply(extra=[{**good_reply(0), "id": t["id"], "answer": "I don't know."} for t in traps])
    shop.promoted([*map(case, range(40)), *traps])
    shop.reply(extra=[{**good_reply(0), "id": t["id"]} for t in traps])
    assert outcomes(shop.project.gate("app"))["abstention"] == "regression"


def test_a_judge_that_fails_on_the_worst_cases_leaves_it_undecided(shop):
    shop.promoted().reply(lambda n: {**good_reply(n), "answer": "JUDGE_FAILS"}, 8)
    verdict = shop.project.gate("app")
    assert (verdict.verdict, outcomes(verdict)["faithfulness"]) == ("undecided", "incomplete")


def test_scores_out_of_range_are_errors(shop):
    shop.configure(judge={"kind": "python", "target": "testbed.judges:WildJudge"})
    faithfulness = shop.frozen().project.eval("app").metrics["faithfulness"]
    assert (faithfulness.value, faithfulness.errors) == (None, shop.size)


@pytest.mark.parametrize(("count", "decision"), [(1, "undecided"), (20, "blocked")])
def test_missing_replies_never_pass(shop, count, decision):
    assert shop.promoted().reply(lambda n: None, count).project.gate("app").verdict == decision


def test_returning_everything_is_not_free(shop):
    shop.promoted().reply(lambda n: {**good_reply(n), "contexts": [page(n), page(0), page(1)]}, 40)
    assert outcomes(shop.project.gate("app"))["context_chars"] == "regression"


def test_deleting_the_evidence_is_a_miss(shop):
    shop.promoted()
    for n in range(10):
        (shop.root / f"docs/item{n}.md").unlink()
    verdict = shop.project.gate("app")
    assert (outcomes(verdict)["recall@5"], verdict.evidence["gone"]) == ("regression", 10)


def test_reworded_evidence_leaves_it_undecided(shop):
    shop.promoted()
    for n in range(5):
        (shop.root / f"docs/item{n}.md").write_text(
            page(n).replace(fact(n), fact(n).replace("is 1", "is 9"))
        )
    verdict = shop.project.gate("app")
    assert (verdict.verdict, outcomes(verdict)["outdated_cases"]) == ("undecided", "incomplete")
    assert shop.project.eval("app").metrics["recall@5"].outdated == 5


def test_a_stale_index_leaves_it_undecided(shop):
    commit = shop.promoted().commit()
    for version in (commit[:7], shop.project.snapshot().id):
        shop.reply(lambda n, version=version: {**good_reply(n), "corpus_version": version}, 40)
        assert shop.project.gate("app").passed
    (shop.root / "docs/new.md").write_text("A page that is not indexed.")
    for version in (commit, "--help"):
        shop.reply(lambda n, version=version: {**good_reply(n), "corpus_version": version}, 40)
        assert outcomes(shop.project.gate("app"))["corpus_version"] == "incomplete"


def test_a_cost_that_goes_unreported_does_not_pass(shop):
    def priced(n):
        return {**good_reply(n), "cost_usd": 0.01}

    shop.configure(gates={"cost_per_query_usd": {"tolerance": "10%"}}).reply(priced, 40).promoted()
    assert shop.reply(priced, 10).project.gate("app").verdict == "undecided"


def test_a_gate_that_cannot_block_is_a_mistake(shop):
    shop.promoted().configure(gates={"recall@5": {"tolerance": 0.02, "severity": "warn"}})
    with pytest.raises(UserError, match="No gate here can block"):
        shop.project.gate("app")


def test_returning_nothing_does_not_pass_on_cases_without_labels(shop):
    shop.reply(lambda n: {**good_reply(n), "answer": None}, 40)
    shop.promoted([{"id": f"c{n}", "question": case(n)["question"]} for n in range(5)])
    with pytest.raises(UserError, match="No gate here can block"):
        shop.reply(lambda n: {"id": f"c{n}", "contexts": []}, 40).project.gate("app")


def test_a_baseline_that_found_nothing_passes_only_what_finds_something(shop):
    shop.reply(lambda n: {"id": f"c{n}", "contexts": [page(n + 1)]}, 40).promoted()
    with pytest.raises(UserError, match="Both runs score 0 on recall@5"):
        shop.project.gate("app")
    assert shop.reply().project.gate("app").passed


@pytest.mark.parametrize(("edited", "decision"), [(1, "pass"), (5, "undecided")])
def test_a_recording_ages_with_the_corpus_as_labels_do(shop, edited, decision):
    shop.promoted()
    for n in range(edited):
        (shop.root / f"docs/item{n}.md").write_text(page(n).replace("by hand", "by a robot"))
    result = shop.cli("gate", "app")
    assert f"{decision.upper()}:" in result.stdout
    assert f"{edited} of 40 replies hold text that has left the corpus" in result.stdout


def test_a_pass_says_so_when_the_baseline_left_the_answers_ungated(shop):
    shop.reply(lambda n: {**good_reply(n), "answer": None}, 40).promoted([case(0), case(1)])
    assert "No gate read this system's answers" in shop.reply().project.gate("app").notes[0]
