"""Text with its layout taken out, so that a passage is found however it was wrapped."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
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
        return Span(self._origins[span.start], self._origins[span.end - 1] + 1)

    def positions(self, span: Span) -> range:
        """The positions in the folded text that a span of the original holds."""
        return range(bisect_left(self._origins, span.start), bisect_left(self._origins, span.end))

    @cached_property
    def _origins(self) -> Sequence[int]:
        """Where each character of the folded text stands in the original."""
        text = self.original
        if self.dropped is MARKUP:
            text = _STRUCTURE.sub(lambda found: " " * len(found[0]), f"\n{text}")[1:]
            for mark in _MARKS:
                text = text.replace(mark, " ")
        characters = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<U1")
        kept = np.flatnonzero(~np.strings.isspace(characters))
        return kept.astype(np.min_scalar_type(len(text))).data


def words(text: str) -> list[str]:
    """The words of scripts that set them apart with spaces."""
    return re.findall(f"{_WORD_CHARACTER}+", text)


def splits_a_word(text: str, span: Span) -> bool:
    """Whether a span starts or ends inside a word or number, as "30 days" does in "130 days"."""
    return any(_INSIDE_WORD.match(text, edge) for edge in span)
