"""From each kind of table file to its records, with where each one stands."""

import csv
import io
import json
import re
import warnings
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from statistics import median_low
from typing import Any

import yaml

from rag_eval_pipeline.domain import nesting
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.text import read_text
from rag_eval_pipeline.tables.cells import shown

_DELIMITERS = "\x1f,;\t|"  # The first is in no text, so a single column is never split.
_HEADER_WITHIN = 20  # rows
_HOLDERS = ("tests", "cases", "examples", "rows", "items", "data")
_ALIAS_GROWTH = 20

csv.field_size_limit(2**31 - 1)

Records = Iterable[tuple[str, object]]
Grid = Iterable[Sequence[Any]]


@dataclass(frozen=True)
class TableFile:
    path: Path
    expected: Collection[str]
    any_header: bool
    encoding: str | None

    @property
    def text(self) -> str:
        return read_text(self.path, self.encoding)

    @property
    def no_header(self) -> UserError:
        such = either(self.expected)
        return UserError(f"{self.path}: found no header row with a column such as {such}.")


def read_records(table: TableFile) -> Records:
    if is_saved_dataset(table.path):
        return _saved_dataset(table.path)
    if (reader := _READERS.get(table.path.suffix.lower())) is None:
        raise UserError(f"Cannot read {table.path}. Save it as one of: {', '.join(_READERS)}.")
    return reader(table)


def is_text(path: Path) -> bool:
    return _READERS.get(path.suffix.lower()) not in (_workbook, _parquet) and path.is_file()


def is_saved_dataset(path: Path) -> bool:
    """Whether Hugging Face's `save_to_disk` wrote this folder."""
    one_split = (path / "state.json").is_file() and (path / "dataset_info.json").is_file()
    return one_split or (path / "dataset_dict.json").is_file()


def column_name(heading: object) -> str:
    """`Expected Output`, `expected-output` and `expectedOutput` are all `expected_output`."""
    return re.sub(r"[\s-]+|(?<=[a-z])(?=[A-Z])", "_", str(heading).strip()).lower()


def blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def either(names: Collection[str]) -> str:
    return " or ".join(f"`{name}`" for name in list(names)[:3])


def load_json(text: str, where: object) -> Any:
    try:
        return nesting.loads(text)
    except nesting.NestingError as error:
        raise UserError(f"{where}: {error}.") from None
    except ValueError as error:
        raise UserError(f"{where}: not valid JSON ({error}).") from None


def _json(table: TableFile) -> Records:
    """Either ending may hold either form: `Dataset.to_json`, for one, writes a record a line."""
    path, text = table.path, table.text
    whole = path.suffix.lower() == ".json" and not re.match(r"\s*\{.*\}[ \t]*\n\s*\{", text)
    if whole or re.match(r"\s*\[", text):
        return _numbered("item", _json_items(load_json(text, path), table.expected, path))
    lines = ((f"line {number}", line) for number, line in enumerate(text.split("\n"), 1))
    return ((at, load_json(line, f"{path}, {at}")) for at, line in lines if line.strip())


