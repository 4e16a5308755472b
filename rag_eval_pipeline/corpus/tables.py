"""The one reader of users' tables: documents, cases, reviews and recorded replies."""

import ast
import csv
import io
import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.text import read_text

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 20  # rows

csv.field_size_limit(2**31 - 1)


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
        return None if value is None else str(value).strip() or None

    def items(self, *names: str) -> list[Any]:
        """A cell as a list, whether it holds one, spells one in JSON or Python, or is one item."""
        value = self.get(*names)
        if isinstance(value, str):
            value = _spelt_list(value.strip())
        if value is None:
            return []
        return list(value) if isinstance(value, list | tuple) else [value]

    def error(self, message: str) -> UserError:
        return UserError(f"{self.where}: {message}")


def read_table(path: Path, expected: Collection[str]) -> Iterator[Row]:
    """The rows that are not empty. The header is the first row to name an `expected` column."""
    if (reader := _READERS.get(path.suffix.lower())) is None:
        raise UserError(f"Cannot read {path}. Save it as one of: {', '.join(_READERS)}.")
    for place, record in reader(path, expected):
        where = f"{path}, {place}"
        if not isinstance(record, Mapping):
            raise UserError(f"{where}: expected an object with keys such as {_list(expected)}.")
        cells = {column_name(k): v for k, v in record.items() if v is not None and v != ""}
        if any(not isinstance(value, str) or value.strip() for value in cells.values()):
            yield Row(where, cells)


def column_name(heading: object) -> str:
    return re.sub(r"[\s-]+", "_", str(heading).strip().lower())


def load_json(text: str, where: object) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{where}: not valid JSON ({error}).") from None


Records = Iterable[tuple[str, object]]


def _jsonl(path: Path, expected: Collection[str]) -> Records:
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip():
            yield f"line {number}", load_json(line, f"{path}, line {number}")


def _json(path: Path, expected: Collection[str]) -> Records:
    content = load_json(read_text(path), path)
    items = content if isinstance(content, list) else [content]
    return ((f"item {number}", item) for number, item in enumerate(items, 1))


def _parquet(path: Path, expected: Collection[str]) -> Records:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        rows = pq.read_table(path).to_pylist()
    except (OSError, pa.ArrowException) as error:
        raise UserError(f"Cannot read {path} as Parquet: {error}") from None
    return ((f"row {number}", row) for number, row in enumerate(rows, 1))


def _delimited(path: Path, expected: Collection[str]) -> Records:
    text = read_text(path)
    top = text.split("\n", _HEADER_WITHIN)[:_HEADER_WITHIN]

    def header_width(delimiter: str) -> int:
        headers = (row for row in csv.reader(top, delimiter=delimiter) if _names_any(row, expected))
        return len(next(headers, ()))

    delimiter = max(_DELIMITERS, key=header_width)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        yield from _under_header(path, reader, expected)
    except csv.Error as error:
        raise UserError(f"{path}, line {reader.line_num}: {error}. Check its quotes.") from None


def _under_header(path: Path, grid: Iterable[Sequence[Any]], expected: Collection[str]) -> Records:
    rows = enumerate(grid, 1)
    header = next((row for _, row in rows if _names_any(row, expected)), None)
    if header is None:
        raise UserError(f"{path}: found no header row with a column such as {_list(expected)}.")
    names = [column_name(heading) for heading in header if heading]
    if repeated := {name for name in names if names.count(name) > 1}:
        raise UserError(f"{path}: the header has {_list(repeated)} twice. Rename one column.")
    for number, row in rows:
        if any(row[len(header) :]):
            raise UserError(
                f"{path}, row {number}: more cells than the header has. "
                "Put quotes around text that holds the separator."
            )
        if list(row) != list(header):
            yield f"row {number}", dict(zip(header, row, strict=False))


def _names_any(row: Sequence[object], expected: Collection[str]) -> bool:
    return any(column_name(cell) in expected for cell in row)


def _spelt_list(text: str) -> object:
    if text.startswith(("[", "{")):
        for parse in (json.loads, ast.literal_eval):
            try:
                return parse(text)
            except (ValueError, SyntaxError, TypeError, RecursionError):
                continue
    return text or None


def _list(names: Collection[str]) -> str:
    return " or ".join(f"`{name}`" for name in list(names)[:3])


_READERS: dict[str, Callable[[Path, Collection[str]], Records]] = {
    ".jsonl": _jsonl,
    ".ndjson": _jsonl,
    ".json": _json,
    ".csv": _delimited,
    ".tsv": _delimited,
    ".parquet": _parquet,
}
