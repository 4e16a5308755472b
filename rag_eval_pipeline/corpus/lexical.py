"""BM25 over a list of texts."""

from collections import Counter
from collections.abc import Sequence
from math import log

import numpy as np
from numpy.typing import NDArray

from rag_eval_pipeline.corpus.terms import term_splitter


class LexicalIndex:
    def __init__(self, texts: Sequence[str], language: str = "english") -> None:
        import bm25s

        self.terms = term_splitter(language)
        tokens = [self.terms(text) or [""] for text in texts]
        self._size = len(texts)
        self._frequency = Counter(term for terms in tokens for term in set(terms))
        self._bm25 = bm25s.BM25()
        self._bm25.index(tokens, show_progress=False)

    def search(self, query: str, count: int) -> list[int]:
        """The positions of the best texts, best first. One that shares no term is never found."""
        terms = [term for term in self.terms(query) if term in self._frequency]
        if not terms:
            return []
        scores = self._bm25.get_scores(terms)
        return [position for position in best_first(scores, count) if scores[position] > 0]

    def rarity(self, term: str) -> float:
        """Inverse document frequency; highest for a term that no text holds."""
        frequency = self._frequency[term]
        return log(1 + (self._size - frequency + 0.5) / (frequency + 0.5))


def best_first(scores: NDArray[np.float32], count: int) -> list[int]:
    """The positions of the highest scores. Ties go to the earlier, so that runs repeat."""
    count = min(count, len(scores))
    contenders = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    order = np.argsort(-scores[contenders], kind="stable")[:count]
    return [int(position) for position in contenders[order]]
