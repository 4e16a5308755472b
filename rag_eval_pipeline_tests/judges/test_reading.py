"""The reader of answers, and what is settled from its parts without a model."""

import pytest

from rag_eval_pipeline.judges.checks import plan_checks
from rag_eval_pipeline.judges.claims import split_claims
from rag_eval_pipeline.judges.correctness import GivenAnswer
from rag_eval_pipeline.text.answers import read_answer

FACT = "The fee is 40 euros."


def texts(answer):
    return [claim.text for claim in split_claims(answer, "What is the fee?")]


@pytest.mark.parametrize(
    "answer",
    [
        f"Hi there! 👋\n\n{FACT}\n\nHope that helps! Would you like to know more?",
        f"Good afternoon, and thanks for your question. {FACT}\n\nKind regards,\nThe Support Team",
        "The **fee** is *40* euros.",
        f"{FACT}\n\n**Sources**\n\n1. [Prices 2024](https://example.com/7)\n2. terms.pdf, p. 3",
        f"{FACT} Source: prices.md",
        f"<think>\nMaybe it is 30.\n</think>\n\n{FACT}",
        f"Maybe it is 30.</think>{FACT}",
        f"```markdown\n{FACT}\n```",
    ],
)
def test_what_surrounds_a_fact_is_no_claim(answer):
    assert texts(answer) == [FACT]


@pytest.mark.parametrize(
    ("answer", "claims"),
    [
        ("Good news, the refund is free!", ["the refund is free!"]),
        (f"Thanks for asking, {FACT}", [FACT]),
        (f"Sources:\n- a.md\n\n{FACT}", [FACT]),
        ("Hello!\n\n1990.", ["1990."]),
        ("It is 2*3*4 euros.", ["It is 2*3*4 euros."]),
        ("Strip the `<think>` tag.", ["Strip the <think> tag."]),
        ("| Plan | Fee |\n|---|---|\n| Pro | 40 |", ["Plan: Pro; Fee: 40"]),
        ("यह तीन दिन रहता है। यह बंद है।", ["यह तीन दिन रहता है।", "यह बंद है।"]),
        ("پارسل رہتا ہے۔ لاکر بند ہے۔", ["پارسل رہتا ہے۔", "لاکر بند ہے۔"]),
    ],
)
def test_no_fact_is_lost(answer, claims):
    assert texts(answer) == claims


def test_a_citation_stays_with_its_sentence():
    parts = read_answer("It is free [1][3]. Use `a[2]`. [2-4] It is quick (passage 5). Really.")
    assert [part.cites for part in parts] == [(1, 3), (2, 3, 4), (5,), ()]


def test_a_pronoun_is_read_with_the_sentence_before():
    claims = split_claims("The level is a number. It defaults to 9. It is best to leave it.")
    assert [c.alone for c in claims[1:]] == ["The level defaults to 9.", "It is best to leave it."]


MANUAL = (
    'Call `gzip.open(path, compresslevel=9)`, or run `tool sync --frozen`. Set `mode = "fast"`.'
)


@pytest.mark.parametrize(
    ("language", "code", "wrong"),
    [
        ("python", "import gzip\nout = gzip.open('a.gz', compresslevel=9)\nout.write(b'')", None),
        ("python", "def pack(name, size=3):\n    gzip.open(name)\npack('a', size=1)", None),
        ("python", "out = gzip.open('a.gz', level=9)", "level"),
        ("python", "out = gzip.open('a.gz', compresslevel=12)", "12"),
        ("python", "out = gzip.unpack('a.gz')", "unpack"),
        ("console", "$ cd shop && tool sync --frozen my-app\nResolved 3 packages", None),
        ("sh", "tool sync --froze", "--froze"),
        ("", "tool refresh --frozen", "refresh"),
        ("toml", 'mode = "fast"', None),
        ("toml", 'speed = "fast"', "speed"),
    ],
)
def test_code_is_checked_by_its_tokens(language, code, wrong):
    claims = split_claims(f"```{language}\n{code}\n```")
    (check,) = plan_checks(claims, [MANUAL], "How?", english=True, word_credit=True)
    assert (check.pair, check.reason) == (None, wrong and f"the text does not hold '{wrong}'")


@pytest.mark.parametrize(
    ("reference", "answer", "settled"),
    [
        ("9", "The default `compresslevel` is **9** [1].", True),
        ("Twenty-seven", "There are 27.", True),
        ("10 June 1940", "On June 10th, 1940.", True),
        ("Jose Garcia", "It was José García.", True),
        ("9", "It is 19.", False),
        ("5", "It is -5.", False),
        ("40 euros", "It is 40 dollars.", False),
        ("Marie Keller", "Paul Keller.", False),
        ("--no-cache", "Pass `--cache`.", False),
        ("No.", "Yes, it is.", False),
        # The words are there, and only the model can say whether they are the answer.
        ("9", "It is 6, in a range up to 9.", None),
        ("9", "It is not 9.", None),
    ],
)
def test_what_the_words_of_a_short_reference_settle(reference, answer, settled):
    ((check,),) = GivenAnswer(answer, "What is the default?", english=True).plan([reference])
    assert (None if check.pair else check.is_certain) is settled
