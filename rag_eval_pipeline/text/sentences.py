"""Splitting prose, lists and tables into sentences."""

import re

import regex

from rag_eval_pipeline.domain.documents import Span

_MARKER = r"(?:[-*+•]|\d{1,3}[.)]|\#{1,6}|>)[ \t]"
_BOUNDARY = regex.compile(
    rf"""
      (?P<stop>[.!?]+["'”’)\]*_]*)(?=\s+[^\s\p{{SB=Lower}}])  # a full stop before a new start
    | (?![!?])\p{{SB=STerm}}+[”’」』）]*                # other scripts' stops, by Unicode
    | \n(?=[ \t]*(?:\n|{_MARKER}|\||```))               # a blank line, or a new block
    | ^[ \t]*(?:\#{{1,6}}[ \t]|\||```).*                # a heading, table row or fence is a line
    """,
    regex.VERBOSE | regex.MULTILINE,
)
_LEADING = re.compile(rf"\s*(?:{_MARKER}\s*)*")
_ABBREVIATION = re.compile(
    r"(?:(?<![\w°])[A-Z]|\b(?:e\.g|i\.e|vs|cf|ca|c|v|approx|Mr|Mrs|Ms|Dr|Prof|St|No|Fig|bzw))$"
)
_LIST_NUMBER = re.compile(r"\s*\d{1,3}")
_PIECE = re.compile(r"\S.{0,500}(?!\S)|\S{1,500}")
_WORD = re.compile(r"[^\W_]")


def sentence_spans(text: str) -> list[Span]:
    """Where each sentence stands, without its list marker. A wrapped line is not a break."""
    spans, start = [], 0
    for match in _BOUNDARY.finditer(text):
        if match["stop"] == "." and (
            _ABBREVIATION.search(text, max(start, match.start() - 8), match.start())
            or _LIST_NUMBER.fullmatch(text, start, match.start())
        ):
            continue
        spans.append(_trim(text, start, match.end()))
        start = match.end()
    spans.append(_trim(text, start, len(text)))
    return [span for span in spans if _WORD.search(text, *span)]


def sentences(text: str) -> list[str]:
    return [" ".join(text[start:end].split()) for start, end in sentence_spans(text)]


def pieces(sentence: str) -> list[str]:
    """A sentence, cut between words if it runs on for longer than any real one."""
    return _PIECE.findall(sentence)


def _trim(text: str, start: int, end: int) -> Span:
    leading = _LEADING.match(text, start, end)
    start = leading.end() if leading else start
    return Span(start, start + len(text[start:end].rstrip()))
