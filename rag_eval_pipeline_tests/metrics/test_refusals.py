import pytest

from rag_eval_pipeline.metrics.refusals import is_refusal


@pytest.mark.parametrize(
    "answer",
    [
        "I don't know",
        "## Answer\n\nAs for bikes, I cannot explain how they are stored.",
        "The context does not contain information about bikes. It only describes lockers.",
        "<think>It may be 40 euros.</think>**I couldn't find that** in the docs. Which plan is it?",
        "That is outside the scope of the provided documents.",
        "I don’t know.",
        "I'm sorry, but I can't answer that. Please contact support.",
        "Unfortunately, the context does not mention fees, taxes, or duties.",
        "Based on the provided context, there is no information about the fee.",
        "According to the documents provided, the fee is not mentioned in the policy.",
        "The context does not say, so it is not possible to answer.",
    ],
)
def test_refusals(answer):
    assert is_refusal(answer)


@pytest.mark.parametrize(
    "answer",
    [
        "I don't know, but it is 40 euros",
        "I don't know. The fee is 40 euros.",
        "I'm not sure, maybe 40 euros.",
        "The fee is 40 euros.",
        "No.",
        "No information is shared with third parties.",
        "The context does not say. It only mentions that the fee is 40 euros.",
        "I'm not sure, the fee is 40 euros.",
        "The context does not mention a fee, so it is free.",
        "Based on the provided context, the fee is 40 euros.",
    ],
)
def test_answers(answer):
    assert not is_refusal(answer)


def test_the_users_phrases_replace_ours():
    assert is_refusal("Das weiß ich nicht.", ["Das weiß ich nicht."])
    assert not is_refusal("I don't know.", ["Das weiß ich nicht."])
