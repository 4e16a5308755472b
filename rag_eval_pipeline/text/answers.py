"""The one reader of answers: from Markdown, as chat apps write it, to the parts that say something.

Reasoning, courtesies and lists of sources are left out. Citations are taken off their sentences.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Literal

import regex

from rag_eval_pipeline.text.remarks import ATTRIBUTION, KIND, is_courtesy, without_courtesies
from rag_eval_pipeline.text.sentences import sentence_spans

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

Form = Literal["prose", "heading", "item", "row", "code"]

_THOUGHT = r"(?:think|thinking|thoughts?|reasoning|analysis|scratchpad|reflection)"
_REASONING = re.compile(
    rf"""(?<!`)[<\[◁]({_THOUGHT})(?:\s[^<>]*)?[>\]▷].*?[<\[◁]/\1[>\]▷]
    | \A\s*<{_THOUGHT}>.*                            # it was cut off
    | \A(?:(?!<{_THOUGHT}[\s>]).)*?(?<!`)</{_THOUGHT}>  # the chat template held the opening tag
    | <details[^<>]*>\s*<summary>\W*{_THOUGHT}.*?</details>
    | ^```{_THOUGHT}\n.*?^```""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL | re.MULTILINE,
)
_NUMBERED = rf"(?:\^|(?:{KIND}|doc|ref|cite|citation)[ :_]{{0,2}})?\d{{1,3}}"
_CITATION = re.compile(
    rf"""\ ?(?:\[{{1,2}}{_NUMBERED}(?:\ ?[,;–-]\ ?{_NUMBERED})*\]{{1,2}}(?:,\ ?(?=\[))?
    | 【\d[^】]*】 | <sup>[\[\]\d,\ ]+</sup> | [\[(]sources?:[^\])]*[\])])
    | {ATTRIBUTION}""",
    re.VERBOSE | re.IGNORECASE,
)
_CITED = re.compile(
    rf"(?:[\[【^>]|\b(?:{KIND}|doc|ref|cite|citation)[ :_#]{{0,2}})"
    r"(\d+(?:[ ,;&–and-]+\d+)*)\b(?![.:/]\w)",
    re.IGNORECASE,
)
_SOURCES_LABEL = re.compile(
    r"""\W*(?:(?:here\ are\ )?(?:the|my)\ )?(?:(?:relevant|related|cited|retrieved|useful)\ )?
    (?:sources?(?:\(s\)|\ documents)?|references?|citations?|footnotes|bibliography|works\ cited
      |(?:learn|read)\ more|further\ reading|see\ also|more\ info\w*|links
      |(?:documents|passages)(?=\ (?:used|consulted|cited)))
    (?:\ (?:i\ )?(?:used|consulted|cited)|\ (?:and|&)\ [\w\ ]{1,20})?
    \ ?(?:\(\d+\))?(?::(?P<rest>.*)|\W*)""",
    re.VERBOSE | re.IGNORECASE,
)
_SOURCE_ENTRY = re.compile(r"\[\^\w+\]:.*|\[\d+\]:? (?:[^.]|\.\S)*|<?https?://\S+")
_TAG = re.compile(
    r"\*\*+|</?(?:[biup]|em|strong|mark|span|div|a|[uo]l|small|code|details|summary|answer)"
    r"(?: [^<>]*)?>"
)
_BREAK = regex.compile(
    r"<br ?/?>|</?li>|(?:(?![©®™↔])\p{Extended_Pictographic}[\ufe0f\u200d\p{Emoji_Modifier}]*)+"
    r"(?=\s*(?:\p{Lu}|$))"
)
_WRITTEN_OUT = re.compile(r"(?:[A-Z][a-z]*,? [^=(){}\n]+[.!] *(?:\n+|$))++")
_CODE_MARK = 0xF0000  # private characters stand in for inline code while a text is cut up


@dataclass(frozen=True)
class Part:
    """A sentence without its markup, a table's row, or a block of code."""

    form: Form
    text: str
    code: tuple[str, ...] = ()
    """What it sets as code."""
    language: str = ""
    cites: tuple[int, ...] = ()
    """The ranks of the contexts that it cites."""


def without_reasoning(answer: str) -> str:
    said, blocks = _REASONING.subn("\n\n", answer)
    return said.strip() if blocks else answer


def cites(answer: str) -> bool:
    return bool(_CITATION.search(answer)) and any(part.cites for part in read_answer(answer))


def read_answer(answer: str) -> list[Part]:
    from markdown_it.tree import SyntaxTreeNode

    text = without_reasoning(answer)
    if not re.search(r"(?m)^\s*1[.)] +\S", text):
        text = re.sub(r"(?m)^(\d+)\.(?!\d)", r"\1\\.", text)  # "1990." opens no list
    reader = _Reader()
    reader.blocks(SyntaxTreeNode(_parser().parse(text)).children, "prose")
    return reader.parts


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # In a chat an indent is no code, a rule makes no heading, and `[1]: ...` names a source.
    return MarkdownIt("js-default").disable(["code", "lheading", "reference"])


