import pytest

from rag_eval_pipeline.text.sentences import sentences


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("No full stop", ["No full stop"]),
        ("Ask Dr. Li, e.g. Monday. It is 1.5 km.", ["Ask Dr. Li, e.g. Monday.", "It is 1.5 km."]),
        (
            "# Title\nA wrapped\nline.\n- one\n- two\n1. Three",
            ["Title", "A wrapped line.", "one", "two", "Three"],
        ),
        ("退货期限是三十天。运费由买家承担。", ["退货期限是三十天。", "运费由买家承担。"]),
    ],
)
def test_sentences(text, expected):
    assert sentences(text) == expected
