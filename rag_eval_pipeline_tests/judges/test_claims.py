"""What the local judge does before it asks its model."""

import pytest

from rag_eval_pipeline.judges.claims import split_claims
from rag_eval_pipeline.judges.evidence import Sources

QUESTION = "How do I return an item?"


@pytest.mark.parametrize(
    ("answer", "claims"),
    [
        ("Sure! According to passage 2, it takes a week [1].", ["it takes a week."]),
        ("Passage 1 states that it is free (Passages 1 and 3).", ["it is free."]),
        ("Here is how to return an item:\n1. Pack it.\n2. Post it.", ["Pack it.", "Post it."]),
        ("To return an item, take it to a shop.", ["take it to a shop."]),
        ("It is free, but the documents do not mention how long it takes.", ["It is free"]),
        ("## Returns\nIt is free. Let me know if you need more.", ["It is free."]),
        # A claim cannot hide in any of those.
        (
            "The fee of 40 euros is paid as follows:\n- by card",
            ["The fee of 40 euros is paid as follows:", "by card"],
        ),
        ("The context does not say, but it is 40 euros.", ["it is 40 euros."]),
        (
            "To get a gold voucher, take it to a shop.",
            ["To get a gold voucher, take it to a shop."],
        ),
        ("Article 5 does not cover floods.", ["Article 5 does not cover floods."]),
        ("They do not include VAT.", ["They do not include VAT."]),
        ("Sure!", ["Sure!"]),
        ("退货期限是三十天。运费由买家承担。", ["退货期限是三十天。", "运费由买家承担。"]),
    ],
)
def test_claims(answer, claims):
    assert [claim.text for claim in split_claims(answer, QUESTION)] == claims


SOURCES = [
    "The museum in Lyon opened in Feb 1998 with 1,200 paintings. Its director is Marie Keller. "
    "Flash photography is not allowed inside the galleries.",
    "A cafe run by Paul Roux serves 12 kinds of tea.",
]


@pytest.mark.parametrize(
    ("claim", "doubts"),
    [
        ("In February 1998 the museum opened in Lyon with 1200 paintings.", []),
        ("The cafe serves twelve kinds of tea.", []),
        ("Avoid flash photography inside the galleries.", []),
        ("The museum opened with 1,300 paintings.", [("absent", "1,300")]),
        ("The museum in Nantes opened in 1998.", [("absent", "Nantes")]),
        ("The cafe serves 1998 kinds of tea.", [("displaced", "1998")]),
        ("A cafe run by Lyon serves tea.", [("displaced", "Lyon")]),
        ("Flash photography is allowed inside the galleries.", [("negation", "allowed")]),
    ],
)
def test_doubts(claim, doubts):
    found = Sources(SOURCES).details.doubts(claim, QUESTION)
    assert [(doubt.kind, doubt.word) for doubt in found] == doubts


def test_a_premise_gathers_what_a_claim_draws_on_from_all_passages():
    premise = Sources(SOURCES).premise("Keller directs it, and Roux runs the cafe.", QUESTION)
    assert premise == f"Its director is Marie Keller. {SOURCES[1]}"


def test_only_a_whole_sentence_counts_as_verbatim():
    sources = Sources(SOURCES)
    assert sources.verbatim("its director is **Marie Keller**") == "Its director is Marie Keller."
    assert sources.verbatim("allowed inside the galleries.") is None
