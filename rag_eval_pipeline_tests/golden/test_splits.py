import json
from collections import Counter

import pytest

from rag_eval_pipeline.corpus.quotes import anchor
from rag_eval_pipeline.domain.cases import Case, Evidence
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.golden.splits import assign_splits, looks_at_test
from rag_eval_pipeline_tests.support.corpora import corpus_of
from testbed.shop import case, missed_reply

SHARES = {"dev": 0.25, "validation": 0.5, "test": 0.25}
CORPUS = corpus_of({"a": "\n\n".join(f"First of {n}. Second of {n}." for n in range(40))})


def quoting(name, *quotes, **fields):
    evidence = tuple(anchor(Evidence(quote=quote), CORPUS) for quote in quotes)
    return Case(id=name, question="?", evidence=evidence, **fields)


def sides(cases):
    return {case.id: case.split for case in assign_splits(cases, CORPUS, SHARES, seed=0)}


def test_a_paragraph_stays_on_one_side_and_the_shares_are_met():
    split = sides(
        [quoting(f"{w}{n}", f"{w} of {n}.") for n in range(40) for w in ("First", "Second")]
    )
    assert all(split[f"First{n}"] == split[f"Second{n}"] for n in range(40))
    assert Counter(split.values()) == {"dev": 20, "validation": 40, "test": 20}


def test_a_new_case_joins_the_side_that_its_passage_is_on():
    split = sides(
        [
            quoting("old", "First of 1.", split="Train"),
            quoting("bridge", "Second of 1.", "First of 2."),
            quoting("new", "Second of 2."),
        ]
    )
    assert set(split.values()) == {"dev"}


def test_cases_that_must_pass_go_where_the_gate_reads():
    split = sides([quoting(str(n), f"First of {n}.", must_pass=True) for n in range(8)])
    assert set(split.values()) == {"validation"}


def test_the_gate_reads_validation_and_each_use_of_test_is_logged(shop):
    shop.configure(golden={"splits": SHARES}, gates={"recall@5": {"tolerance": 0.02}})
    shop.promoted([{**case(n), "split": "test" if n < 10 else None} for n in range(40)])
    workspace = shop.reply(missed_reply, 10).engine().workspace
    verdict = shop.project.gate("app")
    assert (verdict.verdict, verdict.cases_used, looks_at_test(workspace)) == ("pass", 20, [])
    held_out = shop.project.eval("app", split="test")
    assert (held_out.cases, held_out.metrics["recall@5"].value) == (10, 0)
    assert [(look.config, look.golden) for look in looks_at_test(workspace)] == [("app", "v1")]
    shop.project.promote("app")
    assert len(shop.engine().baseline("app").run.results) == 20
    with pytest.raises(UserError, match="Did you mean 'test'"):
        shop.project.eval("app", split="tests")


@pytest.mark.parametrize("splits", [{"dev": 0.5, "test": 0.5}, {"validation": 0.5, "test": 0.2}])
def test_shares_that_leave_the_gate_nothing_or_do_not_add_up_are_refused(shop, splits):
    with pytest.raises(UserError, match="splits"):
        shop.configure(golden={"splits": splits}).project.status()


def test_showing_or_exporting_a_test_case_is_a_use_of_the_split(shop):
    shop.configure(golden={"splits": SHARES}, gates={"recall@5": {"tolerance": 0.02}})
    shop.promoted([{**case(n), "split": "test" if n < 10 else "validation"} for n in range(40)])
    shop.project.show("c20")
    shop.project.export(shop.root / "results.csv", results="app")
    assert not (log := shop.root / "golden/test-uses.jsonl").exists()
    shop.project.show("c0")
    shop.project.export(shop.root / "all.csv")
    assert [json.loads(line)["command"] for line in log.open()] == ["show", "export"]
