"""Links, search and layout, as someone meets them who must decide whether to believe a block."""

import shutil

import pytest
from playwright.sync_api import expect

from rag_eval_pipeline_tests.support.webkit import webkit
from testbed.shop import Shop, fact, good_reply

VIEWS = ["#app", "#/leaderboard", "#/history", "#/production"]
TOO_WIDE = """[document.documentElement, ...document.querySelectorAll(".scroll, .case")]
    .filter((box) => box.scrollWidth > box.clientWidth + 1)
    .map((box) => box.innerText.slice(0, 40))"""
BACKGROUNDS = {"light": "rgb(245, 245, 242)", "dark": "rgb(20, 22, 25)"}


@pytest.fixture
def page(browser_page):
    errors = []
    browser_page.on("pageerror", errors.append)
    yield browser_page
    assert errors == []


def test_the_address_always_names_what_is_shown(page, busy_report):
    page.goto(busy_report)
    case, search = page.locator("#app .browser .case"), page.locator("#app input")
    page.locator("#app .list button").nth(2).click()
    page.keyboard.press("j")
    assert f"/cases/{case.locator('code').inner_text()}?show=stops" in page.url

    search.press_sequentially("item0")  # a case that was fixed, and so is outside the filter
    assert page.url.endswith("#app/cases/c0?q=item0")
    page.reload()
    expect(search).to_have_value("item0")
    expect(case.locator("h4")).to_have_text("What is the fee for item0?")
    expect(case).to_be_in_viewport()

    for link, said in {
        "nope": "has no case “nope”",
        "100%": "has no case “100%”",
        "c15": "c15 has no fault",
        "?q=zebra": "No listed case matches",
        "gift": "The system gave no reply",
    }.items():
        page.goto(f"{busy_report}#app/cases/{link}")
        expect(case).to_contain_text(said)
    for link in ("gone", "%", "/nowhere"):
        page.goto(f"{busy_report}#{link}")
        expect(page.locator("h1:visible")).to_contain_text(f"nothing on “{link.strip('/')}”")

    page.get_by_role("link", name="Leaderboard").click()
    page.reload()
    expect(page.get_by_role("heading", name="Leaderboard")).to_be_in_viewport()
    expect(page.locator(".ranking li").last).to_contain_text("#5 E app blocked")
    page.go_back()
    expect(page.locator(".ranking")).to_be_hidden()


def test_a_case_shows_its_conversation_steps_citations_and_rulings(page, busy_report):
    page.goto(f"{busy_report}#app/cases/c9")
    expect(page.locator("#app .setting")).to_contain_text("Welcome.")
    now = page.locator("#app .reply").last
    expect(now.locator(".steps li")).to_have_text(["lookup found nothing", "search found [1]"])
    expect(now.locator(".context summary")).to_contain_text("cited")
    expect(now.locator(".claim blockquote").first).to_contain_text(fact(9))
    page.locator("#app select").select_option("ruled")
    expect(now.locator(".ruling")).to_contain_text("Ann gave full marks")


@pytest.mark.parametrize("scripts", [True, False])
def test_every_view_fits_and_can_be_reached(page, busy_report, scripts):
    page = page.context.browser.new_page(java_script_enabled=scripts)
    for width, scheme in [(w, scheme) for w in (390, 1280) for scheme in BACKGROUNDS]:
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=scheme)
        page.goto(busy_report)
        expect(page.locator("body")).to_have_css("background-color", BACKGROUNDS[scheme])
        expect(page.get_by_role("alert")).to_contain_text("P1")
        expect(page.get_by_role("alert")).to_be_in_viewport()
        for figure in ("0.950", "0.600", "-0.350", "regression"):
            expect(
                page.locator("#app .checks tbody tr").first.get_by_text(figure, exact=True)
            ).to_be_visible()
        expect(page.locator("#app .case:visible").first).to_contain_text("The fee for item")
        for view in VIEWS:
            page.locator(f".side a[href='{view}']").click()
            expect(page.locator(f"[id='{view[1:]}']")).to_be_in_viewport()
            assert page.evaluate(TOO_WIDE) == []


@pytest.mark.skipif(
    not (shutil.which("WebKitWebDriver") and shutil.which("Xvfb")),
    reason="install webkit2gtk-driver and xvfb",
)
@pytest.mark.parametrize(("width", "scheme"), [(390, "dark"), (1280, "light")])
def test_it_works_in_webkit(busy_report, tmp_path, width, scheme):
    with webkit(tmp_path, scheme) as browser:
        for view in VIEWS:
            browser.open(busy_report + view, width)
            assert browser.evaluate(f"[innerWidth, {TOO_WIDE}]") == [width, []]
        background = browser.evaluate("getComputedStyle(document.body).backgroundColor")
        assert background == BACKGROUNDS[scheme]
        browser.open(f"{busy_report}#app/cases/100%", width)
        browser.type("#app input", "item9")
        assert browser.evaluate("location.hash") == "#app/cases/c9?q=item9"
        assert "Gold is free" in browser.evaluate("document.querySelector('#app .claim').innerText")


def test_the_embedded_judges_claims_are_marked_and_traced(page, tmp_path):
    def inventing(n):
        return {**good_reply(n), "answer": f"{fact(n)} Delivery takes one hour."}

    shop = Shop(tmp_path / "shop", size=3)
    shop.configure(judge={"kind": "local"}, gates={"faithfulness": {"floor": 0.9}}).promoted()
    verdict = shop.reply(inventing, 1).project.gate("app")
    assert "Delivery takes a week." in verdict.examples[0].claim.passage
    shop.cli("report", "--out", out := tmp_path / "report.html")
    page.goto(out.as_uri())
    page.get_by_role("link", name="the answer is unsupported").first.click()
    expect(page.locator(".answer mark")).to_have_text(["Delivery takes one hour."])
    expect(page.locator(".claim blockquote")).to_contain_text("Delivery takes a week.")
