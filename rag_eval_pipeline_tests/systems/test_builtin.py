import pytest

RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
PAGES = {
    "cars.md": "# Parking\n\nAutomobiles may stay in the garage overnight.",
    "food.md": "# Meals\n\nBreakfast is served from seven until ten.",
    "zh.md": "退货期限是三十天。运费由买家承担。",
}


def ask(shop, question, **config):
    for name, text in PAGES.items():
        (shop.root / "docs" / name).write_text(text)
    shop.configure(configs={"app": {"kind": "builtin", **config}}).frozen([{"question": question}])
    return shop.engine().evaluator("app").run().results[0].attempt.reply


@pytest.mark.parametrize(
    ("question", "config", "page"),
    [
        ("serving breakfasts", {}, "food.md"),
        ("meals", {"chunk_size": 42}, "food.md"),
        ("退货期限是多久", {}, "zh.md"),
        ("Where do I leave my car?", {"retriever": "dense"}, "cars.md"),
        ("Where do I leave my car?", {"retriever": "hybrid", "reranker": RERANKER}, "cars.md"),
    ],
)
def test_retrievers_find_the_page(shop, question, config, page):
    assert ask(shop, question, **config).contexts[0].doc_id == page


def test_the_extractive_answerer_quotes(shop):
    reply = ask(shop, "When is breakfast served?", answerer="extractive")
    assert reply.answer == "Breakfast is served from seven until ten."


def test_the_extractive_answerer_abstains(shop):
    assert ask(shop, "Is breakfast kosher, vegan or halal?", answerer="extractive").abstained


def test_cached_replies_do_not_outlive_the_corpus(shop):
    shop.configure(configs={"app": {"kind": "builtin"}}).frozen()
    assert shop.project.eval("app").metrics["recall@5"].value == 1
    (shop.root / "docs/item0.md").unlink()
    results = shop.engine().evaluator("app").run().results
    assert "item0.md" not in {context.doc_id for context in results[0].attempt.reply.contexts}
