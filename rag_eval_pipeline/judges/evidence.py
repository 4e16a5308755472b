"""Choosing, from some passages, the sentences to check a claim against."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from rag_eval_pipeline.judges.details import Details, differs_in_detail
from rag_eval_pipeline.search.terms import term_splitter
from rag_eval_pipeline.text.folding import MARKUP, fold
from rag_eval_pipeline.text.sentences import pieces, sentences

_COVERING_SENTENCES = 3
_WIDE_SENTENCES = 6
_WIDE_CHARS = 600
_NEAR_COPY = 0.75


class Sources:
    """The sentences of some passages, ready to be searched for support."""

    def __init__(self, passages: Sequence[str]) -> None:
        self._terms = term_splitter()
        whole = [sentence for passage in passages for sentence in sentences(passage)]
        self._verbatim = {_gist(sentence): sentence for sentence in whole}
        self._sentences = list(dict.fromkeys(piece for s in whole for piece in pieces(s))) or [""]
        self._bags = [set(self._terms(sentence)) for sentence in self._sentences]
        counts = Counter(term for bag in self._bags for term in bag)
        self._rarity = {term: math.log(1 + len(self._bags) / n) for term, n in counts.items()}
        self.details = Details(self._sentences, self._terms)

    def verbatim(self, claim: str) -> str | None:
        """The whole sentence that a claim copies. Part of one will not do: it may drop a "not"."""
        return self._verbatim.get(_gist(claim))

    def speaks_of(self, subject: str, sentence: str) -> bool:
        """Whether a sentence's pronoun may stand for a subject, by the two sentences before it."""
        at = self._sentences.index(pieces(sentence)[0])
        return bool(set(self._terms(subject)) & set().union(*self._bags[max(0, at - 2) : at + 1]))

    def overlap(self, claim: str, question: str) -> tuple[float, int]:
        """The share of a claim's words that the passages hold, and how many are wholly new."""
        words = set(self._terms(claim))
        lacking = words - self._rarity.keys()
        share = 1 - len(lacking) / len(words) if words else 0.0
        return share, len(lacking.difference(self._terms(question)))

    def is_clear_cut(self, claim: str, question: str) -> bool:
        """Whether a claim nearly copies its closest sentence, or departs from it in a detail.

        The model is good at those. Its false alarms are on claims that sum up several sentences.
        """
        wanted = set(self._terms(claim))
        closest = max(range(len(self._bags)), key=lambda n: self._weight(n, wanted))
        return len(self._bags[closest] & wanted) >= _NEAR_COPY * len(wanted) or differs_in_detail(
            claim, self._sentences[closest], question, self._terms
        )

    def premise(self, claim: str, question: str, *, wide: bool = False) -> str:
        """The few sentences that cover most of a claim's words, in their own order.

        A wide premise takes more of them, and fills what room is left with the next likeliest.
        """
        wanted, asked = set(self._terms(claim)), set(self._terms(question))
        left = sorted(
            range(len(self._bags)),
            key=lambda n: (-self._weight(n, wanted), -self._weight(n, asked)),
        )
        chosen: list[int] = []
        while left and len(chosen) < (_WIDE_SENTENCES if wide else _COVERING_SENTENCES):
            best = max(left, key=lambda n: self._weight(n, wanted))
            if chosen and not self._bags[best] & wanted:
                break
            left.remove(best)
            chosen.append(best)
            wanted -= self._bags[best]
        room = _WIDE_CHARS - sum(len(self._sentences[n]) for n in chosen) if wide else 0
        for number in left:
            if len(self._sentences[number]) <= room:
                room -= len(self._sentences[number])
                chosen.append(number)
        return " ".join(self._sentences[number] for number in sorted(chosen))

    def _weight(self, sentence: int, terms: set[str]) -> float:
        return math.fsum(self._rarity[term] for term in self._bags[sentence] & terms)


def _gist(sentence: str) -> str:
    """Steps copied from a page often keep their numbers, without a full stop."""
    return (
        fold(re.sub(r"^\d{1,2} (?=[A-Z][a-z]+ (?:the|an?|your) )", "", sentence), MARKUP)
        .rstrip(".。")
        .casefold()
    )
