"""The words of an answer and of a reference, with the spellings that do not matter evened out."""

import re
from calendar import month_name
from collections.abc import Sequence
from unicodedata import combining, normalize

from rapidfuzz import fuzz

from rag_eval_pipeline.judges.details import NUMBER_WORDS
from rag_eval_pipeline.search.terms import term_splitter

_MISSPELT = 85
_WORD = re.compile(r"(?<![\w)-])-(?=\d)\d+(?:\.\d+)*|\d+(?:\.\d+)*|[^\W\d_]+(?:\+\+|#)?")
_FILLERS = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b|(?<=\d),(?=\d{3}\b)|['’]s\b|\.0+\b(?!\.\d)")
_SHORTENED = {
    **{month[:3].lower(): month.lower() for month in month_name[1:]},
    "sept": "september",
    "ft": "foot",
    "feet": "foot",
    "km": "kilometre",
    "kg": "kilogram",
    "lb": "pound",
    "lbs": "pound",
    "hr": "hour",
    "hrs": "hour",
    "st": "saint",
    "mt": "mount",
}
_TENS = {str(n) for n in range(20, 100, 10)}
_UNITS = {str(n) for n in range(1, 10)}


def words_of(text: str) -> list[str]:
    """Without case, accents and punctuation, and with numbers in figures."""
    plain = "".join(c for c in normalize("NFKD", text.casefold()) if not combining(c))
    words: list[str] = []
    before = ""
    for written in _WORD.findall(_FILLERS.sub("", plain.replace("%", " percent "))):
        word = NUMBER_WORDS.get(written) or _SHORTENED.get(written, written)
        if word != written and word in _UNITS and NUMBER_WORDS.get(before) in _TENS:
            word = words.pop()[0] + word
        words.append(word)
        before = written
    return words


def terms_of(text: str) -> list[str]:
    """The stems of the words that carry meaning."""
    split = term_splitter()
    return [
        t
        for w in words_of(text)
        for t in (split(w) if w.isalpha() else [w])
        if len(t) > 1 or t.isdigit()
    ]


def holds(terms: Sequence[str], term: str) -> bool:
    """A long word may be spelt a little differently. A number may not."""
    if term in terms or len(term) < 5 or not term.isalpha():
        return term in terms
    return any(term[0] == t[0] and fuzz.ratio(term, t) >= _MISSPELT for t in terms)


def spells(text: str, phrase: str) -> bool:
    """Whether whole words of a text spell a phrase, as "fresh-water" does "freshwater"."""
    letters = "".join(word if word.isalpha() else f"<{word}>" for word in words_of(phrase))
    text = " ".join(word if word.isalpha() else f"<{word}>" for word in words_of(text))
    return bool(letters) and bool(
        re.search(rf"(?<!\S){' ?'.join(map(re.escape, letters))}(?!\S)", text)
    )
