"""Citations, refusals and long answers, from the replies to the verdict."""

from testbed.shop import Shop, case, fact, good_reply, outcomes, write_jsonl


def saying(words):
    return lambda n: good_reply(n) | {"answer": words.format(fact(n))}


def test_citations_are_gated_where_the_baseline_cites(tmp_path):
    shop = Shop(tmp_path, size=8).configure(gates={"faithfulness": {"floor": 0}})
    shop.reply(saying("{} [1]"), 8).promoted()
    assert outcomes(shop.project.gate("app"))["citation_accuracy"] == "unchanged"
    for words, outcome in (("{} [9]", "regression"), ("{}", "incomplete")):
        shop.reply(saying(words), 8)
        assert outcomes(shop.project.gate("app"))["citation_accuracy"] == outcome


def test_reasoning_is_not_scored_and_a_right_refusal_is_correct(tmp_path):
    shop = Shop(tmp_path, size=2)
    refusal = good_reply(1) | {"answer": f"<think>{fact(1)}</think>I do not know."}
    write_jsonl(tmp_path / "replies.jsonl", [saying("<think>Is it gold?</think>{}")(0), refusal])
    engine = shop.frozen([case(0), case(1) | {"reference": "The documents do not say."}]).engine()
    answered, refused = engine.evaluator("app", engine.golden("app")).run().results
    assert answered.scores["faithfulness"].value == 1
    scores = {name: score.value for name, score in refused.scores.items()}
    assert (scores["correctness"], scores["abstention"], scores["answer_rate"]) == (1, 1, None)


def test_one_invention_in_each_long_answer_is_not_diluted(tmp_path):
    shop = Shop(tmp_path, size=8).configure(gates={"faithfulness": {"tolerance": 0.05}})
    shop.configure(judge={"kind": "python", "target": "testbed.judges:LongWindedJudge"})
    assert shop.frozen().project.promote("app").floors["faithfulness"] <= 0.95
    verdict = shop.reply(saying("{} It is gold."), 8).project.gate("app")
    assert verdict.verdict == "blocked"
    assert "0.960, but the share of answers without an unsupported claim fell" in verdict.reason


def test_correctness_is_calibrated_from_references(tmp_path):
    shop = Shop(tmp_path, size=1)
    rows = [("Paris", True), ("Lutetia", True), ("The capital", True), ("Lyon", False)]
    asked = {"question": "Which city?", "references": ["Paris", "Lutetia"]}
    labels = [asked | {"answer": answer, "correct": correct} for answer, correct in rows]
    found = shop.project.calibrate_judge(write_jsonl(tmp_path / "a.jsonl", labels))
    assert (found.metric, found.accuracy, found.missed) == ("correctness", 0.75, 0)
    both = [row | {"contexts": ["Paris"], "faithful": row["answer"] == "Paris"} for row in labels]
    found = shop.project.calibrate_judge(write_jsonl(tmp_path / "b.jsonl", both))
    assert (found.accuracy, found.correctness.accuracy) == (1, 0.75)