class _Reader:
    def __init__(self) -> None:
        self.parts: list[Part] = []
        self._code: list[str] = []
        self._in_sources = False

    def blocks(self, nodes: Sequence["SyntaxTreeNode"], form: Form) -> None:
        for node in nodes:
            if node.type == "fence":
                self._fence(re.split(r"[\s{:]", node.info.strip().lower())[0], node.content.strip())
            elif node.type == "table":
                self._table(node)
            elif node.type == "heading":
                self._in_sources = False
                self._paragraph(self._inline(node), "heading")
            elif node.type == "paragraph":
                text = self._inline(node)
                bold = form == "prose" and re.fullmatch(r"\*\*[^*.]+\*\*", node.children[0].content)
                self._paragraph(text, "heading" if bold and node.next_sibling else form)
            else:
                self.blocks(node.children, "item" if node.type == "list_item" else form)
            if form == "prose" and node.type.endswith(("_list", "table")):
                self._in_sources = False

    def _fence(self, language: str, code: str) -> None:
        if language in ("markdown", "md") or _WRITTEN_OUT.fullmatch(code):
            self.parts += read_answer(code)
        elif code:
            self.parts.append(Part("code", code, (code,), language))

    def _table(self, table: "SyntaxTreeNode") -> None:
        names, *rows = (
            [self._inline(cell) for cell in row.children]
            for part in table.children
            for row in part.children
        )
        for row in () if self._in_sources else rows:
            cells = (f"{name}: {c}" if name else c for name, c in zip(names, row, strict=True) if c)
            self._add("row", "; ".join(cells))

    def _inline(self, node: "SyntaxTreeNode") -> str:
        if node.type == "code_inline":
            self._code.append(node.content.strip())
            return f"Q{chr(_CODE_MARK + len(self._code) - 1)}"
        if node.type.endswith("break"):
            return "\n"
        if node.type == "text":
            return _TAG.sub("", node.content)
        text = "".join(map(self._inline, node.children))
        if node.type == "link" and re.fullmatch(_NUMBERED, text, re.IGNORECASE):
            return f"[{text}]"
        before = node.previous_sibling if node.type == "em" else None
        return f"*{text}*" if before and before.content[-1:].isdigit() else text  # as in 2*3*4

    def _paragraph(self, text: str, form: Form) -> None:
        lines = [line.strip() for line in _BREAK.sub("\n\n", text).split("\n")]
        kept, listed = "", False
        for line in lines:
            if label := _SOURCES_LABEL.fullmatch(line) if form != "item" else None:
                self._in_sources, listed = True, listed or bool((label["rest"] or "").strip())
            elif self._in_sources:
                listed = listed or (bool(line) and form != "item")
            elif not (_SOURCE_ENTRY.fullmatch(line) and (self.parts or kept)):
                kept += f"{line}\n\n" if line.endswith(":") or is_courtesy(line) else f"{line}\n"
        self._in_sources &= not listed
        for sentence in _sentences(kept):
            if (label := _SOURCES_LABEL.fullmatch(sentence)) and label["rest"] and form != "item":
                break
            self._add(
                "item" if re.search(rf"(?m)^• +{re.escape(sentence[:9])}", kept) else form, sentence
            )

    def _add(self, form: Form, sentence: str) -> None:
        cites = tuple(n for found in _CITATION.finditer(sentence) for n in _numbers(found[0]))
        text = without_courtesies(" ".join(_CITATION.sub("", sentence).split()))
        marks = {
            f"Q{c}": self._code[n]
            for c in text
            if 0 <= (n := ord(c) - _CODE_MARK) < len(self._code)
        }
        for mark, code in marks.items():
            text = text.replace(mark, code)
        if re.search(r"\w", text):
            self.parts.append(Part(form, text, tuple(marks.values()), cites=cites))
        elif cites and self.parts:
            self.parts[-1] = replace(self.parts[-1], cites=self.parts[-1].cites + cites)


def _sentences(text: str) -> Iterator[str]:
    """A citation after a full stop belongs to the sentence before it."""
    moved = re.sub(r"([.!?。।])((?: ?(?:\[[^\[\]]{0,12}\d\]|【[^】]*】))+)", r"\2\1", text)
    return (" ".join(moved[start:end].split()) for start, end in sentence_spans(moved))


def _numbers(citation: str) -> Iterator[int]:
    for listed in _CITED.findall(citation):
        for first, last in re.findall(r"(\d{1,3})(?: ?[–-] ?(\d{1,3}))?", listed):
            yield from range(int(first), max(int(first), int(last or 0)) + 1)
