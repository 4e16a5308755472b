"""Whether a retrieved passage is in today's corpus, has left it, or was never seen in it."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.replies import Context, Freshness
from rag_eval_pipeline.search.substrings import PassageIndex
from rag_eval_pipeline.store.layers import Layers
from rag_eval_pipeline.text.folding import MARKUP, fold, unmarked
from rag_eval_pipeline.text.sentences import sentence_spans

_DISTINCTIVE = 20  # characters; a shorter sentence could be anywhere


class Inspected(NamedTuple):
    freshness: Freshness
    heading: int = 0
    """The length of what the system put before the corpus's text."""
    left: str = ""
    """The words that have left the corpus."""


def freshness_of(
    retrieved: Sequence[tuple[Case, Sequence[Context]]],
    corpus: Corpus,
    former_texts: Callable[[], Sequence[str]],
) -> list[tuple[Inspected, ...]]:
    """The freshness of each context of each case.

    A system may add headings to its passages or rewrite them, so absence from the corpus proves
    nothing. A passage is stale only if it, or a sentence or golden quote in it, is known to have
    been there once: from `former_texts`, or from the case's evidence.
    """
    every = [(case, context) for case, contexts in retrieved for context in contexts]
    known = {c.text for _, c in every if c.text and _is_in_its_document(c, corpus)}
    known |= {c.text for _, c in every if c.text and c.text not in known and corpus.holds(c.text)}
    doubted = [(case, c.text) for case, c in every if c.text and c.text not in known]
    texts = former_texts() if doubted else ()
    former = PassageIndex(texts.__getitem__, Layers(texts))
    parts = defaultdict[str | None, set[str]](set)
    if texts:
        parts |= {text: set(_parts(text)) for text in {text for _, text in doubted}}
    left = set(former.held(set().union(*parts.values())))
    for case, text in doubted:
        parts[text] |= (quotes := _quotes_in(text, case))
        left |= quotes
    left = {part for part in left if not corpus.holds(part)}

    @cache
    def inspected(text: str | None) -> Inspected:
        if text in known:
            return Inspected("current")
        # Asked first, or a first line that was since edited would pass for a heading.
        if gone := parts[text] & left:
            return Inspected("stale", left=min(sorted(gone), key=len))
        start = corpus.body_start(text or "")
        return Inspected("unknown") if start is None else Inspected("current", heading=start)

    return [tuple(inspected(context.text) for context in contexts) for _, contexts in retrieved]


def _is_in_its_document(context: Context, corpus: Corpus) -> bool:
    doc_id, text = corpus.resolve(context.doc_id), (context.text or "").strip()
    return bool(doc_id and text and text in corpus.documents[doc_id].text)


def _parts(passage: str) -> list[str]:
    """Markup is taken out first: half a link would read as text."""
    seen = unmarked(passage)
    sentences = (" ".join(seen[start:end].split()) for start, end in sentence_spans(seen))
    return [part for part in (passage, *sentences) if len(fold(part, MARKUP)) >= _DISTINCTIVE]


def _quotes_in(passage: str, case: Case) -> set[str]:
    quotes = (item.quote for item in case.evidence if item.quote)
    folded = fold(passage, MARKUP)
    return {q for q in quotes if len(q) >= _DISTINCTIVE and fold(q, MARKUP) in folded}
