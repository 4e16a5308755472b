"""Telling whether a model that reads only English can read a text."""

import re

from rag_eval_pipeline.corpus.terms import stop_words

_OTHER_LANGUAGES = ("german", "french", "spanish", "portuguese", "italian", "dutch", "swedish")


def is_english(text: str) -> bool:
    """False for another script, or where another language's small words outnumber English's."""
    letters = [character for character in text if character.isalpha()]
    if sum(character > "\u024f" for character in letters) > len(letters) / 4:
        return False
    words = re.findall(r"[^\W\d]{2,}", text.lower())

    def count(language: str) -> int:
        return sum(word in stop_words(language) for word in words)

    return max(map(count, _OTHER_LANGUAGES)) <= count("english") + 1
