"""The one reader of users' tables: documents, cases, reviews and recorded replies."""

import ast
import json
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from math import isnan
from pathlib import Path
from typing import Any

from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.tables.cells import ShownNumber
from rag_eval_pipeline.tables.formats import TableFile, blank, column_name, either, read_records

_DECIMAL_COMMA = re.compile(r"(?!-?[1-9]\d{0,2},\d{3}$)-?\d+,\d+(?:[eE][-+]?\d+)?")
_STRING = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
# NumPy prints no commas, and Python would read ['a' 'b'] as one string.
_NUMPY_LIST = re.compile(rf"\[(?:\s*+(?:{_STRING}|\d++)){{2,}}+\s*\]", re.DOTALL)


@dataclass(frozen=True)
class Row:
    """Cells by column name, in `lower_snake_case`. Empty cells are left out."""

    where: str
    cells: dict[str, Any]

    def get(self, *names: str) -> Any:
        """The first of the columns `names` that this row has."""
        return next((self.cells[name] for name in names if name in self.cells), None)

    def text(self, *names: str) -> str | None:
        value = self.get(*names)
        if isinstance(value, float) and value.is_integer():
            value = int(value)  # one empty cell makes pandas save the id 7 as 7.0
        if isinstance(value, Mapping):
            value = json.dumps(value, ensure_ascii=False, default=str)
        return None if value is None else str(value).strip() or None

    def number(self, name: str) -> float | None:
        """A cell as a number. A decimal comma is read where it cannot separate thousands."""
        if isinstance(cell := self.get(name), ShownNumber):
            return cell.number
        if (text := self.text(name)) is None or text.lower() in ("nan", "na", "n/a", "null"):
            return None
        try:
            return float(text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text)
        except ValueError:
            raise self.error(f"{name} is '{text}'. Write a bare number, such as 1234.5.") from None

    def items(self, *names: str) -> list[Any]:
        """A cell as a list, whether it holds one, spells one in JSON or Python, or is one item."""
        value = spelt(self.get(*names))
        if value is None:
            return []
        items = value if isinstance(value, list | tuple) else [value]
        return [_named(item) if isinstance(item, Mapping) else item for item in items]

    def mapping(self, *names: str) -> dict[str, Any] | None:
        """A cell that holds or spells one, with its keys as they were written."""
        value = spelt(self.get(*names))
        return dict(value) if isinstance(value, Mapping) else None

    def error(self, message: str) -> UserError:
        return UserError(f"{self.where}: {message}")


def read_table(
    path: Path, expected: Collection[str], *, any_header: bool = False, encoding: str | None = None
) -> Iterator[Row]:
    """The rows that are not empty. The header is the first row to name an `expected` column.

    With `any_header`, a table that has none of them takes its first full row.
    """
    for place, record in read_records(TableFile(path, expected, any_header, encoding)):
        where = f"{path}, {place}"
        if not isinstance(record, Mapping):
            raise UserError(f"{where}: expected an object with keys such as {either(expected)}.")
        cells = {name: value for name, value in _named(record).items() if not blank(value)}
        if cells:
            yield Row(where, cells)


def _named(record: Mapping[Any, Any]) -> dict[str, Any]:
    return {
        column_name(heading): value
        for heading, value in record.items()
        if value is not None and not (isinstance(value, float) and isnan(value))
    }


def spelt(cell: object) -> object:
    """The list or object that a cell spells in JSON or Python, or else the cell."""
    if not isinstance(cell, str):
        return cell
    text = cell.strip()
    if _NUMPY_LIST.fullmatch(text) and len(parts := re.findall(rf"{_STRING}|\d+", text)) > 1:
        text = f"[{','.join(parts)}]"
    if text.startswith(("[", "{")):
        for parse in (json.loads, ast.literal_eval):
            try:
                return parse(text)
            except (ValueError, SyntaxError, TypeError, RecursionError):
                continue
    return text or None
