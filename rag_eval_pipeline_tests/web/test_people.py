"""The page under hasty hands, and beside other people. Every key and click is a real one."""

import pytest

from rag_eval_pipeline.calibration.labels import read_opinions
from rag_eval_pipeline_tests.support.reviewers import accept, frozen_cases, reject
from testbed.shop import Shop, case, fact, page

pytestmark = pytest.mark.usefixtures("unchecked_freezes")


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path / "shop", size=4).configure(golden={"review_rate": 1})


def now(shop, case_id="c0"):
    return shop.engine().draft().history(case_id).case


def test_a_second_tab_sees_the_other_change_before_it_can_replace_it(shop, reviewer):
    shop.add_cases([case(0), case(1)])
    ann, bob = reviewer.visit("/#c0", "Ann"), reviewer.other_tab().visit("/#c0", "Bob")
    ann.press("e").write("How much?").press("Control+Enter")
    bob.press("e").write("How dear?").press("Tab").write("100 euros.").press("Control+Enter")
    bob.sees("#notice", "changed meanwhile by Ann")
    bob.press("Control+Enter", "v").sees("#notice", "First choose")
    first, second = bob.sees(".side")
    assert (first[:12], second[:12]) == ("How much?Ann", "How dear?Bob")
    assert shop.project.status().conflicts == ("c0",)
    bob.press("1")
    assert (now(shop).question, now(shop).reference) == ("How much?", "100 euros.")
    assert shop.project.status().conflicts == ()

    ann.press("x")
    bob.press("v").sees(".conflict", "Valid or invalid?")
    bob.page.locator(".side", has_text="Invalid").click()
    bob.sees("h1", "The review is complete")
    assert [case.id for case in shop.engine().draft().reviewed_cases()] == ["c0"]


def test_boxes_take_keys_and_a_double_click_decides_once(shop, reviewer):
    shop.add_cases()
    reviewer.visit().click("Reviewer").write("Xavier").press("Tab")
    assert reviewer.page.evaluate("document.activeElement.id") == "help"
    valid = reviewer.page.get_by_role("button", name="Valid V", exact=True)
    valid.hover()
    for click in (1, 2):  # the next case is there before the second half
        reviewer.page.mouse.down(click_count=click)
        reviewer.page.mouse.up(click_count=click)
        reviewer.sees("h2", "1 of 4")
        reviewer.settle()
    assert [d.reviewer for d in shop.engine().draft().decisions.values()] == ["Xavier"]


def test_enter_at_once_takes_the_result_of_what_was_typed(shop, reviewer):
    shop.add_cases([{"id": "bare", "question": "What is the fee for item0?"}])
    reviewer.visit().sees(".pick q", fact(0))
    for n in (1, 2):
        reviewer.press("Control+k").write(f"fee item{n}").page.keyboard.press("Enter")
        reviewer.sees(".evidence", fact(n))
    assert reviewer.sees(".evidence blockquote") == [fact(1), fact(2)]


def test_the_page_never_says_that_nothing_waits_while_something_does(shop, reviewer):
    shop.add_cases([case(0), {"id": "bare", "question": "Do you ship abroad?"}])
    reviewer.visit().press("g").write("item0").press("Enter", "v")
    assert reviewer.sees("h1") == ["Do you ship abroad?"]
    reviewer.press("f").sees("dialog", "v1 will hold 1 case")
    reviewer.press("Enter").sees("h1", "1 case is waiting")
    assert reviewer.press("s").sees("h1") == ["Do you ship abroad?"]


def test_the_page_freezes_moved_quotes_and_only_what_it_counted(shop, reviewer):
    shop.frozen([case(0), case(1), case(2)])
    (shop.root / "docs/item0.md").rename(shop.root / "docs/moved.md")
    reviewer.visit().press("f").sees("dialog", "v2 will hold 3 cases")
    reviewer.press("Enter").sees("h1", "Golden v2 is frozen")
    assert frozen_cases(shop)["c0"].evidence[0].doc_id == "moved.md"

    reject(shop, "c1")
    reviewer.press("f").sees("dialog", "v3 will hold 2 cases")
    reject(shop, "c2")
    reviewer.press("Enter").sees("#notice", "nothing was frozen")
    reviewer.press("f").sees("dialog", "v3 will hold 1 case")


def test_a_quote_that_is_gone_must_be_removed_on_purpose(shop, reviewer):
    shop.frozen([case(0) | {"evidence": case(0)["evidence"] + case(1)["evidence"]}])
    (shop.root / "docs/item1.md").unlink()
    reviewer.visit().press("v", "Control+Enter").sees("#notice", "item1.md is gone")
    reviewer.click("Question").write(" ").press("Control+Enter")
    assert reviewer.sees("#notice", "question") == ["The question cannot be empty."]
    reviewer.write("How much?").page.locator(".evidence", has_text="Gone").locator("button").click()
    reviewer.press("Control+Enter").sees("h1", "The review is complete")
    assert [item.doc_id for item in now(shop).evidence] == ["item0.md"]


