from rag_eval_pipeline.golden.draft import Draft


def test_the_embedded_model_writes_cases_that_carry_their_quote_and_its_name(shop):
    text = "# Returns\n\nFurniture can be returned to any shop within 30 days of its delivery.\n"
    (shop.root / "one.md").write_text(text)
    made = shop.configure(corpus="one.md").project.generate(1)
    (case,) = Draft.load(shop.bench().workspace).cases.values()
    assert (made.written, case.origin.name) == (1, "HuggingFaceTB/SmolLM2-360M-Instruct")
    assert case.question.endswith("?")
    assert case.evidence[0].quote in text
    assert not case.human_verified
