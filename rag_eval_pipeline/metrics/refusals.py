"""Telling a refusal from an answer."""

import re
from collections.abc import Sequence
from functools import cache

from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.replies import Reply
from rag_eval_pipeline.text.answers import read_answer, without_reasoning
from rag_eval_pipeline.text.remarks import (
    admits_ignorance,
    is_aside,
    is_courtesy,
    spelt_out,
    without_opening,
)

_CLAUSE_BREAK = re.compile(
    r"[;:](?:\s|$)|[；—]|\s[-–]\s|\b(?:but|however|although|though|aber|mais|pero)\b|但是"
    r"|[,(]\s*(?:and\s)?(?=(?:it|that|they|there|the answer|probably|maybe|perhaps|i think)\b|\d)"
    r"|(?:,|\bso)\s(?=(?:the|your) (?:\w+ ){1,2}(?:is|are)\b)|\bso\s(?=(?:it|they|there)\b)"
)
_FILLER = re.compile(r"(?:unfortunately|sadly|therefore|as an ai[\w ]*,?)?\W*")
_TITLE = re.compile(r"(?i)(?:short |final )?(?:answer|response|summary|result)\W*")
# Every refusal of ours has one of these, so most answers need not be read.
_NEGATIVE = re.compile(
    r"(?i)n['’]t\b|\b(?:no|not|cannot|none|nothing|neither|never|unable|unavailable|lacks?|silent"
    r"|insufficient|difficult|impossible|outside|beyond|scope)\b"
)


def has_abstained(reply: Reply, phrases: Sequence[str] | None = None) -> bool:
    """The system's own word, else whether it said nothing or only that it has no answer."""
    if reply.answer is None:
        return bool(reply.abstained)
    if not without_reasoning(reply.answer).strip():
        return True
    if reply.abstained is not None:
        return reply.abstained
    return is_refusal(reply.answer, phrases)


def expects_refusal(case: Case) -> bool:
    """It is unanswerable, or its references say so, as in many imported sets."""
    references = case.references
    return not case.answerable or (bool(references) and all(map(is_refusal, references)))


def is_refusal(answer: str, phrases: Sequence[str] | None = None) -> bool:
    """It says that it has no answer, and no more than what the sources cover or whom to ask.

    One that goes on to answer, as in "I don't know, but it is 40 euros", is an answer.
    """
    if phrases is None and not _NEGATIVE.search(answer):
        return False

    def refuses(clause: str) -> bool:
        if phrases is None:
            return _admits_ignorance(clause)
        return any(mark in clause for mark in _marks(tuple(phrases)))

    clauses = _clauses(answer)
    return any(map(refuses, clauses)) and all(refuses(c) or _says_nothing(c) for c in clauses)


def statements(answer: str) -> list[str]:
    """The clauses that keep it from being a refusal."""
    return [c for c in _clauses(answer) if not (_admits_ignorance(c) or _says_nothing(c))]


def _admits_ignorance(clause: str) -> bool:
    return admits_ignorance(clause) or admits_ignorance(without_opening(clause))


def _says_nothing(clause: str) -> bool:
    return clause.endswith("?") or is_aside(clause)


@cache
def _marks(phrases: tuple[str, ...]) -> list[str]:
    return [mark for phrase in phrases for mark in _clauses(phrase) or [_tidy(spelt_out(phrase))]]


def _clauses(text: str) -> list[str]:
    parts = read_answer(text)
    titles = [p for p in parts[:-1] if p.form == "heading" and _TITLE.fullmatch(p.text)]
    said = (spelt_out(part.text) for part in parts if part not in titles)
    clauses = (_tidy(clause) for sentence in said for clause in _CLAUSE_BREAK.split(sentence))
    return [c for c in clauses if not (_FILLER.fullmatch(c) or is_courtesy(c))]


def _tidy(clause: str) -> str:
    return clause.strip(" ,.!。！")
