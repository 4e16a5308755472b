import pytest

from rag_eval_pipeline.analysis.marking import find_claim, find_quote, merged
from rag_eval_pipeline.domain.documents import Span
from rag_eval_pipeline.report.cases import excerpt

QUOTE = "Items can be returned within 30 days."


def marked(text, span):
    return span and text[span.start : span.end]


@pytest.mark.parametrize(
    ("context", "expected"),
    [
        (f"😀 Returns. {QUOTE} Keep the box.", QUOTE),
        (
            "See: Items can be\n**returned** within 30 days. Ok",
            "Items can be\n**returned** within 30 days.",
        ),
        ("Returns. Items can be ret", "Items can be ret"),
        ("within 30 days. Keep the box.", "within 30 days."),
        (" be returned ", "be returned"),
        ("Delivery takes a week.", None),
        ("", None),
    ],
)
def test_a_quote_is_marked_whole_or_as_far_as_the_chunk_holds_it(context, expected):
    assert marked(context, find_quote(context, QUOTE)) == expected


def test_a_reworded_quote_or_claim_is_marked_in_whole_words():
    context = "Hello there. Items may be returned within 14 days. Goodbye."
    assert "may be returned within 14" in marked(context, find_quote(context, QUOTE, reworded=True))
    answer = "Delivery takes a week. Returning an item costs 40 euros [1]."
    found = marked(answer, find_claim(answer, "Returning any item costs 40 euros"))
    assert "Returning an item costs 40 euros" in found
    assert "Delivery" not in found
    assert find_claim(answer, "The moon is made of cheese") is None


def test_an_excerpt_keeps_what_is_marked_and_says_where_it_cut():
    text = f"{'a' * 5000}{QUOTE}{'b' * 5000}"
    marks = merged([Span(5010, 5000 + len(QUOTE)), None, Span(5000, 5020)])
    assert excerpt(text, marks, 100) == [f" […] {'a' * 50}", QUOTE, f"{'b' * 50} […] "]
    assert excerpt(QUOTE, (), 100) == [QUOTE]
