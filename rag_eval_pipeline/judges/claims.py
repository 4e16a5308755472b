"""Splitting text into claims, and choosing the passages to check each against."""

import re
from collections.abc import Sequence

from rag_eval_pipeline.corpus.folding import MARKUP, fold
from rag_eval_pipeline.corpus.sentences import sentences
from rag_eval_pipeline.corpus.terms import stop_words, term_splitter

_MAX_CLAIM_CHARS = 400
_PREMISE_SENTENCES = 3
_OTHER_LANGUAGES = ("german", "french", "spanish", "portuguese", "italian", "dutch", "swedish")


def split_claims(text: str) -> list[str]:
    """At least one claim for any text that is not blank. A line that only leads in is none."""
    found = sentences(text) or [text.strip()]
    claims = [claim for claim in found if not claim.endswith(":")] or found
    pieces = rf"\S.{{0,{_MAX_CLAIM_CHARS}}}(?!\S)|\S{{1,{_MAX_CLAIM_CHARS}}}"
    return [piece for claim in claims for piece in re.findall(pieces, claim)]


class Sources:
    """The sentences of some passages, ready to be searched for support."""

    def __init__(self, passages: Sequence[str]) -> None:
        self._terms = term_splitter()
        self._sentences = [sentence for passage in passages for sentence in sentences(passage)]
        self._bags = [set(self._terms(sentence)) for sentence in self._sentences]
        self._verbatim = {_gist(sentence): sentence for sentence in self._sentences}

    def verbatim(self, claim: str) -> str | None:
        """The whole sentence that a claim copies. Part of one will not do: it may drop a "not"."""
        return self._verbatim.get(_gist(claim))

    def premise(self, claim: str) -> str:
        """The few sentences that together cover most of a claim's words, in their own order."""
        wanted = set(self._terms(claim))
        missing, left = set(wanted), list(range(len(self._bags)))
        chosen: list[int] = []
        while left and len(chosen) < _PREMISE_SENTENCES:
            best = max(
                left, key=lambda n: (len(self._bags[n] & missing), len(self._bags[n] & wanted))
            )
            if chosen and not self._bags[best] & missing:
                break
            left.remove(best)
            chosen.append(best)
            missing -= self._bags[best]
        return " ".join(self._sentences[number] for number in sorted(chosen))


def is_english(text: str) -> bool:
    """False for another script, or where another language's small words outnumber English's."""
    letters = [character for character in text if character.isalpha()]
    if sum(character > "\u024f" for character in letters) > len(letters) / 4:
        return False
    words = re.findall(r"[^\W\d]{2,}", text.lower())

    def count(language: str) -> int:
        return sum(word in stop_words(language) for word in words)

    return max(map(count, _OTHER_LANGUAGES)) <= count("english") + 1


def _gist(sentence: str) -> str:
    return fold(sentence, MARKUP).rstrip(".。").casefold()
