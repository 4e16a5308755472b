"""Cases from other tools, and cases and results for them."""

import csv
import json
import shutil
from unicodedata import normalize

import pytest

from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.golden.draft import Draft
from testbed.shop import case, fact, write_jsonl

PAIR = [fact(0), fact(1)]


def drafted(shop):
    return list(Draft.load(shop.engine().workspace).cases.values())


def labels(shop):
    (only,) = drafted(shop)
    return only.reference, only.type, [item.chunk_id or item.quote for item in only.evidence]


def import_csv(shop, row, **options):
    with (shop.root / "cases.csv").open("w", newline="") as file:
        csv.writer(file).writerows([row.keys(), row.values()])
    return shop.project.import_cases(shop.root / "cases.csv", **options)


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        pytest.param(
            {
                "question": "Q",
                "contexts": PAIR,
                "ground_truth": "R",
                "evolution_type": "multi_context",
            },
            ("R", "multi_hop", PAIR),
            id="old RAGAS test set",
        ),
        pytest.param(
            {"question": "Q", "answer": "A", "contexts": PAIR, "ground_truths": ["R"]},
            ("R", "factual", []),
            id="old RAGAS replies are no labels",
        ),
        pytest.param(
            {
                "input": "Q",
                "actual_output": "A",
                "expected_output": "R",
                "context": "|".join(PAIR),
                "retrieval_context": fact(2),
            },
            ("R", "factual", PAIR),
            id="DeepEval",
        ),
        pytest.param(
            {"Question": "Q", "Answer": "R", "Doc ID": "item0.md", "Quote": fact(0)},
            ("R", "factual", PAIR[:1]),
            id="typed by hand",
        ),
        pytest.param(
            {"user_input": "Q", "reference_context_ids": [7, 8], "reference_contexts": PAIR},
            (None, "factual", PAIR),
            id="chunks with their text",
        ),
    ],
)
def test_columns_are_read_under_other_tools_names(shop, row, expected):
    import_csv(shop, row)
    assert labels(shop) == expected


def test_what_ragas_saves_is_imported_and_it_reads_what_is_exported(shop):
    import datasets
    from ragas import EvaluationDataset
    from ragas.testset import Testset

    sample = {
        "user_input": "Q",
        "reference": "R",
        "reference_contexts": [f"<{n}-hop>\n\n{text}" for n, text in enumerate(PAIR, 1)],
        "synthesizer_name": "multi_hop_specific_query_synthesizer",
    }
    theirs = Testset.from_list([sample])
    theirs.to_csv(shop.root / "t.csv")
    theirs.to_hf_dataset().to_pandas().to_csv(shop.root / "numpy.csv")
    datasets.DatasetDict(test=theirs.to_hf_dataset()).save_to_disk(shop.root / "saved")
    for name in ("t.csv", "numpy.csv", "saved"):
        shutil.rmtree(shop.root / "golden", ignore_errors=True)
        shop.project.import_cases(shop.root / name, verified_by="a test")
        assert labels(shop) == ("R", "multi_hop", PAIR)
    shop.project.freeze()
    shop.project.export(shop.root / "out", columns="ragas")
    (ours,) = EvaluationDataset.from_hf_dataset(datasets.load_from_disk(shop.root / "out"))
    assert (ours.user_input, ours.reference, ours.reference_contexts) == ("Q", "R", PAIR)


def test_chunk_ids_become_quotes_once_their_text_is_given(shop):
    row = {"question": "Q", "chunk_ids": ["007", "8"], "Asked by": "R"}
    done = import_csv(shop, row)
    assert (done.chunk_labels, done.ignored_columns) == (2, ("asked_by",))
    chunks = [{"id": "007", "text": fact(0), "source": "s3://x"}, {"id": 8, "text": fact(1)}]
    with pytest.raises(UserError, match=r"row 2: .* has no chunk '8'"):
        import_csv(shop, row, chunks=write_jsonl(shop.root / "chunks.jsonl", chunks[:1]))
    done = import_csv(shop, row, chunks=write_jsonl(shop.root / "chunks.jsonl", chunks))
    assert (done.replaced, done.chunk_labels, labels(shop)[2]) == (1, 0, PAIR)


