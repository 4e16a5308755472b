"""Refusals in words that the grammar does not know, told by their meaning.

An invention that is taken for a refusal escapes the judge, so whatever could be a fact is left to
be scored as an answer: a figure, a sentence from the sources, or anything long.
"""

from collections.abc import Callable, Sequence

from rag_eval_pipeline.domain.protocols import Sample
from rag_eval_pipeline.judges.checks import Pair
from rag_eval_pipeline.judges.wording import terms_of, words_of
from rag_eval_pipeline.metrics.refusals import statements

_MOST_STATEMENTS = 2
_FROM_SOURCES = 0.75  # of a statement's words
_READINGS = ("The assistant does not have the answer.", "The assistant states a fact.")


def in_doubt(sample: Sample) -> list[str]:
    """What must each mean "I have no answer" for this to be a refusal. Nothing, if it is none."""
    said = statements(sample.answer or "")
    if len(said) > _MOST_STATEMENTS:
        return []
    asked, sources = set(words_of(sample.question)), " ".join(sample.contexts + sample.references)
    for statement in said:
        split = terms_of if terms_of(statement) else words_of
        words = set(split(statement)) - set(split(sample.question))
        figures = any(w[-1].isdigit() and w not in asked for w in words_of(statement))
        if figures or len(words & set(split(sources))) >= _FROM_SOURCES * len(words):
            return []
    return said


def declines(said: Sequence[str], support: Callable[[list[Pair]], list[float]]) -> bool:
    """`support` gives the log-odds of pairs. Most answers are settled by the first of them."""

    def odds(statement: str, reading: str) -> float:
        return support([(f"Assistant: {statement.capitalize().rstrip('.')}.", reading)])[0]

    no_answer, fact = _READINGS
    return bool(said) and all(
        (lack := odds(statement, no_answer)) > 0 and lack > odds(statement, fact)
        for statement in said
    )
