import pytest

from benchmarks.quote_tracking import load, track
from rag_eval_pipeline.corpus.quotes import anchor, locate
from rag_eval_pipeline.domain.cases import Evidence
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.golden.draft import Draft
from rag_eval_pipeline_tests.support.corpora import corpus_of
from rag_eval_pipeline_tests.support.reviewers import accept, reject
from testbed.shop import fact

RETURNS = "Items can be returned within 30 days."
PAGE = f"# Returns\n\nKeep your receipt. {RETURNS} We set up a label for you.\n"
SALE = f"\n## Clearance\n\nOnly in the January sale, and in person: {RETURNS}\n"
SHORTER = PAGE.replace("30", "14")


@pytest.mark.parametrize(
    ("quote", "today", "state", "words"),
    [
        (RETURNS, {"a": "New start.\n\n" + PAGE.replace("be ", "be\n  ")}, "intact", RETURNS),
        (RETURNS, {"b": PAGE}, "moved", RETURNS),
        (RETURNS, {"a": SHORTER}, "changed", RETURNS.replace("30", "14")),
        (RETURNS, {"a": SHORTER + SALE}, "changed", RETURNS.replace("30", "14")),
        (RETURNS, {"a": SHORTER, "b": SALE}, "changed", RETURNS.replace("30", "14")),
        (
            RETURNS,
            {"a": "Hello. Most items can be returned within 30 working days. Bye."},
            "changed",
            "Most items can be returned within 30 working days.",
        ),
        ("30 days", {"a": SHORTER}, "changed", "14 days"),
        ("30 days", {"a": PAGE.replace("30", "130")}, "changed", "130 days"),
        ("set up a label", {"a": PAGE.replace("set up", "setup")}, "changed", "setup a label"),
        (RETURNS, {"a": PAGE.replace(RETURNS, "Ask at the desk.")}, "gone", None),
    ],
)
def test_a_quote_is_found_again(quote, today, state, words):
    evidence = anchor(Evidence(quote=quote), corpus_of({"a": PAGE}))
    place = locate(evidence, corpus_of(today))
    found = place.span and " ".join(today[place.doc_id][slice(*place.span)].split())
    assert (place.state, found) == (state, words)


def test_paragraphs_of_a_real_manual_are_found_a_year_later(public_data):
    counts = track(load(public_data / "uv-docs/old"), load(public_data / "uv-docs/new"), 500)
    kept = {("word for word", "intact"), ("word for word", "moved")}
    found = {(truth, state) for truth, state in counts if truth != "other markup"}
    assert found == kept | {("altered", "changed"), ("altered", "gone")}


def test_changed_and_gone_cases_go_to_review_and_the_next_version_keeps_the_rest(shop):
    shop.configure(golden={"splits": {"validation": 0.5, "test": 0.5}}).frozen()
    docs, workspace = shop.root / "docs", shop.engine().workspace

    def reprice(old, new):
        (docs / "item0.md").write_text((docs / "item0.md").read_text().replace(old, new))

    reprice("100", "250")
    (docs / "item1.md").unlink()
    (docs / "item2.md").rename(docs / "moved.md")
    before = Draft.load(workspace)
    assert {name: (t.reason, str(t.lost[0])) for name, t in before.tasks.items()} == {
        "c0": ("changed", "The fee for item0 is [-100-]{+250+} euros."),
        "c1": ("gone", f"[-{fact(1)}-]"),
    }
    reject(shop, "c1")
    accept(shop, "c0")
    reprice("250", "300")
    with pytest.raises(UserError, match="1 of 2 cases"):
        shop.project.freeze()

    accept(shop, "c0")
    golden = shop.project.freeze().golden
    diff = golden.manifest.diff
    assert (diff.added, diff.removed, diff.edited, diff.moved) == ((), ("c1",), ("c0",), ("c2",))
    assert golden.cases[0].evidence[0].quote == "The fee for item0 is 300 euros."
    assert golden.cases[1].evidence[0].doc_id == "moved.md"
    for case in golden.cases[1:]:
        old = before.cases[case.id]
        assert (case.split, case.reviewed_at) == (old.split, old.reviewed_at)


def test_deleting_the_pages_that_a_set_relies_on_does_not_pass_the_gate(shop):
    shop.configure(gates={"recall@5": {"tolerance": 0.02}}).promoted()
    for n in range(12):
        (shop.root / f"docs/item{n}.md").unlink()
    verdict = shop.project.gate("app")
    assert (verdict.verdict, verdict.evidence["gone"]) == ("blocked", 12)