def test_a_long_passage_on_two_pages_is_evidence_on_either(shop):
    passage = (
        "Le café est emballé à la main, puis expédié sous une semaine à l'adresse de votre choix."
    )
    for name in "ab":
        (shop.root / f"docs/{name}.md").write_text(f"# {name}\n\n{passage}")
    import_csv(shop, {"question": "Q", "context": normalize("NFD", passage)})
    (item,) = drafted(shop)[0].evidence
    assert [e.doc_id for e in (item, *item.alternatives)] == ["a.md", "b.md"]


def test_faulty_cases_can_be_left_out_and_are_listed(shop):
    write_jsonl(path := shop.root / "c.jsonl", [case(0), {"question": "Q", "context": "Never."}])
    assert "take the other 1 with --skip-faulty" in shop.cli("import", path).output
    done = json.loads(shop.cli("import", path, "--skip-faulty", "--json").stdout)
    assert (done["added"], ["line 2" in fault for fault in done["skipped"]]) == (1, [True])


def test_a_plain_list_waits_for_labels_and_never_replaces_them(shop):
    shop.add_cases([case(0)], verified_by="a test")
    lines = ["Questions", "", "1. Why, though?", f"2) {case(0)['question']}", "- why,  though?"]
    (shop.root / "asked.txt").write_bytes("\r\n".join(lines).encode("utf-16"))
    done = shop.project.import_cases(shop.root / "asked.txt")
    assert (done.added, done.unchanged, done.unlabelled) == (1, 1, 1)
    assert [c.question for c in Draft.load(shop.engine().workspace).waiting] == ["Why, though?"]


def test_an_export_imports_as_the_same_cases_and_holds_no_formula(shop):
    twin = {
        "doc_id": "item1.md",
        "quote": "a week",
        "grade": 2,
        "alternatives": [{"doc_id": "item2.md"}],
    }
    shop.frozen(
        [
            {**case(0), "id": "007", "question": "=1+1?", "reference": "'-v'", "must_pass": True},
            {**case(1), "evidence": [twin, {"chunk_id": "k"}]},
            {"id": "none", "question": "Who?", "type": "unanswerable"},
        ]
    )
    for name in ("out.csv", "out.parquet", "out.jsonl", "out"):
        assert shop.cli("export", shop.root / name).exit_code == 0
        done = shop.project.import_cases(shop.root / name)
        assert (done.added, done.replaced, done.unchanged) == (0, 0, 3)
    assert "'007,'=1+1?," in (shop.root / "out.csv").read_text()
    assert "exists" in shop.cli("export", shop.root / "out.csv").output


def test_exported_results_tell_a_failure_from_a_score(shop):
    import pyarrow.parquet as pq

    shop.frozen([case(0), case(1)]).reply(lambda n: None, count=1)
    with pytest.raises(UserError, match="Run `rag-eval eval app`"):
        shop.project.export(shop.root / "r.parquet", results="app")
    shop.project.eval("app")
    shop.project.export(shop.root / "r.parquet", results="app")
    rows = pq.read_table(shop.root / "r.parquet").to_pylist()
    assert [(r["answer"], r["recall@5"], r["recall@5_status"]) for r in rows] == [
        (None, 0, "system_error"),
        (fact(1), 1, "scored"),
    ]


def test_deepeval_gets_its_contexts_between_bars(shop):
    (shop.root / "docs/table.md").write_text(row := "Size | Fee")
    shop.frozen([{**case(0), "evidence": [fact(0), row]}])
    shop.project.export(shop.root / "d.csv", columns="deepeval")
    with (shop.root / "d.csv").open(encoding="utf-8-sig") as file:
        (line,) = csv.DictReader(file)
    assert line["context"].split("|") == [fact(0), "Size ¦ Fee"]


def test_recorded_replies_are_read_through_a_map(shop):
    shop.frozen([case(0)])
    write_jsonl(shop.root / "log.jsonl", [{"key": "c0", "out": {"hits": [{"body": fact(0)}]}}])
    fields = {"id": "key", "contexts": "out.hits[].body"}
    shop.configure(configs={"app": {"kind": "recorded", "path": "log.jsonl", "map": fields}})
    engine = shop.engine()
    (result,) = engine.evaluator("app", engine.golden("app", None)).run().results
    assert result.scores["recall@5"].value == 1
