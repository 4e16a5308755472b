"""No decision is lost, whichever way the next one comes in."""

import json

import pytest

from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.golden.pending import pending_path
from rag_eval_pipeline_tests.support.reviewers import (
    accept,
    export_sheet,
    frozen_cases,
    import_sheet,
    merge,
    reject,
    revision,
    undo,
)
from testbed.shop import Shop, case, fact, page, write_jsonl

pytestmark = pytest.mark.usefixtures("unchecked_freezes")
CASES = [case(n) for n in range(3)]


@pytest.fixture
def shop(tmp_path):
    shop = Shop(tmp_path / "shop", size=6).configure(golden={"review_rate": 1})
    shop.add_cases(CASES)
    return shop


def now(shop, case_id="c0"):
    return shop.engine().draft().history(case_id).case


def conflicts(shop, case_id="c0"):
    found = shop.engine().draft().history(case_id).conflicts
    return {name: [side.values[name] for side in sides] for name, sides in found.items()}


def freeze(shop):
    for waiting in shop.engine().draft().waiting:
        accept(shop, waiting.id)
    shop.project.freeze()
    return frozen_cases(shop)


def review_and_freeze(shop):
    accept(shop, "c0", reference="100 euros.")
    accept(shop, "c1", must_pass=True)
    reject(shop, "c2")
    return freeze(shop)


def on_branch(shop, work):
    shop.commit()
    shop.git("switch", "--quiet", "--create", "branch")
    work()
    shop.commit()
    shop.git("switch", "--quiet", "main")


def forget_history(shop):
    """As a freeze by the first release did."""
    pending_path(shop.engine().workspace).unlink()


def test_a_sheet_and_the_page_both_count_and_a_stale_cell_is_no_edit(shop):
    rows = export_sheet(shop)
    accept(shop, "c0", question="How much?", must_pass=True)
    accept(shop, "c1", reference="101 euros.")
    rows["c0"]["decision"] = rows["c2"]["decision"] = "valid"
    rows["c1"] |= {"decision": "needs-edit", "corrected_quote": "Delivery takes a week."}
    assert import_sheet(shop, rows) == 3
    first, second, _ = freeze(shop).values()
    assert (first.question, first.must_pass) == ("How much?", True)
    assert (second.reference, second.evidence[0].quote) == ("101 euros.", "Delivery takes a week.")


def test_a_sheet_that_takes_a_reworded_quote_keeps_an_earlier_edit(shop):
    accept(shop, "c0", question="How much?")
    (shop.root / "docs/item0.md").write_text(page(0).replace("The fee", "Our fee"))
    rows = export_sheet(shop)
    rows["c0"]["decision"] = "valid"
    import_sheet(shop, rows)
    assert (now(shop).question, now(shop).evidence[0].quote[:7]) == ("How much?", "Our fee")


def test_a_conflict_keeps_both_sides_and_holds_up_even_a_provisional_freeze(shop):
    rows = export_sheet(shop)
    accept(shop, "c0", question="How much?")
    rows["c0"] |= {"decision": "needs-edit", "question": "How dear?"}
    import_sheet(shop, rows)
    assert conflicts(shop) == {"question": ["How much?", "How dear?"]}
    with pytest.raises(UserError, match="disagree: c0"):
        shop.project.freeze(provisional=True)
    with pytest.raises(UserError, match="Choose one first"):
        accept(shop, "c0")

    rows = export_sheet(shop)
    assert "How much? (Ann)\nquestion: How dear? (Bob, in sheet.csv)" in rows["c0"]["why"]
    rows["c0"] |= {"decision": "needs-edit", "corrected_question": "How much?"}
    import_sheet(shop, rows)
    assert freeze(shop)["c0"].question == "How much?"


def test_a_sheet_that_comes_again_changes_only_the_rows_that_changed(shop):
    rows = export_sheet(shop)
    rows["c0"] |= {"decision": "needs-edit", "corrected_question": "How dear?"}
    rows["c1"] |= {"decision": "needs-edit", "corrected_question": "A typo"}
    import_sheet(shop, rows)
    accept(shop, "c0", question="How much?")
    assert import_sheet(shop, rows) == import_sheet(shop, rows, name="copy.csv") == 0
    rows["c1"] |= {"decision": "valid", "corrected_question": ""}
    assert import_sheet(shop, rows) == 1
    assert [c.question for c in freeze(shop).values()][:2] == ["How much?", CASES[1]["question"]]


