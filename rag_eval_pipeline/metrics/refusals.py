"""Telling a refusal from an answer."""

import re
from collections.abc import Sequence
from functools import cache

from rag_eval_pipeline.domain.replies import Reply

DEFAULT_PHRASES = (
    "i do not know",
    "i am not sure",
    "i do not have",
    "cannot answer",
    "cannot be answered",
    "cannot help with",
    "i cannot find",
    "i could not find",
    "i cannot determine",
    "unable to answer",
    "i am unable to",
    "i am not able to",
    "no information",
    "not enough information",
    "insufficient information",
    "not mentioned in the",
    "not covered in the",
    "not possible to answer",
    *(
        f"{subject} not {verb}"
        for subject in ("context does", "documentation does", "documents do", "passages do")
        for verb in ("say", "contain", "mention", "provide", "specify", "cover", "include")
    ),
)

_CLAUSE_BREAK = re.compile(
    r"[.!?;:](?:\s|$)|[\n。！？；—]|\s[-–]\s|\b(?:but|however|although|though|aber|mais|pero)\b|但是"
    r"|[,(]\s*(?:and\s)?(?=(?:it|that|they|there|the answer|probably|maybe|perhaps|i think)\b|\d)"
    r"|(?:,|\bso)\s(?=(?:the|your) (?:\w+ ){1,2}(?:is|are)\b)|\bso\s(?=(?:it|they|there)\b)"
)
# Words that may stand around a refusal without answering anything.
_COURTESY = re.compile(
    r"\W*(?:(?:i am )?(?:so |very )?(?:sorry|afraid)|unfortunately|i apologi[sz]e|my apologies"
    r"|(?:based on|according to|from|in) (?:the|these) (?:\w+ ){0,2}"
    r"(?:contexts?|documents?|documentation|passages?|information|sources?|text)(?: \w+ed| given)?"
    r"|(?:please|you (?:may|might|could|can)(?: want to)?) "
    r"(?:contact|ask|check|consult|refer|rephrase|provide|try|reach)\b.*"
    r"|(?:is there anything else|let me know|could you|feel free|if you (?:have|need|can))\b.*)?\W*"
)


def has_abstained(reply: Reply, phrases: Sequence[str] | None = None) -> bool:
    """The system's own word, else whether it said nothing or only that it has no answer."""
    if reply.answer is None:
        return bool(reply.abstained)
    if not reply.answer.strip():
        return True
    if reply.abstained is not None:
        return reply.abstained
    return is_refusal(reply.answer, phrases)


def is_refusal(answer: str, phrases: Sequence[str] | None = None) -> bool:
    """A refusal that goes on to answer, as in "I don't know, but it is 40 euros", is an answer."""
    marks = _marks(DEFAULT_PHRASES if phrases is None else tuple(phrases))
    clauses = _clauses(answer)
    return bool(clauses) and all(any(mark in clause for mark in marks) for clause in clauses)


@cache
def _marks(phrases: tuple[str, ...]) -> list[str]:
    return [mark for phrase in phrases for mark in _clauses(phrase)]


def _clauses(text: str) -> list[str]:
    text = text.lower().replace("’", "'").replace("i'm", "i am")
    text = re.sub(r"can't|can not", "cannot", text).replace("n't", " not")
    clauses = (" ".join(part.split()).strip(" ,") for part in _CLAUSE_BREAK.split(text))
    return [clause for clause in clauses if not _COURTESY.fullmatch(clause)]
