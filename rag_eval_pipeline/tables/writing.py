"""Tables for spreadsheet programs, in which no cell becomes a formula."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
# What a spreadsheet would run. An apostrophe in front makes it text, so one there is guarded too.
FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r']")
# The same, and what it would turn into a number, a date or a truth value.
ALTERED = re.compile(
    rf"{FORMULA.pattern}|[$€£]?[\d.,/:eE+\- ]+%?$"
    rf"|(?i:true|false|{_MONTH}[- ]?[\d, ]+|\d+[- ]{_MONTH}[- ]?\d*)$"
)

_CELL_LIMIT = 32_767
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def csv_bytes(
    columns: Sequence[str], rows: Iterable[Mapping[str, object]], guarded: re.Pattern[str]
) -> bytes:
    """Text that starts as `guarded` says gets an apostrophe. The BOM tells Excel the encoding."""

    def cell(value: object) -> object:
        return f"'{value}" if isinstance(value, str) and guarded.match(value) else value

    sheet = io.StringIO()
    writer = csv.writer(sheet)
    writer.writerow(map(cell, columns))
    writer.writerows([cell(row.get(name)) for name in columns] for row in rows)
    return sheet.getvalue().encode("utf-8-sig")


def unguarded(text: str) -> str:
    """A cell of a file that `csv_bytes` wrote, as it was before."""
    return text[1:] if text.startswith("'") and ALTERED.match(text, 1) else text


def fitted(text: str) -> str:
    """As much of a text as a spreadsheet's cell can hold."""
    return _NOT_IN_XML.sub("", text)[: _CELL_LIMIT - 1]


def xlsx_bytes(
    widths: Mapping[str, int],
    rows: Sequence[Mapping[str, str]],
    choices: Mapping[str, Sequence[str]],
) -> bytes:
    """A workbook of text cells, with a drop-down list in each column that has `choices`."""
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.datavalidation import DataValidation

    book = Workbook()
    sheet, wrapped = book.active, Alignment(wrap_text=True, vertical="top")
    sheet.freeze_panes = "A2"
    for column, (name, width) in enumerate(widths.items(), 1):
        letter = get_column_letter(column)
        sheet.column_dimensions[letter].width = width
        sheet.cell(1, column, name).font = Font(bold=True)
        for number, row in enumerate(rows, 2):
            cell = sheet.cell(number, column, row.get(name) or None)
            # The first keeps it text in the file; the others, after someone has edited it.
            cell.data_type, cell.number_format, cell.quotePrefix = "s", "@", True
            cell.alignment = wrapped
        if name in choices:
            allowed = DataValidation(type="list", formula1=f'"{",".join(choices[name])}"')
            allowed.add(f"{letter}2:{letter}{len(rows) + 1}")
            sheet.add_data_validation(allowed)
    book.save(file := io.BytesIO())
    return file.getvalue()
