"""Text with its layout taken out, so that a passage is found however it was wrapped."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, chain
from operator import sub

from rapidfuzz import fuzz

from rag_eval_pipeline.domain.documents import Span

SPACE = re.compile(r"\s+")

_AT_LINE_START = r"""
      [ \t>]*(?:[-+]|\d{1,3}[.)])(?=[ \t])        # a list marker
    | [ \t]*>[ \t>]*                              # a block quote
    | [ \t]*(?:```|~~~).*                         # a code fence, with its language
    | [ \t|:=-]{3,}$                              # a rule, under a heading or in a table
"""
_IN_LINE = r"""
      \]\((?:[^()\n]|\([^()\n]*\)){0,500}\)       # a link's target
    | </?[A-Za-z][A-Za-z0-9]*(?:\s[^<>\n]*)?/?>   # an HTML tag
    | !\[
"""
_MARKS = "*_`#|[]\\~"

MARKUP = re.compile(
    rf"^(?:{_AT_LINE_START}) | {_IN_LINE} | [{re.escape(_MARKS)}] | [^\S\n]+ | \n",
    re.VERBOSE | re.MULTILINE,
)
# Each alternative starts with a fixed character, so `re` can skip from one of those to the next.
_STRUCTURE = re.compile(rf"\n(?:{_AT_LINE_START}) | {_IN_LINE}", MARKUP.flags)

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
"""Scripts without spaces between words, and Korean, whose endings defeat matching by word."""

_WORD_CHARACTER = rf"[^\W_{UNSPACED}]"
_INSIDE_WORD = re.compile(
    rf"(?<={_WORD_CHARACTER})(?={_WORD_CHARACTER})|(?<=\d[.,])(?=\d)|(?<=\d)(?=[.,]\d)"
)


def fold(text: str, dropped: re.Pattern[str]) -> str:
    """`dropped.sub("", text)` for `SPACE` or `MARKUP`, at several times the speed."""
    common = " \n"
    if dropped is MARKUP:
        text, common = _STRUCTURE.sub("", f"\n{text}"), common + _MARKS
    kept = text.encode(errors="surrogatepass").translate(None, common.encode())
    return "".join(kept.decode(errors="surrogatepass").split())


class Folded:
    """A text without the matches of `dropped`, which remembers where each character stood."""

    def __init__(self, original: str, dropped: re.Pattern[str]) -> None:
        self.original = original
        self.dropped = dropped
        self.text = fold(original, dropped)

    def find(self, passage: str) -> Iterator[Span]:
        """Each place in the original where `passage` stands, once both are folded."""
        needle = fold(passage, self.dropped)
        at = self.text.find(needle) if needle else -1
        while at >= 0:
            yield self.unfold(Span(at, at + len(needle)))
            at = self.text.find(needle, at + 1)

    def likest(self, folded: str, at_least: float) -> Span | None:
        """The stretch of the original most like a folded text, in whole words."""
        match = fuzz.partial_ratio_alignment(folded, self.text, score_cutoff=at_least)
        if not match or match.dest_start == match.dest_end:
            return None
        start, end = self.unfold(Span(match.dest_start, match.dest_end))
        while splits_a_word(self.original, Span(start, start)):
            start -= 1
        while splits_a_word(self.original, Span(end, end)):
            end += 1
        return Span(start, end)

    def unfold(self, span: Span) -> Span:
        """From positions in the folded text to positions in the original."""
        starts, folded_starts = self._runs

        def original(position: int) -> int:
            run = bisect_right(folded_starts, position, hi=len(starts)) - 1
            return starts[run] + position - folded_starts[run]

        return Span(original(span.start), original(span.end - 1) + 1)

    def positions(self, span: Span) -> range:
        """The positions in the folded text that a span of the original holds."""
        starts, folded_starts = self._runs

        def folded(position: int) -> int:
            run = bisect_right(starts, position) - 1
            return min(folded_starts[run] + position - starts[run], folded_starts[run + 1])

        return range(folded(span.start), folded(span.end))

    @cached_property
    def _runs(self) -> tuple[Sequence[int], Sequence[int]]:
        """Where each run of kept characters starts: in the original, and in the folded text."""
        gaps = map(re.Match.span, self.dropped.finditer(self.original))
        edges = [0, *chain.from_iterable(gaps), len(self.original)]
        starts, ends = edges[::2], edges[1::2]
        return array("I", starts), array("I", accumulate(map(sub, ends, starts), initial=0))


def words(text: str) -> list[str]:
    """The words of scripts that set them apart with spaces."""
    return re.findall(f"{_WORD_CHARACTER}+", text)


def splits_a_word(text: str, span: Span) -> bool:
    """Whether a span starts or ends inside a word or number, as "30 days" does in "130 days"."""
    return any(_INSIDE_WORD.match(text, edge) for edge in span)
