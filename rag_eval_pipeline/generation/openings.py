"""Help for a small English model: the statements it can handle, and its question's first words."""

import re

from rag_eval_pipeline.domain.base import digest
from rag_eval_pipeline.generation.synonyms import replaceable

_SIMPLE = re.compile(
    r"(?!Unlike|While|Although|As |Note|(?:If|When) (?:set|you|\w+ing)|Equivalent|Use[sd] )"
    r"(?:(?!\. |: |e\.g|i\.e)[^;—(]){30,190}"
)
_ABOUT_ITS_CODE = re.compile(r"(?:(?:The|If|When|If the|When the|Error) )?(?:`|[A-Z]+-?\d)")
_CONCRETE = re.compile(r"`|\d|\bdefault|\b(?:one|two|three|four|five|ten)\b")
_REWORDABLE = 0.5
_NAMED = re.compile(
    r"` (flag|option|setting|command|environment variable|field|table|key)\b(?![ -]line)"
)
_BY_START = {"To ": "How do I", "If ": "What happens if", "When ": "What happens when"}
_DENIED = re.compile(r"\b(can|do|does|is|are|will|should) ?(?:not|n['’]t|never)\b")
_BEYOND = (
    "In which year",
    "How much memory",
    "How many seconds does it take",
    "Who first proposed",
    "What is the maximum number of",
    "How much disk space",
)


def is_simple(kind: str, statement: str) -> bool:
    """One short sentence, with a plain denial or else a concrete fact to ask for."""
    denied = _DENIED.search(statement)
    fits: object = denied if kind == "negation" else _CONCRETE.search(statement) and not denied
    if kind == "identifier":
        fits = not denied and _ABOUT_ITS_CODE.match(statement)
    if kind == "paraphrase":
        fits = not denied and replaceable(statement) >= _REWORDABLE
    return bool(fits and _SIMPLE.fullmatch(statement))


def for_fact(statement: str) -> str:
    for start, words in _BY_START.items():
        if statement.startswith(start):
            return words
    named = _NAMED.search(statement)
    return f"Which {named[1]}" if named else ""


def for_limit(statement: str) -> str:
    denied = _DENIED.search(statement)
    return denied[1].capitalize() if denied else ""


def for_unanswerable(statement: str) -> str:
    return _BEYOND[int(digest(statement), 16) % len(_BEYOND)]
