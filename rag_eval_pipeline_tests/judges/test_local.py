"""The embedded judge, with its real model."""

from pathlib import Path

import pytest

from rag_eval_pipeline.domain.protocols import Sample
from rag_eval_pipeline.judges.local import LocalJudge, LocalJudgeSettings
from testbed.shop import case, good_reply

POLICY = "Items can be returned within 30 days. Shipping is paid by the buyer."


def score(metric, **fields):
    fields = {"question": "How long do I have to return an item?", "contexts": [POLICY], **fields}
    judge = LocalJudge(LocalJudgeSettings(), Path())
    (judgement,) = judge.score([Sample(id="s", metrics=[metric], **fields)])
    return judgement.scores[metric]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("You may send items back within 30 days", 1),
        ("30 days.", 1),
        ("14 days.", 0),
        ("Items cannot be returned within 30 days.", 0),
        ("- The buyer pays for shipping\n- Refunds are paid in gold", 0.5),
        ("Sure! Based on the passages, items can be returned within thirty days [1].", 1),
        ("The passages do not mention a fee, so returns are free.", 0),
        ("Items can be returned within 30 days through Parcelforce.", 0),
        ("Items can be returned within 30 days without a receipt.", 0),
        ("Sure! I hope this helps.", 0),
    ],
)
def test_faithfulness(answer, expected):
    assert score("faithfulness", answer=answer).value == expected


def test_each_claim_has_a_probability_and_its_passage():
    (claim,) = score("faithfulness", answer="The buyer pays for shipping.").claims
    assert claim.probability > 0.5
    assert "Shipping is paid by the buyer." in claim.passage


@pytest.mark.parametrize("filler", ["The warehouse has many aisles. ", "and the aisles go on "])
def test_support_at_the_end_of_a_long_context_is_found(filler):
    contexts = [filler * 600 + "Shipping is paid by the buyer."]
    assert (
        score("faithfulness", answer="The buyer pays for shipping.", contexts=contexts).value == 1
    )


@pytest.mark.parametrize(
    ("answer", "expected"),
    [("Items can be returned within 30 days.", 1), ("Shipping is paid by the buyer.", 0)],
)
def test_correctness_catches_a_faithful_answer_to_another_question(answer, expected):
    assert score("correctness", answer=answer, reference="30 days.").value == expected


@pytest.mark.parametrize(
    ("question", "reference", "answer", "expected"),
    [
        ("Who pays?", "The buyer pays for shipping.", "Delivery is at the customer's expense.", 1),
        ("How long can I return items?", "Items can be returned within 30 days.", "30 days.", 1),
        ("Who wrote it?", "Shakespeare", "Marlowe wrote it, and Shakespeare acted in it.", 0),
        ("Does Starter support Linux?", "Yes.", "Starter runs on Linux and Windows.", 1),
        ("Does Starter support Linux?", "Yes.", "Linux is not available on Starter.", 0),
        ("Does Starter support Linux?", "Yes.", "Starter costs 5 euros a month.", 0),
        ("Does Starter support Linux?", "No.", "Starter runs on Linux and Windows.", 0),
        ("Does Starter support Linux?", "Starter does not support Linux.", "No.", 1),
    ],
)
def test_correctness_goes_by_meaning(question, reference, answer, expected):
    result = score("correctness", question=question, reference=reference, answer=answer)
    assert result.value == expected


def test_the_question_is_no_evidence():
    fields = {"question": "Are gift cards accepted?", "answer": "Gift cards are accepted."}
    assert score("faithfulness", **fields).value == 0


def test_a_score_does_not_depend_on_what_else_is_judged():
    answers = ["The buyer pays for shipping.", "You may send it back for a month or so, unworn."]
    samples = [
        Sample(id=a, metrics=["faithfulness"], question="How?", contexts=[POLICY], answer=a)
        for a in answers
    ]
    judge = LocalJudge(LocalJudgeSettings(), Path())
    assert list(judge.score(samples)) == [next(judge.score([sample])) for sample in samples]


def test_only_the_model_that_it_was_tuned_for_gets_credit_for_words():
    def credit(**settings):
        return LocalJudge(LocalJudgeSettings(**settings), Path()).identity()["word_credit"]

    assert (credit(), credit(model="a/b"), credit(model="a/b", word_credit=True)) == (
        True,
        False,
        True,
    )


def test_context_metrics_without_labels():
    fields = {
        "reference": "Returns are accepted for 30 days.",
        "contexts": ["We sell hats.", POLICY],
    }
    assert score("context_recall", **fields).value == 1
    assert score("context_precision", **fields).value == 0.5
    used = score("context_utilisation", answer="The buyer pays for shipping.", **fields)
    assert used.value == 0.5


@pytest.mark.parametrize(
    "answer",
    [
        "退货期限是三十天。运费由买家承担。",
        "Die Ware kann mit der Quittung bis zum Ende des Monats zurück.",
    ],
)
def test_it_says_when_the_text_is_not_english(answer):
    result = score("faithfulness", answer=answer, question="?")
    assert (result.status, "not English" in result.reason) == ("judge_error", True)


def test_a_drop_in_correctness_is_not_hidden_by_the_judges_errors(shop):
    def wrong(n):
        return {**good_reply(n), "answer": "It is 7 euros."}

    cases = [{**case(n), "reference": f"{100 + n} euros"} for n in range(40)]
    shop.configure(judge={"kind": "local"}, gates={"correctness": {"tolerance": 0.05}})
    verdict = shop.promoted(cases).reply(wrong, 2).project.gate("app")
    assert verdict.verdict == "undecided"
    assert "shows about 83% of a true drop" in verdict.reason
