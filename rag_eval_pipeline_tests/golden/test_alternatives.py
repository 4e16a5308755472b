from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.golden.formats import read_cases
from testbed.shop import Shop, case, fact


def test_the_best_reference_counts_and_all_survive_an_export(tmp_path):
    shop = Shop(tmp_path, size=3)
    lists = [[fact(0), "Nothing."], ["Nothing.", "A lot.", fact(1)], ["Nothing.", "A lot."]]
    shop.frozen([case(n) | {"reference": texts} for n, texts in enumerate(lists)])
    engine = shop.engine()
    run = engine.evaluator("app", engine.golden("app", None)).run()
    assert [result.scores["correctness"].value for result in run.results] == [1, 1, 0]
    for name in ("out.csv", "out.parquet"):
        assert shop.cli("export", tmp_path / name).exit_code == 0
        file = read_cases(tmp_path / name, engine.corpus)
        assert [list(read.references) for _, read in file.cases] == lists


def test_a_case_without_alternatives_is_stored_as_it_always_was():
    assert "alternatives" not in Case(id="a", question="How long?").model_dump()
