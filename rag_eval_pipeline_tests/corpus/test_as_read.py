"""Labels, contexts and staleness are compared on the text as a reader sees it."""

from unicodedata import normalize

import pytest

from rag_eval_pipeline import Case
from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.corpus.quotes import anchor, locate
from rag_eval_pipeline.domain.cases import Evidence
from rag_eval_pipeline_tests.support.corpora import corpus_of
from testbed.shop import fact, good_reply, outcomes, page

SENTENCE = (
    'The café\'s "office" fee & tax for C# is <a href="https://a.example/x.html">30 euros</a>.'
)
QUOTE = Evidence(doc_id="a.md", quote=SENTENCE)


def state_after(old, new):
    before, after = (
        corpus_of({"a.md": f"# Fees\n\nRead on. {text} Pay soon."}) for text in (old, new)
    )
    return locate(anchor(QUOTE.model_copy(update={"quote": old}), before), after).state


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('<a href="https://a.example/x.html">30 euros</a>', "[30 euros](https://b.example/y/)"),
        ('<a href="https://a.example/x.html">30 euros</a>', "[30 euros][fees]{.external}"),
        ("href=", 'class="link"\n   href='),
        ("fee", "**fee**"),
        ("office", "of\u00adfice"),
        ("office", "oﬃce"),
        ('\'s "office"', "’s “office”"),
        (" & ", "&nbsp;&amp; "),
        ("café", normalize("NFD", "café")),
    ],
)
def test_a_change_of_markup_outdates_no_label(old, new):
    assert state_after(SENTENCE, SENTENCE.replace(old, new)) == "intact"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("30", "**40**"),
        ("30", "~30"),
        ("30", "-30"),
        ("C#", "C"),
        ("café", "cafe"),
        ("fee", "f ee"),
    ],
)
def test_a_changed_word_does(old, new):
    assert state_after(SENTENCE, SENTENCE.replace(old, new)) == "changed"


def test_a_placeholder_is_no_tag():
    assert state_after("Run pin <version> to fix it.", "Run pin <name> to fix it.") == "changed"


def headed(n, text=None):
    body = (text or page(n)).partition("\n\n")[2]
    return {**good_reply(n), "contexts": [f"Shop > Our fees and charges > Item{n}\n\n{body}"]}


def test_a_context_is_found_under_any_heading_which_is_then_never_stale(shop):
    shop.reply(headed, 40).promoted()
    assert shop.project.check("app").found_in_corpus == 5
    (shop.root / "docs/new.md").write_text("A page that changes the snapshot.")
    assert "stale_contexts" not in outcomes(shop.project.gate("app"))


def test_a_fresh_index_after_a_change_of_markup_is_not_stale(shop):
    def linked(n, link):
        return page(n).replace("packed by hand", link.format("packed. By hand", "https://x.io/a.b"))

    for link in ('<a href="{1}" target="_blank">{0}</a>', "[{0}]({1})"):
        for n in range(40):
            (shop.root / f"docs/item{n}.md").write_text(linked(n, link))
        shop.reply(lambda n, link=link: headed(n, linked(n, link)), 40)
        if link.startswith("<"):
            shop.promoted()
    assert "stale_contexts" not in outcomes(shop.project.gate("app"))


def test_an_edited_first_line_is_no_heading_and_show_names_it(shop):
    old = "- Couriers come on Mondays and Fridays"
    (file := shop.root / "docs/item0.md").write_text(f"{old}\n\n{fact(0)}")
    shop.reply(lambda n: {**good_reply(n), "contexts": [file.read_text()]}, 1).promoted()
    file.write_text(file.read_text().replace("Mondays", "Sundays"))
    assert "stale_contexts" in outcomes(shop.project.gate("app"))
    assert f"No longer in the corpus: {old[2:]}" in shop.cli("show", "c0").stdout


IDS = ["index.md", "advanced/index.md", "advanced/custom-response.md", "a b.md", "x.md", "x.pdf"]


@pytest.mark.parametrize(
    ("name", "doc_id"),
    [
        ("https://site.example/advanced/custom-response/", "advanced/custom-response.md"),
        (
            "https://site.example/en/advanced/Custom-Response.html?v=2#top",
            "advanced/custom-response.md",
        ),
        ("https://site.example/advanced/index.html", "advanced/index.md"),
        ("/srv/docs/advanced/index.md", "advanced/index.md"),
        ("https://site.example/", "index.md"),
        ("https://site.example/a%20b", "a b.md"),
        ("https://site.example/elsewhere/", None),
        ("https://site.example/x/", None),
        ("advanced", None),
        ("https://help.example/kb/custom-response", "advanced/custom-response.md"),
        ("https://help.example/articles/4711", "x.pdf"),
    ],
)
def test_an_address_leads_to_its_file(name, doc_id):
    known = corpus_of(dict.fromkeys(IDS, "Text."))
    addresses = {
        "https://help.example/kb/": "advanced/",
        "https://help.example/articles/4711": "x.pdf",
    }
    assert Corpus(known.snapshot, known.documents, addresses).resolve(name) == doc_id


def test_links_alone_earn_credit_by_the_setting(shop):
    shop.frozen().reply(
        lambda n: {"id": f"c{n}", "contexts": [{"doc_id": f"https://s.example/?p={n}"}]}, 40
    )
    assert shop.project.eval("app").metrics["recall@5"].value is None
    shop.configure(addresses={"https://s.example/?p=": "item"})
    assert shop.project.eval("app").metrics["recall@5"].value == 1


def proposal(shop, reference, question="What does item7 cost?"):
    return shop.engine().search.propose(Case(id="c", question=question, reference=reference))


def test_evidence_is_proposed_from_a_reference(shop):
    found = proposal(shop, "107 euros")
    assert ([(e.doc_id, e.quote) for e in found.evidence], found.confidence > 0.8) == (
        [("item7.md", fact(7))],
        True,
    )
    both = proposal(shop, f"{fact(7)} {fact(9)} Enjoy!", "What do item7 and item9 cost?")
    assert {item.quote for item in both.evidence} == {fact(7), fact(9)}
    assert proposal(shop, "Payment by goat is welcome.").confidence < 0.5


@pytest.mark.parametrize(
    ("reference", "unanswerable"),
    [
        ("Not in the docs", True),
        ("(not covered)", True),
        ("N/A", True),
        ("The documentation doesn't say.", True),
        ("Should refuse", True),
        ("Refuse the parcel at the door.", False),
        ("Not inside the EU.", False),
        ("No, it is not available in Spain.", False),
    ],
)
def test_a_reference_that_denies_an_answer_is_proposed_as_unanswerable(
    shop, reference, unanswerable
):
    assert proposal(shop, reference).unanswerable == unanswerable
