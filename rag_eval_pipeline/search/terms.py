"""From text to the terms that lexical search matches."""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

import Stemmer

from rag_eval_pipeline.domain.errors import UserError, suggest
from rag_eval_pipeline.text.folding import UNSPACED

_TOKEN = re.compile(rf"([{UNSPACED}]+)|([^\W_{UNSPACED}]+)")


@cache
def stop_words(language: str) -> frozenset[str]:
    lines = Path(__file__).with_name("stop_words.txt").read_text("utf-8").splitlines()
    return frozenset({name: words for name, *words in map(str.split, lines)}.get(language, ()))


def term_splitter(language: str = "english") -> Callable[[str], list[str]]:
    """Stems without stop words; for scripts without spaces, pairs of neighbouring characters."""
    known = [*Stemmer.algorithms(), "none"]
    if language not in known:
        raise UserError(f"There is no stemmer for '{language}'. {suggest(language, known)}")
    stem = str if language == "none" else cache(Stemmer.Stemmer(language).stemWord)
    stops = stop_words(language)

    def split(text: str) -> list[str]:
        terms = []
        for run, word in _TOKEN.findall(text.lower()):
            if run:
                terms += [run[at : at + 2] for at in range(max(1, len(run) - 1))]
            elif word not in stops:
                terms.append(stem(word))
        return terms

    return split
