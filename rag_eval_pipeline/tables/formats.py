"""From each kind of table file to its records, with where each one stands."""

import csv
import io
import re
import warnings
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from rag_eval_pipeline.domain import nesting
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.text import read_text

_DELIMITERS = "\x1f,;\t|"  # The first is in no text, so a single column is never split.
_HEADER_WITHIN = 20  # rows

csv.field_size_limit(2**31 - 1)

Records = Iterable[tuple[str, object]]
Grid = Iterable[Sequence[Any]]


def read_records(path: Path, expected: Collection[str]) -> Records:
    if is_saved_dataset(path):
        return _saved_dataset(path)
    if (reader := _READERS.get(path.suffix.lower())) is None:
        raise UserError(f"Cannot read {path}. Save it as one of: {', '.join(_READERS)}.")
    return reader(path, expected)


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


def _json(path: Path, expected: Collection[str]) -> Records:
    """Either ending may hold either form: `Dataset.to_json`, for one, writes a record a line."""
    text = read_text(path)
    whole = path.suffix.lower() == ".json" and not re.match(r"\s*\{.*\}[ \t]*\n\s*\{", text)
    if whole or re.match(r"\s*\[", text):
        return _numbered("item", _json_items(load_json(text, path), expected, path))
    lines = ((f"line {number}", line) for number, line in enumerate(text.split("\n"), 1))
    return ((at, load_json(line, f"{path}, {at}")) for at, line in lines if line.strip())


def _json_items(content: Any, expected: Collection[str], path: Path) -> list[Any]:
    """The records of a list, of an object around a list, or of an object of columns."""
    if isinstance(content, list):
        column = next(iter(expected), "")
        return [{column: item} if isinstance(item, str) else item for item in content]
    if not isinstance(content, Mapping):
        return [content]
    if not _names_any(list(content), expected):
        lists = [value for value in content.values() if isinstance(value, list)]
        return _json_items(lists[0], expected, path) if len(lists) == 1 else [content]
    if not all(isinstance(value, list | dict) for value in content.values()):
        return [content]
    columns = [list(c.values()) if isinstance(c, dict) else c for c in content.values()]
    if len({len(column) for column in columns}) > 1:
        raise UserError(f"{path}: its columns are not all of one length.")
    return [dict(zip(content, row, strict=True)) for row in zip(*columns, strict=True)]


def _parquet(path: Path, expected: Collection[str]) -> Records:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        return _numbered("row", pq.read_table(path).to_pylist())
    except (OSError, pa.ArrowException) as error:
        raise UserError(f"Cannot read {path} as Parquet: {error}") from None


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


def _workbook(path: Path, expected: Collection[str]) -> Records:
    """Every sheet that has the header. A formula is read as the value that was last shown."""
    import openpyxl

    try:
        # openpyxl warns of each Excel feature that it passes over.
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(path, data_only=True)
    except Exception as error:  # a damaged file fails in the zip, XML or workbook parser
        raise UserError(f"Cannot read {path} as an Excel workbook: {error}.") from None
    shown = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
    grids = {sheet.title: list(sheet.values) for sheet in shown}
    tables = {title: grid for title, grid in grids.items() if _header_at(grid, expected)}
    if not tables:
        raise _no_header(path, expected)
    for title, grid in tables.items():
        for place, record in _under_header(path, grid, expected):
            yield (f"sheet '{title}', {place}" if len(grids) > 1 else place), record


def _delimited(path: Path, expected: Collection[str]) -> Records:
    text = read_text(path)
    top = text.split("\n", _HEADER_WITHIN)[:_HEADER_WITHIN]

    def header_width(delimiter: str) -> int:
        grid = list(csv.reader(top, delimiter=delimiter, skipinitialspace=True))
        return len(grid[number - 1]) if (number := _header_at(grid, expected)) else 0

    delimiter = max(_DELIMITERS, key=header_width)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        yield from _under_header(path, reader, expected)
    except csv.Error as error:
        raise UserError(f"{path}, line {reader.line_num}: {error}. Check its quotes.") from None


def _header_at(grid: Sequence[Sequence[Any]], expected: Collection[str]) -> int | None:
    """The header's row, from 1. A lone cell above a fuller header is a title, whatever it says."""
    rows = enumerate(grid[:_HEADER_WITHIN], 1)
    headers = [(number, row) for number, row in rows if _names_any(row, expected)]
    fuller = [(number, row) for number, row in headers if sum(not blank(c) for c in row) > 1]
    return next((number for number, _ in fuller or headers), None)


def _under_header(path: Path, grid: Grid, expected: Collection[str]) -> Records:
    rows = iter(grid)
    top = list(islice(rows, _HEADER_WITHIN))
    if (start := _header_at(top, expected)) is None:
        raise _no_header(path, expected)
    header = list(top[start - 1])
    names = [column_name(heading) for heading in header if not blank(heading)]
    if repeated := {name for name in names if names.count(name) > 1}:
        raise UserError(f"{path}: the header has {either(repeated)} twice. Rename one column.")
    for number, row in enumerate(chain(top[start:], rows), start + 1):
        if not all(map(blank, row[len(header) :])):
            raise UserError(
                f"{path}, row {number}: more cells than the header has. "
                "Put quotes around text that holds the separator."
            )
        if list(row) != header:
            cells = zip(header, row, strict=False)
            yield f"row {number}", {heading: cell for heading, cell in cells if not blank(heading)}


def _numbered(unit: str, records: Iterable[object]) -> Records:
    return ((f"{unit} {number}", record) for number, record in enumerate(records, 1))


def _names_any(row: Sequence[object], expected: Collection[str]) -> bool:
    return any(column_name(cell) in expected for cell in row)


def _no_header(path: Path, expected: Collection[str]) -> UserError:
    return UserError(f"{path}: found no header row with a column such as {either(expected)}.")


_READERS: dict[str, Callable[[Path, Collection[str]], Records]] = {
    ".jsonl": _json,
    ".ndjson": _json,
    ".json": _json,
    ".csv": _delimited,
    ".tsv": _delimited,
    ".txt": _delimited,  # Excel's "Unicode Text"
    ".xlsx": _workbook,
    ".parquet": _parquet,
}
