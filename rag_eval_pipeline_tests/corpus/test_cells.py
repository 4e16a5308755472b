"""A workbook's cells are read as the sheet shows them."""

from datetime import datetime, time, timedelta

import pytest
from openpyxl import Workbook

from rag_eval_pipeline.tables.reading import read_table

DAY = datetime(2025, 7, 4, 15, 5)


def row_of(tmp_path, value, number_format):
    book = Workbook()
    book.active["A1"], book.active["A2"] = "value", value
    book.active["A2"].number_format = number_format
    book.save(tmp_path / "t.xlsx")
    (row,) = read_table(tmp_path / "t.xlsx", ["value"])
    return row


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (0.07, "0%", "7%"),
        (0.125, "0%", "13%"),
        (1234.5, '"$"#,##0.00', "$1,234.50"),
        (9.9, "#,##0.00\\ [$€-407]", "9.90 €"),
        (-3, '"$"#,##0_);[Red]\\("$"#,##0\\)', "($3)"),
        (-3, '0.0 "kg"', "-3.0 kg"),
        (12, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$12.00"),
        (2134, "00000", "02134"),
        (5550100, "000\\-0000", "555-0100"),
        (2_500_000, '0.0,,"M"', "2.5M"),
        (12345, "0.00E+00", "1.23E+04"),
        (2.5, "General", "2.5"),
        (DAY, "d mmmm yyyy", "4 July 2025"),
        (DAY, "[$-409]ddd, mmm d, yy;@", "Fri, Jul 4, 25"),
        (DAY, "dd/mm/yyyy hh:mm", "04/07/2025 15:05"),
        (DAY, "mm-dd-yy", "2025-07-04"),
        (time(15, 5), "h:mm AM/PM", "3:05 PM"),
        (timedelta(hours=36), "[h]:mm", "36:00"),
    ],
)
def test_a_cell_is_the_text_that_it_shows(tmp_path, value, number_format, text):
    assert row_of(tmp_path, value, number_format).text("value") == text


def test_a_figure_is_not_rounded_by_its_format(tmp_path):
    assert row_of(tmp_path, 0.0042, '"$"0.00').number("value") == 0.0042


def test_a_formatted_cell_at_the_far_corner_adds_nothing(tmp_path):
    book = Workbook()
    book.active["A1"], book.active["A3"] = "value", "only"
    book.active["XFD1048576"].number_format = "0%"
    book.save(path := tmp_path / "t.xlsx")
    assert [row.where for row in read_table(path, ["value"])] == [f"{path}, row 3"]