class _Typed(yaml.SafeLoader):
    """Every value is the text that was typed: 007 is not 7, and "no" is not false."""

    yaml_implicit_resolvers = {
        first: [rule for rule in rules if rule[0].endswith((":null", ":merge"))]
        for first, rules in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


def _yaml(table: TableFile) -> Records:
    text = table.text
    try:
        content = yaml.load(text, _Typed)
        pieces = json.JSONEncoder(default=str).iterencode(content)
        if next(islice(pieces, _ALIAS_GROWTH * (len(text) + 1), None), None):
            raise ValueError(f"its aliases make it over {_ALIAS_GROWTH} times as long")
    except (yaml.YAMLError, ValueError, TypeError, RecursionError) as error:
        raise UserError(f"{table.path}: not valid YAML ({' '.join(str(error).split())}).") from None
    return _numbered("item", _json_items(content or [], table.expected, table.path))


def _json_items(content: Any, expected: Collection[str], path: Path) -> list[Any]:
    """The records of a list, of an object around a list, or of an object of columns."""
    if isinstance(content, list):
        column = next(iter(expected), "")
        return [{column: item} if isinstance(item, str) else item for item in content]
    if not isinstance(content, Mapping):
        return [content]
    if not _names_any(list(content), expected):
        lists = [value for value in content.values() if isinstance(value, list)]
        lists = [content[key] for key in _HOLDERS if content.get(key) in lists][:1] or lists
        return _json_items(lists[0], expected, path) if len(lists) == 1 else [content]
    if not all(isinstance(value, list | dict) for value in content.values()):
        return [content]
    columns = [list(c.values()) if isinstance(c, dict) else c for c in content.values()]
    if len({len(column) for column in columns}) > 1:
        raise UserError(f"{path}: its columns are not all of one length.")
    return [dict(zip(content, row, strict=True)) for row in zip(*columns, strict=True)]


def _parquet(table: TableFile) -> Records:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        return _numbered("row", pq.read_table(table.path).to_pylist())
    except (OSError, pa.ArrowException) as error:
        raise UserError(f"Cannot read {table.path} as Parquet: {error}") from None


def _saved_dataset(path: Path) -> Records:
    import datasets

    try:
        saved = datasets.load_from_disk(str(path))
    except (OSError, ValueError, KeyError) as error:
        raise UserError(f"Cannot read {path} as a Hugging Face dataset: {error}") from None
    if not isinstance(saved, datasets.DatasetDict):
        return _numbered("row", saved.to_list())
    splits = (_numbered(f"{name} row", split.to_list()) for name, split in saved.items())
    return chain.from_iterable(splits)


def _workbook(table: TableFile) -> Records:
    """Every sheet that has the header. A formula is read as the value that was last shown."""
    import openpyxl

    def grid(sheet: Any) -> list[list[object]]:
        sheet.reset_dimensions()  # One formatted cell can make a sheet claim a million rows.
        given = ((at, row) for at, row in enumerate(sheet.rows) if row)
        filled = {at: row for at, row in given if any(cell.value is not None for cell in row)}
        rows = (filled.get(at, ()) for at in range(max(filled, default=-1) + 1))
        return [[shown(cell.value, cell.number_format) for cell in row] for row in rows]

    try:
        # openpyxl warns of each Excel feature that it passes over.
        with warnings.catch_warnings(action="ignore"), table.path.open("rb") as file:
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            grids = {s.title: grid(s) for s in book.worksheets if s.sheet_state == "visible"}
    except Exception as error:  # a damaged file fails in the zip, XML or workbook parser
        raise UserError(f"Cannot read {table.path} as an Excel workbook: {error}.") from None
    named = [title for title in grids if _named_header(grids[title], table.expected)]
    if not (titles := named or [title for title in grids if _header_at(grids[title], table)][:1]):
        raise table.no_header
    for title in titles:
        for place, record in _under_header(table, grids[title]):
            yield (f"sheet '{title}', {place}" if len(grids) > 1 else place), record


def _delimited(table: TableFile) -> Records:
    text = table.text
    top = text.split("\n", _HEADER_WITHIN)[:_HEADER_WITHIN]

    def fit(delimiter: str) -> tuple[bool, int]:
        grid = list(csv.reader(top, delimiter=delimiter, skipinitialspace=True))
        width = len(grid[number - 1]) if (number := _header_at(grid, table)) else 0
        return bool(_named_header(grid, table.expected)), width

    if not fit(delimiter := max(_DELIMITERS, key=fit))[1]:
        raise table.no_header
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        yield from _under_header(table, reader)
    except csv.Error as error:
        where = f"{table.path}, line {reader.line_num}"
        raise UserError(f"{where}: {error}. Check its quotes.") from None


def _header_at(grid: Sequence[Sequence[Any]], table: TableFile) -> int | None:
    """The header's row, from 1. Unknown headings are short, and none is a question."""
    if (named := _named_header(grid, table.expected)) or not table.any_header:
        return named
    rows = [[str(cell).strip() for cell in row if not blank(cell)] for row in grid[:_HEADER_WITHIN]]
    usual = max(2, median_low([len(row) for row in rows if row] or [0]))
    number, first = next(((n, row) for n, row in enumerate(rows, 1) if len(row) >= usual), (0, []))
    return number if first and all(re.fullmatch(r"[^?？]{1,60}", c) for c in first) else None


def _named_header(grid: Sequence[Sequence[Any]], expected: Collection[str]) -> int | None:
    """A lone cell above a fuller header is a title, whatever it says."""
    rows = enumerate(grid[:_HEADER_WITHIN], 1)
    headers = [(number, row) for number, row in rows if _names_any(row, expected)]
    fuller = [(number, row) for number, row in headers if sum(not blank(c) for c in row) > 1]
    return next((number for number, _ in fuller or headers), None)


def _under_header(table: TableFile, grid: Grid) -> Records:
    path, rows = table.path, iter(grid)
    top = list(islice(rows, _HEADER_WITHIN))
    if (start := _header_at(top, table)) is None:
        raise table.no_header
    header = list(top[start - 1])
    names = [column_name(heading) for heading in header if not blank(heading)]
    if repeated := {name for name in names if names.count(name) > 1}:
        raise UserError(f"{path}: the header has {either(repeated)} twice. Rename one column.")
    for number, row in enumerate(chain(top[start:], rows), start + 1):
        if path.suffix.lower() != ".xlsx" and not all(map(blank, row[len(header) :])):
            raise UserError(
                f"{path}, row {number}: more cells than the header has. "
                "Put quotes around text that holds the separator."
            )
        if row and list(row) != header:
            cells = zip(header, row, strict=False)
            yield f"row {number}", {heading: cell for heading, cell in cells if not blank(heading)}


def _numbered(unit: str, records: Iterable[object]) -> Records:
    return ((f"{unit} {number}", record) for number, record in enumerate(records, 1))


def _names_any(row: Sequence[object], expected: Collection[str]) -> bool:
    return any(column_name(cell) in expected for cell in row)


_READERS: dict[str, Callable[[TableFile], Records]] = {
    ".jsonl": _json,
    ".ndjson": _json,
    ".json": _json,
    ".yaml": _yaml,
    ".yml": _yaml,
    ".csv": _delimited,
    ".tsv": _delimited,
    ".txt": _delimited,  # Excel's "Unicode Text"
    ".xlsx": _workbook,
    ".parquet": _parquet,
}
