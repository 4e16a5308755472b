"""The page in headless Chromium."""

from rag_eval_pipeline.calibration.labels import read_labels
from rag_eval_pipeline.domain.base import now
from rag_eval_pipeline.domain.cases import Case, Origin
from rag_eval_pipeline.domain.traces import Seen
from rag_eval_pipeline.golden.draft import Draft
from rag_eval_pipeline.golden.pending import Candidate, append_pending
from rag_eval_pipeline.golden.versions import load_version
from testbed.shop import case, fact, page

MARKUP = "<img src=x onerror=alert(1)> שלום"


def draft(shop):
    return Draft.load(shop.engine().workspace)


def test_review_edit_undo_and_freeze_by_keyboard(shop, reviewer):
    shop.configure(golden={"review_rate": 0.1, "max_defect_rate": 0.5}).add_cases()
    first, second, third, fourth = draft(shop).waiting
    reviewer.visit()
    assert reviewer.sees("h1") == [first.question]
    assert reviewer.sees("mark") == [first.reference]

    reviewer.press("x")
    assert draft(shop).decisions[first.id].decision == "invalid"
    reviewer.press("u")
    assert (reviewer.sees("h1"), draft(shop).decisions) == ([first.question], {})
    reviewer.press("v", "s")
    assert reviewer.sees("h1") == [third.question]

    reviewer.press("e").write("How long does delivery take?").press("Tab").write("A week.")
    reviewer.press("Control+k").write("item39 delivery week")
    reviewer.sees(".pick q")
    reviewer.press("Shift+Enter", "Control+Enter", "x", "f")
    reviewer.sees("#notice", "1 case still waiting")
    assert reviewer.sees("h1") == [second.question]

    reviewer.press("v", "f")
    reviewer.sees("dialog", "v1 will hold 39 cases")
    reviewer.press("Enter").sees("h1", "Golden v1 is frozen")
    cases = {c.id: c for c in load_version(shop.engine().workspace, "v1").cases}
    assert fourth.id not in cases
    assert {c.id for c in cases.values() if c.reviewer == "a test"} == {
        first.id,
        second.id,
        third.id,
    }
    edited = cases[third.id]
    assert (edited.question, edited.reference) == ("How long does delivery take?", "A week.")
    assert [(e.doc_id, e.quote) for e in edited.evidence] == [
        ("item39.md", "Delivery takes a week.")
    ]


def test_a_reworded_quote_and_a_trace_are_labelled_and_text_stays_text(shop, reviewer):
    shop.frozen([case(0)])
    (shop.root / "docs/item0.md").write_text(page(0).replace("100 euros", "250 euros"))
    (shop.root / "docs/gift.md").write_text(f"🎁🎁 {MARKUP} Wrapping is free. Wrapping is free.")
    asked = Case(id="t", question=f"Wrapping? {MARKUP}", origin=Origin(kind="trace", name="7"))
    seen = Seen(time=now(), why="rated_down", answer=f"Ten euros. {MARKUP}", rating=-1)
    append_pending(shop.engine().workspace, [Candidate(case=asked, seen=seen)])

    reviewer.visit()
    assert (reviewer.sees("del"), reviewer.sees("ins")) == (["100"], ["250"])
    reviewer.press("v").sees("dialog", "The reference says “100”")
    reviewer.press("Escape").page.wait_for_selector("main[aria-busy=false]")
    reviewer.press("e").write("250 euros.").press("Control+Enter")

    assert reviewer.sees("h1") == [asked.question]
    reviewer.sees(".told", seen.answer)
    reviewer.sees(".document", MARKUP)
    assert reviewer.page.locator("img").count() == 0
    reviewer.select(".document", "ing is free. Wrapping is fr").sees(".pick q", "free. Wrapping")
    reviewer.press("a", "Control+Enter").sees("#notice", "needs a reference")
    reviewer.write("Nothing.").page.get_by_label("Must pass").check()
    reviewer.press("Control+Enter").sees("h1", "The review is complete")

    shop.project.freeze()  # as the sensor does
    reviewer.sees("h1", "Golden v2 is frozen")
    changed, traced = load_version(shop.engine().workspace, "v2").cases
    assert (changed.reference, changed.evidence[0].quote) == (
        "250 euros.",
        fact(0).replace("100", "250"),
    )
    assert (traced.must_pass, traced.human_verified, traced.reference) == (True, True, "Nothing.")
    assert traced.evidence[0].quote == "Wrapping is free. Wrapping is free"


def test_replies_are_labelled_blind_to_the_judge(shop, reviewer):
    shop.promoted()
    bodies = []
    reviewer.page.on("response", lambda r: "/api/" in r.url and bodies.append(r.text()))
    reviewer.visit("/replies")
    assert reviewer.page.get_by_label("Size").input_value() == "50"
    reviewer.click("Size").write("3")
    reviewer.page.get_by_role("button", name="Draw").click()
    reviewer.sees("h2", "0 of 3")
    assert "Reference" not in reviewer.page.locator(".content").text_content()
    reviewer.press("c", "v").sees(".content", "as the reference does")
    reviewer.press("w", "v", "c", "u", "x")
    assert not [body for body in bodies if "faithfulness" in body or "score" in body]
    reviewer.press("v", "c").sees(".content", "2 of 3 answers supported")
    given = [(line.faithful, line.correct) for line in read_labels(shop.engine().workspace)]
    assert given == [(True, False), (False, True), (True, True)]


def test_alternatives_are_shown_and_outlast_an_edit_of_the_reference(shop, reviewer):
    shop.add_cases([{**case(0), "alternatives": ["100 euros", MARKUP]}])
    reviewer.visit().sees(".content", MARKUP)
    reviewer.press("e").click("Reference").write("It is 100 euros.").press("Control+Enter")
    assert draft(shop).decisions["c0"].correction == {"reference": "It is 100 euros."}
    reviewer.press("u", "e").click("Also acceptable").write("€100\n\n").press("Control+Enter")
    assert draft(shop).decisions["c0"].correction == {"alternatives": ["€100"]}
