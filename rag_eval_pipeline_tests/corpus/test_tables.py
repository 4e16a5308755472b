import json

import openpyxl
import pytest

from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.systems.recorded import RecordedRespondent
from rag_eval_pipeline.tables.reading import Row, read_table

CLEAN = [{"id": "007", "user_input": "Café, or thé?"}, {"id": "8", "user_input": "Why €?"}]
TITLED = "User input\r\n\r\nID;User Input;\r\n007;Café, or thé?;\r\n;;\r\n8;Why €?;\r\n"
COLUMNS = {name: [row[name] for row in CLEAN] for name in CLEAN[0]}


def cells(path):
    return [{k: row.text(k) for k in row.cells} for row in read_table(path, ("user_input",))]


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("t.csv", TITLED, "cp1252"),
        ("t.CSV", "sep=;\n" + TITLED, "utf-8-sig"),
        ("t.txt", TITLED.replace(";", "\t"), "utf-16"),
        ("t.csv", 'id, userInput\r007, "Café, or thé?"\r8, Why €?', "utf-8"),
        ("t.json", json.dumps(COLUMNS), "utf-8"),
        ("t.json", json.dumps({k: dict(enumerate(v)) for k, v in COLUMNS.items()}), "utf-8"),
        ("t.json", json.dumps({"version": 2, "data": CLEAN}, indent=2), "utf-16"),
        ("t.json", "\r\n".join(map(json.dumps, CLEAN)), "utf-8"),
        ("t.jsonl", json.dumps(CLEAN), "utf-8"),
    ],
)
def test_a_file_as_people_save_it_reads_as_a_clean_one(tmp_path, name, text, encoding):
    (tmp_path / name).write_bytes(text.encode(encoding))
    assert cells(tmp_path / name) == CLEAN


def test_a_workbook_is_read_from_every_sheet_that_has_the_header(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the next sheets"])
    for title, row in (("A", ["007", "Café, or thé?"]), ("B", [8, "Why €?"])):
        sheet = book.create_sheet(title)
        for line in (["Our questions"], [], [None, "ID", "User input"], [], [None, *row]):
            sheet.append(line)
    book.save(path := tmp_path / "t.xlsx")
    assert cells(path) == CLEAN
    assert list(read_table(path, ("id",)))[1].where == f"{path}, sheet 'B', row 5"


def test_a_single_column_is_not_split_at_its_commas(tmp_path):
    (tmp_path / "t.csv").write_text("user_input\nHello, why?\n")
    assert cells(tmp_path / "t.csv") == [{"user_input": "Hello, why?"}]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.csv", "id,user_input\n1,Why?\n2,Hello, why?\n", "t.csv, row 3: more cells"),
        ("t.csv", 'id,user_input\n1,"Why?\n', "t.csv, line 2: .*quotes"),
        ("t.csv", "1,Why?\n", "no header row .* `user_input`"),
        ("t.jsonl", '{"id": 1}\n\n{"id": 2,}', "t.jsonl, line 3: not valid JSON"),
        ("t.json", '{"id": [1], "user_input": []}', "not all of one length"),
        ("t.xlsx", "id,user_input", "as an Excel workbook"),
        ("t.xls", "", r"Save it as one of: .*\.xlsx"),
    ],
)
def test_a_fault_names_its_place_and_cause(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(UserError, match=message):
        cells(tmp_path / name)


@pytest.mark.parametrize(
    ("cell", "items"),
    [
        ("""['a', "b's"]""", ["a", "b's"]),
        ('["a","b"]', ["a", "b"]),
        ("""['a, b'\n "c's"]""", ["a, b", "c's"]),
        ("[1 22]", [1, 22]),
        ("[12]", [12]),
        ("[1] Plain text, with a comma", ["[1] Plain text, with a comma"]),
        ('[{"Doc ID": "a", "quote": null}]', [{"doc_id": "a"}]),
        ("007", ["007"]),
        (" ", []),
    ],
)
def test_a_list_in_a_cell(cell, items):
    assert Row("here", {"cell": cell}).items("cell") == items


def test_a_decimal_comma_is_read_unless_it_could_separate_thousands():
    row = Row("row 2", {"a": "1234,5", "b": "0,002", "c": "NaN", "d": "1,234"})
    assert [row.number(name) for name in "abc"] == [1234.5, 0.002, None]
    with pytest.raises(UserError, match="row 2: d is '1,234'"):
        row.number("d")


def test_replies_saved_by_a_european_excel_are_those_of_a_clean_file(tmp_path):
    reply = {"id": "007", "answer": "5 €", "contexts": ["a", "b's"], "cost_usd": 0.002}
    (tmp_path / "r.jsonl").write_text(json.dumps(reply))
    sheet = """Replies\r\nID;Answer;Contexts;Cost USD\r\n;;;\r\n007;5 €;['a', "b's"];0,002\r\n"""
    (tmp_path / "r.csv").write_bytes(sheet.encode("cp1252"))
    cases = [Case(id="007", question="How much?")]
    clean, saved = (
        next(RecordedRespondent(tmp_path / name, cases).ask(cases, fresh=False))
        for name in ("r.jsonl", "r.csv")
    )
    assert (saved, saved.reply.cost_usd) == (clean, 0.002)
