"""The report in a real browser, on a project whose every text is markup or runs right to left."""

from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from rag_eval_pipeline.domain.causes import Cause
from rag_eval_pipeline.web.server import serving
from rag_eval_pipeline_tests.support.claims import CLAIM_JUDGE
from testbed.shop import Shop, case, good_reply, missed_reply, write_jsonl

MARKUP = (
    '</script><!--<script><img src="http://outside.invalid/x" onerror="window.ran = 1">{{ 7*7 }}'
)
ARABIC = "😀 يمكن إرجاع السلع خلال 30 يومًا."
HEBREW_QUESTION = "תוך כמה ימים אפשר להחזיר מוצר?"
INVENTED = "الشحن مجاني دائمًا."
ODD_ID, ODD_DOC = "a/b #1 <i>", "<b>إرجاع.md"
PAGE = f"{ARABIC} {MARKUP}"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    shop = Shop(tmp_path_factory.mktemp("page") / "shop", size=130)
    (shop.root / "docs" / ODD_DOC).write_text(PAGE)
    recorded = {"kind": "recorded", "path": "replies.jsonl"}
    shop.configure(
        judge=CLAIM_JUDGE,
        gates={"recall@5": {"tolerance": 0.02}, "faithfulness": {"tolerance": 0.02}},
        configs={"same": recorded | {"path": "same.jsonl", "compare_to": "app"}, "app": recorded},
    )
    evidence = [{"doc_id": ODD_DOC, "quote": ARABIC}]
    odd = [
        {"id": ODD_ID, "question": HEBREW_QUESTION, "evidence": evidence, "type": "<em>עברית"},
        {"id": "markup", "question": MARKUP, "reference": MARKUP, "evidence": evidence},
    ]
    sound = [
        {"id": item["id"], "answer": ARABIC, "contexts": [{"text": PAGE, "doc_id": ODD_DOC}]}
        for item in odd
    ]
    write_jsonl(shop.root / "same.jsonl", [*map(good_reply, range(shop.size)), *sound])
    shop.reply(extra=sound).frozen([*map(case, range(shop.size)), *odd])
    shop.project.promote("app", reason=MARKUP)
    shop.project.gate("same")
    invented = [{**reply, "answer": f"{ARABIC} {INVENTED} {MARKUP}"} for reply in sound]
    shop.reply(missed_reply, 120, invented).project.gate("app")
    assert shop.cli("report", "--out", shop.root / "report.html").exit_code == 0
    return shop


def test_the_file_explains_a_block_and_keeps_text_as_text(shop, browser_page):
    page, requests, complaints = browser_page, [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error))
    address = (shop.root / "report.html").as_uri()
    page.goto(address)
    app = page.locator("#app")
    expect(page.locator("h1:visible")).to_contain_text("Blocked: recall@5 fell from 1.000 to 0.091")
    expect(app.locator(".facts")).to_contain_text(MARKUP)
    expect(app.locator(".judge").first).to_contain_text("has not been measured")
    expect(app.locator(".types")).to_contain_text("<em>עברית")
    expect(app.locator(".causes")).to_contain_text(Cause.NOT_RETRIEVED.remedy)

    def dot_and_limit(metric):
        row = app.locator(".checks tr", has_text=metric).first
        dot = row.locator("circle").bounding_box()
        return dot["x"] + dot["width"] / 2, row.locator(".limit").bounding_box()["x"]

    (recall, limit), (rate, rate_limit) = dot_and_limit("recall@5"), dot_and_limit("answer_rate")
    assert recall < limit
    assert rate > rate_limit

    rows = app.locator(".list button")
    expect(rows).to_have_count(100)
    rows.last.click()
    expect(rows).to_have_count(122)
    page.keyboard.press("ArrowDown")
    expect(rows.nth(100)).to_have_attribute("aria-current", "true")

    app.locator(".causes").get_by_role("link", name=Cause.UNSUPPORTED.label).click()
    expect(rows).to_have_count(2)
    app.get_by_label("Search cases").fill("ONERROR")
    expect(app.locator("h4")).to_have_text(MARKUP)

    page.goto(f"{address}#app/cases/{quote(ODD_ID, safe='')}")
    expect(app.locator("h4")).to_have_text(HEBREW_QUESTION)
    before, now = app.locator(".reply").all()
    assert before.bounding_box()["y"] == now.bounding_box()["y"]
    expect(before.locator(".answer mark")).to_have_count(0)
    expect(now.locator(".answer mark")).to_have_text([INVENTED])
    expect(now.locator(".answer")).to_contain_text(MARKUP)
    expect(now.locator(".context mark")).to_have_text([ARABIC])
    expect(now.locator(".context .text")).to_have_text(PAGE)
    for right_to_left in (app.locator("h4"), now.locator(".answer"), now.locator(".context .text")):
        expect(right_to_left).to_have_css("direction", "rtl")

    page.locator(".side").get_by_role("link", name="same").click()
    expect(page.locator("h1:visible")).to_contain_text("Pass")
    assert page.locator("img, em, u, script:not([type])").count() == 1  # the page's own script
    assert page.evaluate("window.ran") is None
    assert (requests, complaints, page.outside) == ([address], [], [])

    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).not_to_have_css("background-color", light)
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(f"{address}#app")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_the_served_report_is_made_afresh_with_calibration_and_production(shop, browser_page):
    page = browser_page
    labels = [
        {"question": "Why?", "contexts": ["So."], "answer": answer, "faithful": answer == "So."}
        for answer in ("So.", "No.")
    ]
    labelled = write_jsonl(shop.root / "people.jsonl", labels)
    assert shop.cli("judge", "calibrate", labelled).exit_code == 0
    traces = [
        {**case(n), **good_reply(n), "time": f"2025-03-0{n}T10:00Z", "corpus_version": f"<v{n}>"}
        for n in (1, 2)
    ]
    shop.project.traces.import_files(write_jsonl(shop.root / "traces.jsonl", traces))
    shop.project.traces.score()
    with serving(shop.root, 0) as address:
        page.goto(address)
        page.get_by_role("link", name="Report").click()
        expect(page.locator("#app .judge").first).to_contain_text(
            "Against 2 labels in people.jsonl"
        )
        expect(page.locator("#app .reply")).to_have_count(2)
        production = page.locator("[id='/production']")
        expect(production.locator("table").first).to_contain_text("<v1>")
        expect(production.locator(".chart").first.locator(".rule")).to_have_count(2)
        expect(production.locator(".judge").last).to_contain_text("Against 2 labels")
        expect(page.locator(".bar [aria-current=page]")).to_have_text("Report")
    assert page.outside == []