def test_an_edit_in_hand_survives_a_change_to_its_quote_which_is_shown_first(shop, reviewer):
    shop.add_cases([case(0)])
    reviewer.visit().press("e").write("How much?")
    (shop.root / "docs/item0.md").write_text(page(0).replace("The fee", "Our fee"))
    accept(shop, "c0", question="How dear?")
    assert reviewer.press("Control+Enter").sees("ins") == ["Our"]
    reviewer.press("Control+Enter").sees(".side", "How much?")


def test_one_key_confirms_proposed_evidence_or_that_there_is_none(shop, reviewer):
    rows = [
        case(1) | {"evidence": []},
        {"id": "c2", "question": "Gift wrap?", "reference": "Not in the docs"},
    ]
    shop.add_cases(rows, verified_by="a test")
    assert shop.project.status().ready_to_freeze
    reviewer.visit().sees("h3", "% confidence")
    assert reviewer.sees(".evidence blockquote") == reviewer.sees("mark") == [fact(1)]
    reviewer.press("c").sees("h3", "Proposed type")
    reviewer.press("c").sees("h1", "The review is complete")
    assert [(item.doc_id, item.quote) for item in now(shop, "c1").evidence] == [
        ("item1.md", fact(1))
    ]
    assert (now(shop, "c2").type, now(shop, "c2").reference) == ("unanswerable", None)


def test_two_people_label_one_reply_blind_to_each_other_and_both_count(shop, reviewer):
    shop.promoted([case(n) | {"reference": None} for n in range(3)]).project.sample_answers("app")
    ann, bob = reviewer.visit("/replies", "Ann"), reviewer.other_tab().visit("/replies", "Bob")
    ann.click("Note").write("Exactly so.").press("Enter", "v", "v", "x")
    bob.press("x").sees("#notice", "Ann said otherwise")
    bob.visit("/replies", "Bob").sees("h1", "This sample is labelled")
    assert "Ann" not in bob.press("s").page.locator(".content").text_content()
    bob.press("v", "x")
    # Agreement is 2/3, and by chance 2/3 * 1/3 + 1/3 * 2/3.
    assert "agree in 2 of 3 pairs of labels (kappa 0.40)" in bob.sees(".people")[0]
    bob.sees(".content", "1 of 3 answers supported")
    measured = shop.project.calibrate_judge()
    assert (measured.n, len(measured.disagreements)) == (3, 2)
    first = read_opinions(shop.engine().workspace)[0].by_person
    assert (first["Ann"].note, first["Ann"].faithful, first["Bob"].faithful) == (
        "Exactly so.",
        True,
        False,
    )


def test_labels_written_in_an_editor_are_kept_and_blank_nothing(shop, reviewer):
    line = '{"question": "Why?", "answer": "So.", "contexts": ["So."], "faithful": true}\n'
    (path := shop.promoted().root / "labels.jsonl").write_text(line + "{oops\n")
    reviewer.visit("/replies").sees(".content", "line 2: not a JSON object")
    path.write_text(line)
    reviewer.visit("/replies").sees(".content", "1 line of labels.jsonl")
    reviewer.click("Size").write("1.5").page.get_by_role("button", name="Draw").click()
    assert reviewer.sees("#notice", "size") == ["The size must be a whole number."]
    reviewer.click("Size").write("2").page.get_by_role("button", name="Draw").click()
    reviewer.sees("h2", "0 of 2")
    reviewer.press("v")
    assert path.read_text().startswith(line)


def test_a_project_without_a_corpus_is_reviewed_without_one(shop, reviewer):
    del shop.settings["corpus"]
    shop.configure().add_cases([case(0) | {"evidence": []}])
    assert reviewer.visit().sees("h1") == [case(0)["question"]]
    assert reviewer.page.locator(".source").is_hidden()
    reviewer.press("v", "f", "Enter").sees("h1", "Golden v1 is frozen")


def test_any_case_is_reached_by_its_address_or_by_keys(shop, reviewer):
    talk = {"history": [{"role": "user", "content": "Hello."}], "vars": {"to": "EU"}, "tags": ["x"]}
    shop.frozen([case(0), case(1), case(2) | talk])
    reviewer.visit().page.goto(f"{reviewer.url}/#c2")
    reviewer.sees("h1", "item2")
    assert reviewer.sees(".panel") == ["user: Hello.", "to: EU", "x"]
    reviewer.press("g").write("fee").sees(".entry", "item1")
    assert reviewer.press("ArrowUp", "Enter").sees("h1") == [case(1)["question"]]
    reviewer.press("x")
    assert list(shop.engine().draft().decisions) == ["c1"]
