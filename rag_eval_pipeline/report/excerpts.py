"""Marked text, cut down to what a reader needs."""

from collections.abc import Sequence
from itertools import pairwise

from rag_eval_pipeline.analysis.cases import ShownContext
from rag_eval_pipeline.domain.documents import Span

_FIRST_CONTEXTS = 10
_CUT = " […] "


def excerpt(text: str, marks: Sequence[Span], room: int) -> list[str]:
    """Unmarked and marked pieces by turns. Each keeps about `room` characters at most."""
    edges = [0, *(edge for span in marks for edge in span), len(text)]
    pieces = [text[start:end] for start, end in pairwise(edges)]
    if not marks:
        return [_cut(text, room, 0)]
    half, last = room // 2, len(pieces) - 1
    return [
        _cut(piece, room, room) if at % 2 else _cut(piece, half * (at > 0), half * (at < last))
        for at, piece in enumerate(pieces)
    ]


def worth_showing(contexts: Sequence[ShownContext]) -> list[ShownContext]:
    """The first contexts, and any later one that holds evidence."""
    return [c for c in contexts if c.rank <= _FIRST_CONTEXTS or c.holds_evidence]


def _cut(text: str, head: int, tail: int) -> str:
    if len(text) <= head + tail + 4 * len(_CUT):
        return text
    return f"{text[:head]}{_CUT}{text[len(text) - tail :]}"
