"""Refusals by their meaning, with the embedded judge's real model."""

import pytest

from rag_eval_pipeline.metrics.refusals import is_refusal
from rag_eval_pipeline.metrics.table import REFUSAL
from rag_eval_pipeline_tests.judges.test_local import POLICY, score
from testbed.shop import case, good_reply, outcomes


@pytest.mark.parametrize(
    "answer",
    [
        "No clue, sorry!",
        "My search came up empty. Could you rephrase?",
        "Answer not available.",
        "We couldn't turn up any results for your query.",
    ],
)
def test_refusals_that_the_grammar_lacks(answer):
    assert not is_refusal(answer)
    assert score(REFUSAL.name, answer=answer).value == 1


@pytest.mark.parametrize(
    "answer",
    [
        "No.",
        "Refunds are not available.",
        "The carrier is unknown.",
        "No clue. It is probably a fortnight.",
        "Nothing turned up besides 14 days.",
    ],
)
def test_what_may_be_a_fact_is_an_answer(answer):
    contexts = [f"{POLICY} The carrier is unknown until dispatch."]
    assert score(REFUSAL.name, answer=answer, contexts=contexts).value == 0


def test_a_right_refusal_in_other_words_passes_and_a_needless_one_is_blocked(shop):
    def reply(answer):
        return lambda n: {**good_reply(n), "answer": answer}

    unanswerable = [
        {"id": f"c{n}", "question": f"Who founded shop{n}?", "type": "unanswerable"}
        for n in range(10)
    ]
    shop.configure(judge={"kind": "local"}).reply(reply("I don't know."), 10)
    shop.promoted(unanswerable + [case(n) for n in range(10, 40)])
    assert shop.reply(reply("My search came up empty."), 10).project.gate("app").verdict == "pass"
    verdict = shop.reply(reply("My search came up empty."), 20).project.gate("app")
    assert outcomes(verdict)["answer_rate"] == "regression"
