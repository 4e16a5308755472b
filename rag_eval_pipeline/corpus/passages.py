"""The statements in a document's prose, each with the headings that it stands under."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from markdown_it import MarkdownIt

from rag_eval_pipeline.corpus.quotes import quote_at
from rag_eval_pipeline.domain.cases import Evidence
from rag_eval_pipeline.domain.documents import Document, Span
from rag_eval_pipeline.text.folding import UNSPACED
from rag_eval_pipeline.text.sentences import sentence_spans

# Indented text is more often a note or a plain-text paragraph than code.
_MARKDOWN = MarkdownIt().enable("table").disable("code")
_WORD = re.compile(rf"[{UNSPACED}]{{1,2}}|[^\s{UNSPACED}]+")
_FEWEST_WORDS, _MOST_WORDS = 6, 45
_STATEMENT = re.compile(r"[^|{}]+[.。।]")
_GOES_ON = re.compile(
    r"""(?:(?:it|its|they|their|he|she|his|her|this|that|these|those|such|both|here|there|then
      |however|but|and|or|so|thus|also|instead|otherwise|yes|no,|similarly|additionally|finally
      |alternatively|consequently|therefore|for\ example|for\ instance|as\ such|in\ addition
      |in\ (?:other\ words|contrast|particular|short)|several|some|others|e\.g|i\.e
      |er|es|sie|dies\w*|il|elle|cela|ceci|esto|ello)\b|[这它他她该其此])""",
    re.IGNORECASE | re.VERBOSE,
)
_POINTS_AWAY = re.compile(
    r"""\b(?:see|refer\ to|read\ (?:more|on|the)|learn\ more|check\ out|documentation
      |from\ here|(?:this|these)\ (?:file|approache)s?|the\ following|above|below
      |(?:this|these|that)\ (?:case|example|page|guide|section|document|option|setting|behavior|way)
      |the\ (?:former|latter|given|specified|provided)|we|our|let's)\b""",
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True)
class Passage:
    document: Document
    span: Span
    heading: str

    @property
    def source(self) -> str:
        return self.document.text[self.span.start : self.span.end]

    @cached_property
    def text(self) -> str:
        return plain(self.source)

    @property
    def topic(self) -> str:
        return ": ".join(filter(None, dict.fromkeys((self.document.title, self.heading))))

    @property
    def titled(self) -> str:
        return f"{self.topic}. {self.text}" if self.topic else self.text

    @property
    def evidence(self) -> Evidence:
        return quote_at(self.document, self.span)

    @property
    def stands_alone(self) -> bool:
        """Whether it states something that can be understood without the text around it."""
        return bool(
            _FEWEST_WORDS <= len(_WORD.findall(self.text)) <= _MOST_WORDS
            and _STATEMENT.fullmatch(self.text)
            and not _GOES_ON.match(self.text)
            and not _POINTS_AWAY.search(self.text)
        )

    def overlaps(self, doc_id: str, span: Span) -> bool:
        start, end = self.span
        return doc_id == self.document.id and span.start < end and start < span.end


def passages_of(document: Document) -> Iterator[Passage]:
    """Each sentence outside code and tables. One that goes on from the last includes that one."""
    for paragraph, heading in _paragraphs(document.text):
        last: Span | None = None
        for start, end in sentence_spans(document.text[paragraph.start : paragraph.end]):
            span = Span(paragraph.start + start, paragraph.start + end)
            goes_on = _GOES_ON.match(document.text, span.start)
            whole = Span(last.start, span.end) if last and goes_on else span
            yield Passage(document, whole, heading)
            last = span


def plain(markdown: str) -> str:
    """One line without links and emphasis. Code keeps its backticks, which mark identifiers."""
    (line,) = _MARKDOWN.parseInline(" ".join(markdown.split()))
    return "".join(
        f"`{token.content}`" if token.type == "code_inline" else token.content
        for token in line.children or ()
        if token.type in ("text", "code_inline", "html_inline")
    )


def _paragraphs(text: str) -> Iterator[tuple[Span, str]]:
    starts = [0, *(match.end() for match in re.finditer(r"\r\n?|\n", text)), len(text)]
    tokens, heading = _MARKDOWN.parse(text), ""
    for token, content in pairwise(tokens):
        if token.type == "heading_open" and token.markup.startswith("#"):
            heading = plain(content.content).partition(" {")[0]  # without its attributes
        elif token.type == "paragraph_open" and token.map:
            yield Span(starts[token.map[0]], starts[token.map[1]]), heading
