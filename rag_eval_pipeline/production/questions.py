"""Comparing users' questions: which repeat each other, and which few stand for many."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz

from rag_eval_pipeline.search.terms import term_splitter

_SAME_FROM = 0.8
_TYPO_FROM = 82
_COURTESY = re.compile(r"\b(?:hi|hello|hey|please|pls|thanks|thank you|tell me)\b")
# Stop words to a search, but they make a question another question.
_DECISIVE = re.compile(r"\b(?:not|no|never|without|cannot|who|when|where|why)\b|n['’]t\b")


class KnownQuestions:
    """A repeat has nearly the same terms, and just the same numbers, codes and negations."""

    def __init__(self) -> None:
        self._split = term_splitter()
        self._known: dict[frozenset[str], list[tuple[set[str], str]]] = defaultdict(list)

    def add(self, question: str, case_id: str) -> None:
        terms, decisive = self._read(question)
        self._known[decisive].append((terms, case_id))

    def repeated_by(self, question: str) -> str | None:
        """The case whose question this one repeats."""
        terms, decisive = self._read(question)
        for other, case_id in self._known[decisive]:
            if _nearly_same(terms, other):
                return case_id
        return None

    def _read(self, question: str) -> tuple[set[str], frozenset[str]]:
        terms = set(self._split(_COURTESY.sub("", question.lower()))) or {question.strip().lower()}
        words = ("not" if word[-1] == "t" else word for word in _DECISIVE.findall(question.lower()))
        return terms, frozenset((*words, *(term for term in terms if re.search(r"\d", term))))


def _nearly_same(first: set[str], second: set[str]) -> bool:
    """A word may be added or mistyped. One put in another's place makes another question."""
    fewer, more = sorted((first, second), key=len)
    if len(fewer) < _SAME_FROM * len(more) or len(missing := fewer - more) > 2:
        return False
    others = more - fewer
    return all(
        any(a[0] == b[0] and fuzz.ratio(a, b) >= _TYPO_FROM for b in others) for a in missing
    )


def by_coverage(questions: Sequence[str], covered: Sequence[str]) -> Iterator[int]:
    """Positions in `questions`, each next one the most like those that nothing resembles yet.

    This favours common topics that `covered` lacks. Taking the most distant question in turn
    would favour gibberish.
    """
    count = len(questions)
    similarity = _similarity([*questions, *covered], count)
    among, served = similarity[:count], similarity[count:].max(axis=0, initial=0)
    while count and (gains := np.maximum(among - served, 0).sum(axis=1)).max() > 1e-3:
        yield (best := int(gains.argmax()))
        served = np.maximum(served, among[best])


def _similarity(texts: Sequence[str], first: int) -> NDArray[np.float32]:
    """The cosine of each text with each of the `first` ones, over terms weighted by rarity."""
    from scipy.sparse import csr_array

    split = term_splitter()
    bags = [set(split(text)) for text in texts]
    frequency = Counter(term for bag in bags for term in sorted(bag))
    column = {term: number for number, term in enumerate(frequency)}
    rows = np.array([row for row, bag in enumerate(bags) for _ in bag], int)
    terms = [term for bag in bags for term in sorted(bag)]
    weights = np.log1p([len(texts) / frequency[term] for term in terms])
    weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
    shape, columns = (len(texts), len(column)), [column[term] for term in terms]
    vectors = csr_array((weights, (rows, columns)), shape, np.float32)
    return np.asarray((vectors @ vectors[:first].T).toarray())
