import json

import pytest

from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.golden.draft import Draft
from testbed.shop import case, write_jsonl


def drafted(shop):
    return Draft.load(shop.engine().workspace).cases


def test_importing_twice_adds_nothing(shop):
    assert (shop.add_cases().added, shop.add_cases().added) == (shop.size, 0)


def test_a_file_cannot_declare_itself_verified(shop):
    shop.add_cases([{**case(0), "human_verified": True}])
    assert not drafted(shop)["c0"].human_verified


def test_one_false_quote_imports_nothing(shop):
    false = {**case(1), "evidence": [{"doc_id": "item1.md", "quote": "It is free."}]}
    with pytest.raises(UserError, match=r"line 2: the quote 'It is free.' is not in item1.md"):
        shop.add_cases([case(0), false])
    assert not drafted(shop)


def test_beir_gives_the_labelled_queries_with_their_grades(shop):
    write_jsonl(shop.root / "beir/corpus.jsonl", [{"_id": d, "text": f"Text {d}."} for d in "ab"])
    write_jsonl(shop.root / "beir/queries.jsonl", [{"_id": q, "text": f"Query {q}"} for q in "12"])
    (shop.root / "beir/qrels").mkdir()
    (shop.root / "beir/qrels/test.tsv").write_text("query-id\tcorpus-id\tscore\n1\ta\t2\n1\tb\t0\n")
    shop.configure(corpus="beir").project.import_cases(shop.root / "beir")
    (only,) = drafted(shop).values()
    assert [(e.doc_id, e.grade) for e in only.evidence] == [("a", 2), ("b", 0)]


def test_a_squad_answer_is_labelled_by_its_sentence(shop):
    qas = [
        {"id": "a", "question": "When?", "answers": [{"text": "May", "answer_start": 25}]},
        {"id": "b", "question": "Who?", "answers": [], "is_impossible": True},
    ]
    paragraph = {"context": "May is warm. It opens in May. It shuts.", "qas": qas}
    (shop.root / "s.json").write_text(
        json.dumps({"data": [{"title": "Pool", "paragraphs": [paragraph]}]})
    )
    shop.configure(corpus="s.json").project.import_cases(shop.root / "s.json")
    cases = drafted(shop)
    assert (cases["a"].evidence[0].quote, cases["b"].type) == ("It opens in May.", "unanswerable")
