import httpx2
import pytest

from rag_eval_pipeline.web.server import serving


@pytest.fixture
def url(shop):
    with serving(shop.root, port=0) as address:
        yield address


@pytest.fixture
def client(url):
    with httpx2.Client(base_url=url, timeout=None, trust_env=False) as client:
        yield client


class Reviewer:
    """Someone at the page, who waits for each key to take effect."""

    def __init__(self, page, url):
        self.page, self.url, self.errors = page, url, []
        page.set_default_timeout(60_000)
        page.on("pageerror", self.errors.append)
        page.on("console", lambda line: "Policy" in line.text and self.errors.append(line.text))

    def visit(self, path="/", name="a test"):
        self.page.goto(self.url + path)
        self.settle()
        return self.click("Reviewer").write(name).press("Enter")

    def click(self, label):
        self.page.get_by_label(label, exact=True).click()
        return self

    def other_tab(self):
        """Someone else, in a browser of their own."""
        other = Reviewer(self.page.context.browser.new_page(), self.url)
        other.page.on("pageerror", self.errors.append)
        return other

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.settle()
        return self

    def write(self, text):
        """Replace what the text box in focus holds."""
        self.page.keyboard.press("Control+a")
        self.page.keyboard.type(text)
        return self

    def settle(self):
        self.page.locator("main[aria-busy=false], dialog[open]").first.wait_for(state="attached")

    def sees(self, selector, text=""):
        self.page.locator(selector).filter(has_text=text).first.wait_for()
        return self.page.locator(selector).all_text_contents()

    def select(self, within, words):
        """Select text with the mouse's result, whatever nodes it spans."""
        self.page.locator(within).click(position={"x": 2, "y": 2})
        assert self.page.evaluate("words => window.find(words, true)", words)
        return self


@pytest.fixture
def reviewer(browser_page, url):
    at_page = Reviewer(browser_page, url)
    yield at_page
    assert (at_page.errors, browser_page.outside) == ([], [])
