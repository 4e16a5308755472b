"""Text as a reader sees it, so that a passage is found however it was marked up or typeset."""

import html
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from enum import Enum
from functools import cache, cached_property
from typing import Literal
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz

from rag_eval_pipeline.domain.documents import Span


class Folding(Enum):
    SPACE = "without white space"
    """For a passage that is cut in the middle of its markup, and so reads differently alone."""
    MARKUP = "as a reader sees it, without white space"


SPACE, MARKUP = Folding.SPACE, Folding.MARKUP

# By name, since `<version>` in a command is text.
_TAGS = (
    "a|abbr|b|blockquote|br|center|code|dd|del|details|div|dl|dt|em|figcaption|figure|font|h[1-6]|hr"
    "|i|img|ins|kbd|li|mark|ol|p|pre|s|samp|section|small|span|strong|sub|summary|sup|table|tbody|td"
    "|th|thead|tr|tt|u|ul|var"
)
# Each alternative starts with a fixed character, so `re` can skip from one of those to the next.
# A group is text that stays.
_STRUCTURE = re.compile(
    rf"""\n(?:
        [ \t>]*(?:(?:[-+•]|\d{{1,3}}[.)])[ \t]+)+      # a list marker
      | [ \t>]*(?:```|~~~).*                        # a code fence, with its language
      | [ \t>]*(?:!!!|\?\?\?\+?|:::+|///+)[ \t]*\w*   # an admonition, with its kind
      | [ \t]*\[[^\]\n^]+\]:[ \t]+\S*[/.\#]\S*[ \t]*$   # where a reference link leads
      | [ \t]*>[ \t>]*                              # a block quote
      | [ \t|:=-]{{3,}}$                              # a rule, under a heading or in a table
    )
    | \]\((?:[^()\n]|\([^()\n]*\)){{0,500}}(?:\)|\Z)   # a link's target
    | \[(?<![\w\]]\[)([^\[\]]{{1,200}})\]\[[A-Za-z][^\[\]\n]*\]   # a reference link
    | <(https?://[^\s<>]+)>
    | </?(?i:{_TAGS})(?:\s[^<>]{{0,1000}})?/?>
    | <!--(?s:.{{0,5000}}?)-->
    | \{{[ :]*[.\#][A-Za-z][^{{}}\n;]*\}} | \{{:?[ ]?target=[^{{}}\n]*\}}   # a list of attributes
    | &\#?\w{{2,8}};
    | -(?<=[^\W\d_]-)(?=[ ]?\n[^\W\d_])   # a hyphen that breaks a word at a line's end
    | !(?=\[)""",
    re.VERBOSE | re.MULTILINE,
)
_MARKS = "*_`#|[]\\~"
_TYPESET = {
    "‘’‚‛′": "'",
    "“”„‟″«»": '"',
    "‐‑‒–—−": "-",
    "…": "...",
    "\u00ad\u200b\u2060\ufeff\ufe0f": "",
}
_PLAIN = {character: plain for group, plain in _TYPESET.items() for character in group}
_NOT_ASCII = re.compile(r"[^\0-\x7f]+")
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
"""Scripts without spaces between words, and Korean, whose endings defeat matching by word."""

_WORD_CHARACTER = rf"[^\W_{UNSPACED}]"
_WORD = re.compile(rf"~?{_WORD_CHARACTER}+\#?")
_EMPHASIS = re.compile(r"(?<!\d)\*+|\*+(?!\d)|[`\\]|~~")
_INSIDE_WORD = re.compile(
    rf"(?<={_WORD_CHARACTER})(?={_WORD_CHARACTER})|(?<=\d[.,])(?=\d)|(?<=\d)(?=[.,]\d)"
)


def fold(text: str, folding: Folding) -> str:
    dropped = " \n"
    if folding is MARKUP:
        text, dropped = _plainly(unmarked(text)), dropped + _MARKS
    # Deleting bytes is several times as fast as any pattern.
    kept = text.encode(errors="surrogatepass").translate(None, dropped.encode())
    return "".join(kept.decode(errors="surrogatepass").split())


def unmarked(text: str) -> str:
    """With spaces in place of links' targets, tags and the like, so that nothing moves."""

    def blank(found: re.Match[str]) -> str:
        kept = f" {found[found.lastindex]}" if found.lastindex else ""
        if found[0].startswith("&"):
            kept = html.unescape(found[0])
        return ("\n" if found[0].startswith("\n") else kept).ljust(len(found[0]))

    return _STRUCTURE.sub(blank, f"\n{text}")[1:]


def _plainly(text: str) -> str:
    return text if text.isascii() else _NOT_ASCII.sub(lambda m: "".join(map(_plain, m[0])), text)


@cache
def _plain(character: str) -> str:
    """Straight, and with its accents apart. Only ligatures lose more: x² is not x2."""
    form: Literal["NFD", "NFKD"] = "NFKD" if "\ufb00" <= character <= "\ufb06" else "NFD"
    return _PLAIN.get(character, normalize(form, character))


class Folded:
    """A folded text that remembers where each character stood."""

    def __init__(self, original: str, folding: Folding) -> None:
        self.original = original
        self.folding = folding
        self.text = fold(original, folding)

    def find(self, passage: str) -> Iterator[Span]:
        """Each place in the original where `passage` stands, once both are folded."""
        needle = fold(passage, self.folding)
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
        if self.folding is MARKUP:
            text = unmarked(text)
        codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
        sizes = _sizes(self.folding).take(codes, mode="clip")
        if self.folding is MARKUP:
            for at in np.flatnonzero(codes > 0x7F).tolist():
                sizes[at] = len(_plain(text[at]).strip())
        return np.repeat(np.arange(len(text), dtype=np.min_scalar_type(len(text))), sizes).data


@cache
def _sizes(folding: Folding) -> NDArray[np.uint8]:
    """By code point, 0 if the folding drops it. No white space comes after U+3000."""
    marks = _MARKS if folding is MARKUP else ""
    return np.array([not (c.isspace() or c in marks) for c in map(chr, range(0x3002))], np.uint8)


def words(text: str) -> list[str]:
    """As a reader sees them, in scripts that set them apart with spaces. C# is not C."""
    return _WORD.findall(normalize("NFC", _plainly(_EMPHASIS.sub("", unmarked(text)))))


def splits_a_word(text: str, span: Span) -> bool:
    """Whether a span starts or ends inside a word or number, as "30 days" does in "130 days"."""
    return any(_INSIDE_WORD.match(text, edge) for edge in span)