def test_a_sheet_without_revisions_cannot_overwrite_a_decision(shop):
    reject(shop, "c0")
    import_sheet(shop, {"c0": {"id": "c0", "decision": "valid"}})
    assert conflicts(shop) == {"included": [False, True]}


def test_a_cell_that_was_typed_over_is_not_dropped_for_want_of_a_decision(shop):
    rows = export_sheet(shop)
    rows["c0"]["decision"], rows["c1"]["must_pass"] = "valid", "yes"
    with pytest.raises(UserError, match="it has a correction but no decision"):
        import_sheet(shop, rows)


@pytest.mark.parametrize("options", [{}, {"verified_by": "Bob"}])
def test_importing_a_file_again_after_its_review_changes_nothing(shop, options):
    review_and_freeze(shop)
    assert shop.add_cases(CASES, **options).unchanged == 3
    with pytest.raises(UserError, match="Nothing has changed"):
        shop.project.freeze()


@pytest.mark.parametrize("name", ["export.jsonl", "export.csv"])
def test_an_old_export_changes_only_the_cells_that_were_edited(shop, name):
    review_and_freeze(shop)
    shop.project.export(path := shop.root / name)
    accept(shop, "c0", reference="A hundred.")
    path.write_text(path.read_text().replace(CASES[0]["question"], "How much?"))
    assert shop.project.import_cases(path).replaced == 1
    assert (now(shop).question, now(shop).reference) == ("How much?", "A hundred.")


@pytest.mark.parametrize(
    "change", [{"question": "How much?"}, {"tags": ["fees"]}, {"vars": {"tenant": 7}}]
)
def test_a_changed_file_merges_and_the_case_goes_back_to_a_person(shop, change):
    review_and_freeze(shop)
    shop.add_cases([CASES[0] | change, *CASES[1:]])
    assert now(shop).model_dump(mode="json", include={*change}) == change
    assert (now(shop).reference, now(shop).human_verified) == ("100 euros.", False)
    assert [task.reason for task in shop.engine().draft().blocking] == ["altered"]


def test_a_file_that_changes_what_a_reviewer_corrected_or_rejected_is_a_conflict(shop):
    review_and_freeze(shop)
    done = shop.add_cases([{**row, "reference": "Free."} for row in CASES], verified_by="Bob")
    assert done.conflicts == ("c0", "c2")
    assert conflicts(shop) == {"reference": ["100 euros.", "Free."]}
    assert (now(shop, "c1").reference, now(shop, "c1").must_pass) == ("Free.", True)


def test_two_branches_that_decide_one_case_are_a_conflict(shop):
    on_branch(shop, lambda: reject(shop, "c0", by="Bob"))
    accept(shop, "c0")
    assert merge(shop, ".", "branch")
    assert conflicts(shop) == {"included": [False, True]}
    reject(shop, "c0")
    assert "c0" not in freeze(shop)


def test_an_older_branch_brings_only_what_it_imported(shop):
    on_branch(shop, lambda: shop.add_cases([*CASES, case(3)]))
    first = review_and_freeze(shop)
    assert merge(shop, ".", "branch")
    assert list(shop.engine().draft().candidates) == ["c3"]
    second = freeze(shop)
    assert (second.pop("c3").id, second) == ("c3", first)


def test_a_file_that_both_branches_imported_is_no_conflict(shop):
    path = write_jsonl(shop.root / "more.jsonl", [case(3), case(4)])
    on_branch(shop, lambda: shop.project.import_cases(path))
    shop.project.import_cases(path)
    accept(shop, "c3", question="How much?")
    reject(shop, "c4")
    freeze(shop)
    assert merge(shop, ".", "branch")
    draft = shop.engine().draft()
    assert (draft.tasks, draft.changed) == ({}, False)


