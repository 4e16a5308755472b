"""The step between a table and what is made of it: each field is a column, or a path into one."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.visitor import TreeInterpreter

from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.tables.formats import blank, column_name
from rag_eval_pipeline.tables.reading import Row, read_table, spelt

Fields = Mapping[str, Sequence[str]]
"""Each field with its paths. A row gives it the value of the first that it has."""

_DEPTH = 3
_SAMPLE = 1000  # rows


class _AnySpelling(TreeInterpreter):
    def visit_field(self, node: Any, value: object) -> object:
        if not isinstance(value, Mapping):
            return None
        name = column_name(node["value"])
        return next((inner for key, inner in value.items() if column_name(key) == name), None)


def pick(row: Row, path: str) -> Any:
    """The cell of the column `path`, or else what that JMESPath finds in the row."""
    if (column := column_name(path)) in row.cells or re.fullmatch(r"\w*", path):
        return row.cells.get(column)
    try:
        cells = {name: spelt(value) for name, value in row.cells.items()}
        return _AnySpelling().visit(jmespath.compile(path).parsed, cells)
    except JMESPathError:  # a heading that is no path, or a row without what a function needs
        return None


def mapped(row: Row, fields: Fields) -> Row:
    found = {name: (pick(row, path) for path in paths) for name, paths in fields.items()}
    cells = {name: next((v for v in values if _filled(v)), None) for name, values in found.items()}
    return Row(row.where, {name: value for name, value in cells.items() if value is not None})


def checked(given: Mapping[str, str], allowed: Collection[str], rows: Sequence[Row]) -> Fields:
    """A user's mapping. An empty path leaves its field out."""
    fields = {column_name(name): (path.strip(),) for name, path in given.items()}
    for name, (path,) in fields.items():
        if name not in allowed:
            raise UserError(f"There is no field '{name}' to map. There are: {', '.join(allowed)}.")
        if path and rows and not any(_filled(pick(row, path)) for row in rows):
            there = ", ".join(list(columns_of(rows))[:30])
            raise UserError(f"No row has anything at '{path}', for `{name}`. There are: {there}.")
    return {name: paths if paths[0] else () for name, paths in fields.items()}


def read_mapped(
    path: Path, expected: Collection[str], allowed: Collection[str], given: Mapping[str, str]
) -> Iterator[Row]:
    """A table's rows, with the fields that a user has mapped beside its own columns."""
    rows = read_table(path, (*expected, *map(column_name, given.values())), any_header=True)
    fields = checked(given, allowed, sample := list(islice(rows, _SAMPLE)))
    for row in chain(sample, rows):
        own = {name: value for name, value in row.cells.items() if name not in fields}
        yield Row(row.where, own | mapped(row, fields).cells) if fields else row


@dataclass
class Column:
    """A column, or one key of the objects in a column."""

    path: str
    keys: tuple[str, ...]
    values: list[Any] = field(default_factory=list)

    @cached_property
    def words(self) -> set[str]:
        return set(re.findall(r"[^\W_]+", " ".join(self.keys)))

    @cached_property
    def texts(self) -> list[str]:
        """Its values, and the items of its lists. None if they are objects."""
        items = self.values[:50]
        for _ in range(2):
            items = [i for item in items for i in (item if isinstance(item, list) else [item])]
        if any(isinstance(item, Mapping | list) for item in items):
            return []
        return [Row("", {"": item}).text("") or "" for item in items if not blank(item)]

    @property
    def length(self) -> float:
        return sum(map(len, self.texts)) / max(len(self.texts), 1)


def columns_of(rows: Iterable[Row]) -> dict[str, Column]:
    """By path. A heading such as `inputs.query` counts as a key in `inputs`."""
    found: dict[str, Column] = {}

    def note(path: str, stem: str, keys: tuple[str, ...], value: object) -> None:
        if not _filled(value):
            return
        found.setdefault(path, Column(path, keys)).values.append(value)
        stem, items = (f"{stem}[]", value) if isinstance(value, list) else (stem, [value])
        for item in items if len(keys) < _DEPTH else ():
            for key, inner in item.items() if isinstance(item, Mapping) else ():
                below = f"{stem}.{_quoted(column_name(key))}"
                note(below, below, (*keys, column_name(key)), inner)

    for row in rows:
        for name, value in row.cells.items():
            note(name, _quoted(name), tuple(name.split(".")), spelt(value))
    return found


def _quoted(name: str) -> str:
    return name if name.isascii() and name.isidentifier() else json.dumps(name, ensure_ascii=False)


def _filled(value: object) -> bool:
    return not blank(value) and value not in ([], {})
