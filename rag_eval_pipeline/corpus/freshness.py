"""Whether a retrieved passage is in today's corpus, has left it, or was never seen in it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.replies import Context, Freshness
from rag_eval_pipeline.text.folding import MARKUP, SPACE, fold
from rag_eval_pipeline.text.sentences import sentence_spans

_DISTINCTIVE = 20  # characters; a shorter sentence could be anywhere


def freshness_of(
    retrieved: Sequence[tuple[Case, Sequence[Context]]],
    corpus: Corpus,
    former_texts: Callable[[], Collection[str]],
) -> list[tuple[Freshness, ...]]:
    """The freshness of each context of each case.

    A system may add headings to its passages or rewrite them, so absence from the corpus proves
    nothing. A passage is stale only if it, or a sentence or golden quote in it, is known to have
    been there once: from `former_texts`, or from the case's evidence.
    """
    today = [document.text for document in corpus.documents.values()]
    every = [(case, context) for case, contexts in retrieved for context in contexts]
    known = {c.text for _, c in every if c.text and _is_in_its_document(c, corpus)}
    known |= _standing({c.text for _, c in every if c.text} - known, today)
    parts: dict[str | None, set[str]] = defaultdict(set)
    quotes: set[str] = set()
    for case, context in every:
        if context.text and context.text not in known:
            held = _quotes_in(context.text, case)
            parts[context.text] |= {*_parts(context.text), *held}
            quotes |= held
    doubted = set().union(*parts.values())
    once = quotes | _standing(doubted, former_texts()) if doubted else set()
    left = once - _standing(once, today)

    def freshness(context: Context) -> Freshness:
        if context.text in known:
            return "current"
        return "stale" if parts[context.text] & left else "unknown"

    return [tuple(map(freshness, contexts)) for _, contexts in retrieved]


def _is_in_its_document(context: Context, corpus: Corpus) -> bool:
    doc_id, text = corpus.resolve(context.doc_id), (context.text or "").strip()
    return bool(doc_id and text and text in corpus.documents[doc_id].text)


def _parts(passage: str) -> list[str]:
    sentences = (passage[start:end] for start, end in sentence_spans(passage))
    return [part for part in (passage, *sentences) if len(part) >= _DISTINCTIVE]


def _quotes_in(passage: str, case: Case) -> set[str]:
    quotes = (item.quote for item in case.evidence if item.quote)
    folded = fold(passage, MARKUP)
    return {q for q in quotes if len(q) >= _DISTINCTIVE and fold(q, MARKUP) in folded}


def _standing(passages: set[str], texts: Collection[str]) -> set[str]:
    """Those of `passages` that stand in one of `texts`, white space and Markdown marks aside."""
    found: set[str] = set()
    for dropped in (SPACE, MARKUP):
        needles = {passage: fold(passage, dropped) for passage in passages - found}
        seen = _occurring(set(needles.values()) - {""}, (fold(text, dropped) for text in texts))
        found |= {passage for passage, needle in needles.items() if needle in seen}
    return found


def _occurring(needles: set[str], texts: Iterable[str]) -> set[str]:
    """One pass over the texts, however many needles there are.

    Both are cut at the needles' commonest character. A text can hold a needle only if one of its
    pieces is the needle's longest inner piece, which a set tells at once.
    """
    if not needles:
        return set()
    cut = Counter("".join(needle[:200] for needle in needles)).most_common(1)[0][0]
    by_piece: dict[str | None, set[str]] = defaultdict(set)
    for needle in needles:
        by_piece[max(needle.split(cut)[1:-1], key=len, default=None)].add(needle)
    found: set[str] = set()
    for text in texts:
        for piece in by_piece.keys() & [None, *text.split(cut)]:
            here = {needle for needle in by_piece[piece] if needle in text}
            by_piece[piece] -= here
            found |= here
        if len(found) == len(needles):
            break
    return found
