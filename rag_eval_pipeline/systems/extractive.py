"""An answerer that needs no model: it quotes the sentence that best matches the question."""

from collections.abc import Sequence

from rag_eval_pipeline.search.chunking import Chunk
from rag_eval_pipeline.search.lexical import LexicalIndex
from rag_eval_pipeline.text.sentences import sentence_spans

_TITLE_CREDIT = 0.8  # a word in the page's title nearly counts as one in the sentence
_CHUNK_CREDIT = 0.4  # one elsewhere in the chunk counts for less


def extract_answer(
    question: str, chunks: Sequence[Chunk], index: LexicalIndex, abstain_below: float
) -> str | None:
    """The best sentence, or None if it matches too little. Rare words count for more."""
    weights = {term: index.rarity(term) for term in index.terms(question)}
    best, best_match = None, 0.0
    for piece in chunks:
        nearby = dict.fromkeys(index.terms(piece.text), _CHUNK_CREDIT)
        nearby |= dict.fromkeys(index.terms(piece.document.title), _TITLE_CREDIT)
        for start, end in sentence_spans(piece.text):
            if piece.text[:start].rstrip(" ").endswith("#"):
                continue
            credit = nearby | dict.fromkeys(index.terms(piece.text[start:end]), 1.0)
            match = sum(weight * credit.get(term, 0.0) for term, weight in weights.items())
            if match > best_match:
                best, best_match = " ".join(piece.text[start:end].split()), match
    return best if best_match >= abstain_below * sum(weights.values()) else None