@pytest.mark.parametrize("after_freeze", [lambda shop: None, forget_history])
@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_one_command_keeps_both_sides_where_two_branches_froze_v2(shop, after_freeze, style):
    def add(n):
        shop.project.import_cases(write_jsonl(shop.root / f"{n}.jsonl", [case(n)]))
        freeze(shop)
        after_freeze(shop)

    freeze(shop)
    after_freeze(shop)
    on_branch(shop, lambda: add(3))
    reject(shop, "c2")
    add(4)
    shop.project.promote("app")
    shop.git("config", "merge.conflictStyle", style)
    assert not merge(shop, ".", "branch")
    assert "Run `rag-eval freeze`" in shop.cli("status").output

    assert shop.cli("freeze").exit_code == 0
    assert list(frozen_cases(shop)) == ["c0", "c1", "c3", "c4"]
    assert shop.project.gate("app").passed  # on the v2 that lost its name


@pytest.mark.parametrize("side", ["--ours", "--theirs"])
def test_taking_either_side_of_v2_loses_nothing(shop, side):
    freeze(shop)
    on_branch(shop, lambda: (accept(shop, "c0", question="How much?"), freeze(shop)))
    reject(shop, "c2")
    freeze(shop)
    assert not merge(shop, ".", "branch")
    shop.git("checkout", side, "golden/v2.json", "golden/v2.jsonl")
    assert [c.question for c in freeze(shop).values()] == ["How much?", CASES[1]["question"]]


def test_a_merge_that_git_left_open_is_read_whole(shop):
    on_branch(shop, lambda: reject(shop, "c1"))
    accept(shop, "c0")
    (shop.root / "golden/.gitattributes").write_text("")
    assert not merge(shop, ".", "branch")
    assert list(shop.engine().draft().decisions) == ["c0", "c1"]


def test_undo_takes_back_the_last_decision_in_the_page_and_no_row_of_a_sheet(shop):
    rows = export_sheet(shop)
    accept(shop, "c0")
    rows["c1"]["decision"] = "invalid"
    import_sheet(shop, rows, by="Ann")
    assert undo(shop).case_id == "c0"
    with pytest.raises(UserError, match="no decision to undo"):
        undo(shop)
    assert list(shop.engine().draft().decisions) == ["c1"]


def test_nobody_is_left_vouching_for_words_that_an_undo_brought_back(shop):
    accept(shop, "c0", question="How much?")
    accept(shop, "c0", by="Bob")
    undo(shop)
    assert shop.engine().draft().tasks["c0"].reason == "altered"
    assert not now(shop).human_verified


def test_labels_given_while_another_made_the_case_unanswerable_are_a_conflict(shop):
    shop.add_cases([{"id": "bare", "question": "Do you ship abroad?"}])
    seen = revision(shop, "bare")
    accept(shop, "bare", type="unanswerable")
    accept(shop, "bare", by="Bob", seen=seen, reference="Yes.")
    assert conflicts(shop, "bare") == {"reference": [None, "Yes."]}


def test_a_correction_that_the_first_release_froze_is_not_reverted_by_its_file(shop):
    review_and_freeze(shop)
    forget_history(shop)
    assert shop.add_cases(CASES[:1]).conflicts == ("c0",)
    accept(shop, "c0", reference="100 euros.")
    freeze(shop)
    assert shop.add_cases(CASES[:1]).unchanged == 1


def test_the_first_releases_lines_mean_what_they_meant(shop):
    def decision(case_id, minute, word="valid", **correction):
        said = {"case_id": case_id, "decision": word, "correction": correction, "reviewer": "Ann"}
        return {"kind": "decision", "at": f"2026-01-01T00:0{minute}:00Z", **said}

    path = pending_path(shop.engine().workspace)
    known = [{"kind": "candidate", "case": json.loads(line)["case"]} for line in path.open()]
    lines = [
        *known,
        decision("c0", 1, "needs_edit", question="How much?"),
        decision("c0", 2, "needs_edit", reference=""),
        decision("c1", 3),
        decision("c1", 4, "invalid"),
        {"kind": "undo", "case_id": "c1", "at": "2026-01-01T00:04:00Z"},
        decision("c2", 5, "invalid"),
        known[2],
    ]
    write_jsonl(path, [{"schema_version": 1, **line} for line in lines])
    assert [waiting.id for waiting in shop.engine().draft().waiting] == ["c2"]
    assert [(c.question, c.reference) for c in freeze(shop).values()][:2] == [
        (CASES[0]["question"], None),
        (CASES[1]["question"], fact(1)),
    ]
