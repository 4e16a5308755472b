"""Where a quote stands in a context, and a claim in an answer."""

from collections.abc import Iterable
from functools import lru_cache

from rag_eval_pipeline.domain.documents import Span
from rag_eval_pipeline.text.folding import MARKUP, Folded, fold

_ALIKE = 70  # of 100
_SHORTEST_PIECE = 4  # characters; fewer could match by chance


def find_quote(text: str, quote: str, *, reworded: bool = False) -> Span | None:
    """The quote, or the piece of it that a chunk begins or ends with."""
    context, wanted = _folded(text), fold(quote, MARKUP)
    if span := next(context.find(quote), None):
        return span
    size = len(context.text)
    if size and context.text in wanted:
        return context.unfold(Span(0, size))
    if reworded:
        return context.likest(wanted, _ALIKE)
    for length in range(min(size, len(wanted)), _SHORTEST_PIECE - 1, -1):
        if context.text.endswith(wanted[:length]):
            return context.unfold(Span(size - length, size))
        if context.text.startswith(wanted[-length:]):
            return context.unfold(Span(0, length))
    return None


def find_claim(answer: str, claim: str) -> Span | None:
    """A judge may put a claim in its own words; then the likest stretch stands for it."""
    folded = Folded(answer, MARKUP)
    return next(folded.find(claim), None) or folded.likest(fold(claim, MARKUP), _ALIKE)


def merged(spans: Iterable[Span | None]) -> tuple[Span, ...]:
    """In order, with those that overlap joined."""
    joined: list[Span] = []
    for span in sorted(filter(None, spans)):
        if joined and span.start <= joined[-1].end:
            joined[-1] = Span(joined[-1].start, max(joined[-1].end, span.end))
        else:
            joined.append(span)
    return tuple(joined)


@lru_cache(maxsize=4096)
def _folded(text: str) -> Folded:
    return Folded(text, MARKUP)
