import csv

import openpyxl
import pytest

from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.golden.draft import Draft
from testbed.shop import case, fact, page


def export(shop):
    path = shop.root / "review.csv"
    path.unlink(missing_ok=True)
    shop.project.export_review(path)
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def submit(shop, rows):
    with (shop.root / "review.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return shop.project.import_review(shop.root / "review.csv", reviewer="a test")


def test_the_sample_is_stratified_rounded_up_and_seeded(shop):
    kinds = ["factual"] * 20 + ["negation"] * 19 + ["identifier"]
    shop.add_cases([{**case(n), "type": kind} for n, kind in enumerate(kinds)])
    rows = export(shop)
    assert [row["type"] for row in rows] == ["factual"] * 3 + ["identifier"] + ["negation"] * 3
    assert export(shop) == rows
    assert export(shop.configure(golden={"seed": 1})) != rows


def test_decisions_reach_the_frozen_version(shop):
    shop.configure(golden={"max_defect_rate": 0.5}).add_cases()
    rows = [{**row, "decision": "Valid"} for row in export(shop)]
    rows[0]["decision"] = "invalid"
    rows[1] |= {"decision": "needs-edit", "corrected_question": "How much?"}
    submit(shop, rows[:-1])
    with pytest.raises(UserError, match="not finished: 1 of 6"):
        shop.project.freeze()
    submit(shop, rows[-1:])
    cases = {case.id: case for case in shop.project.freeze().golden.cases}
    assert rows[0]["id"] not in cases
    assert cases[rows[1]["id"]].question == "How much?"
    assert {c.id for c in cases.values() if c.human_verified} == {row["id"] for row in rows[1:]}


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"decision": "maybe"}, "row 3.*'maybe'"),
        ({"decision": "needs-edit"}, "row 3.*corrected_question"),
        ({"decision": "needs-edit", "corrected_quote": "Not there."}, "row 3.*is not in"),
        ({"decision": "", "corrected_question": "Why?"}, "row 3.*no decision"),
        ({"reference": "Nothing."}, "row 3.*marked valid, but its reference"),
        ({"must_pass": "perhaps"}, "row 3.*'perhaps'"),
        ({"id": "nobody"}, "row 3.*'nobody'"),
    ],
)
def test_a_bad_row_saves_nothing(shop, edit, message):
    shop.add_cases()
    rows = [{**row, "decision": "valid"} for row in export(shop)]
    rows[1] |= edit
    with pytest.raises(UserError, match=message):
        submit(shop, rows)
    assert shop.project.status().waiting_for_review == len(rows)


def test_a_cell_never_becomes_a_formula_or_a_number(shop):
    shop.add_cases([{**case(0), "id": "007", "question": "=1+1?"}])
    (row,) = export(shop)
    assert (row["id"], row["question"]) == ("'007", "'=1+1?")
    submit(shop, [{**row, "decision": "valid"}])
    assert shop.project.freeze().golden.cases[0].question == "=1+1?"


def test_a_workbook_holds_only_text_and_comes_back(shop):
    awkward = {"id": "007", "question": "=1+1?", "reference": "'-v' \x07" + "x" * 40_000}
    shop.add_cases([{**case(0), **awkward}, {**case(1), "type": "negation"}])
    path = shop.root / "review.xlsx"
    assert shop.cli("review", "export", path).exit_code == 0
    book = openpyxl.load_workbook(path)
    header, *cells = book.active.rows
    first, second = ({h.value: c for h, c in zip(header, row, strict=True)} for row in cells)
    assert (first["id"].value, first["question"].value) == ("007", "=1+1?")
    assert {cell.data_type for cell in first.values() if cell.value} == {"s"}
    first["decision"].value, first["must_pass"].value = "Valid", "Yes"
    second["decision"].value, second["corrected_quote"].value = "needs edit", fact(2)
    book.save(path)
    assert shop.cli("review", "import", path).exit_code == 0
    kept, moved = Draft.load(shop.engine().workspace).reviewed_cases()
    assert (kept.reference, kept.must_pass) == (awkward["reference"], True)
    assert [item.doc_id for item in moved.evidence] == ["item2.md"]


def test_letters_that_excel_could_not_save_are_not_an_edit(shop):
    shop.add_cases([{**case(0), "question": "Café 多少钱?"}])
    (row,) = export(shop)
    sheet = "Review\r\n\r\nID;Question;Decision;Corrected reference\r\n;;;\r\n"
    sheet += f"c0;{row['question']};Needs-Edit;100 €\r\n"
    (shop.root / "review.csv").write_bytes(sheet.encode("cp1252", "replace"))
    shop.project.import_review(shop.root / "review.csv")
    (only,) = Draft.load(shop.engine().workspace).reviewed_cases()
    assert (only.question, only.reference) == ("Café 多少钱?", "100 €")


def test_a_sheet_shows_a_reworded_quote_and_valid_takes_the_new_words(shop):
    shop.add_cases([case(0)], verified_by="a test")
    (shop.root / "docs/item0.md").write_text(page(0).replace("The fee", "Our fee"))
    (row,) = export(shop)
    assert "[-The-]{+Our+} fee" in row["why"]
    submit(shop, [{**row, "decision": "valid"}])
    (only,) = Draft.load(shop.engine().workspace).reviewed_cases()
    assert only.evidence[0].quote.startswith("Our fee")


def test_an_old_sheet_cannot_vouch_for_words_that_it_never_showed(shop):
    shop.add_cases([case(0)])
    (row,) = export(shop)
    (shop.root / "docs/item0.md").write_text(page(0).replace("100", "250"))
    with pytest.raises(UserError, match="row 2: its quote has changed"):
        submit(shop, [{**row, "decision": "valid"}])
