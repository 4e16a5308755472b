"""A table of plain text, which can be drawn in a terminal or written as Markdown."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import ParamSpec

from rich import box
from rich.console import Console, ConsoleOptions
from rich.table import Table as RichTable
from rich.text import Text

P = ParamSpec("P")
Rows = Iterator[Sequence[str]]

_MARKDOWN_MARK = re.compile(r"([\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])|(?<!\w)[@#])")
_WORD = re.compile(r"([^\s`|]+)")
_LINKED = re.compile(r"://|www\.|@[\w-]*\.[\w.-]*[a-z]|(?<![a-z0-9])@\w|#\d|\bGH-\d", re.IGNORECASE)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_FIRST_TO_GO = ("detects",)
_STYLES = {
    "green": ("pass", "improved", "deployed"),
    "yellow": ("undecided", "inconclusive", "incomplete", "marginal", "warning"),
    "bold red": ("blocked", "regression", "below_floor", "above_ceiling", "failed"),
}


@dataclass(frozen=True)
class Table:
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[RichTable]:
        """In a narrow terminal, sentences wrap and names and figures stay whole."""
        columns = list(zip_longest(self.headings, *self.rows, fillvalue=""))
        if sum(max(map(len, column)) + 2 for column in columns) > options.max_width:
            columns = [column for column in columns if column[0] not in _FIRST_TO_GO]
        words = [max(map(len, " ".join(column).split()), default=0) for column in columns]
        has_room = sum(words) + 2 * len(words) <= options.max_width
        table = RichTable(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
        for column, word in zip(columns, words, strict=True):
            whole = has_room and word == max(map(len, column))
            table.add_column(Text(printable(column[0])), overflow="fold", no_wrap=whole)
        for row in list(zip(*columns, strict=True))[1:]:
            table.add_row(*(Text(printable(cell), style_of(cell)) for cell in row))
        yield table

    def markdown(self) -> str:
        lines = [map(escape, self.headings), ["---"] * len(self.headings)]
        lines += [map(escape, row) for row in self.rows]
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def columns(*headings: str) -> Callable[[Callable[P, Rows]], Callable[P, Table]]:
    """Make a function that yields rows give a `Table` with these headings."""
    return lambda rows: lambda *args, **kwargs: Table(headings, list(rows(*args, **kwargs)))


def escape(text: str) -> str:
    """Users' text as one line of Markdown that shows just that text.

    GitHub links addresses, mentions and issue numbers even behind a backslash, but not in code.
    """
    pieces = _WORD.split(" ".join(printable(text).split()))
    return "".join(
        f"`{piece}`" if _LINKED.search(piece) else _MARKDOWN_MARK.sub(r"\\\1", piece)
        for piece in pieces
    )


def printable(text: str) -> str:
    """Users' text without the characters that would steer a terminal."""
    return _CONTROL.sub("", text)


def style_of(word: str) -> str:
    return next((style for style, words in _STYLES.items() if word in words), "")
