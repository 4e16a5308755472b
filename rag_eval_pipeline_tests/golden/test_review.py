import csv

import pytest

from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline_tests.support.shop import case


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
