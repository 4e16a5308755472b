"""Rank metrics against trec_eval, through the same matching and table that a run uses."""

from collections import defaultdict

import pytest
import pytrec_eval
from hypothesis import given
from hypothesis import strategies as st

from rag_eval_pipeline import Case, Context
from rag_eval_pipeline.corpus.matching import find_evidence
from rag_eval_pipeline.domain.scores import Finding
from rag_eval_pipeline.engine import ProjectSettings
from rag_eval_pipeline.metrics.table import MetricTable
from rag_eval_pipeline_tests.support.corpora import corpus_of

TABLE = MetricTable(ProjectSettings(corpus="docs", configs={"a": {"kind": "builtin"}}))
TREC_NAMES = {
    "map": "map",
    "recip_rank": "mrr",
    **{f"success_{k}": f"hit@{k}" for k in (1, 5, 10)},
    **{
        f"{theirs}_{k}": f"{ours}@{k}"
        for theirs, ours in (("P", "precision"), ("recall", "recall"), ("ndcg_cut", "ndcg"))
        for k in (5, 10, 20, 100, 1000)
    },
}


def our_scores(grades, ranked):
    evidence = [{"doc_id": doc, "grade": max(0, grade)} for doc, grade in grades.items()]
    case = Case(id="q", question="?", evidence=evidence)
    corpus = corpus_of({doc: doc for doc in [*grades, *ranked]})
    findings = find_evidence(case, [Context(doc_id=doc) for doc in ranked], corpus)
    return {theirs: TABLE[ours].from_labels(findings) for theirs, ours in TREC_NAMES.items()}


def lines(path):
    return [line.split() for line in path.read_text().splitlines() if line.strip()]


@pytest.mark.parametrize(
    ("results", "expected"), [("results.test", "out.test.aq"), ("results.trunc", "out.test.aqc")]
)
def test_equals_the_output_that_trec_eval_ships(public_data, results, expected):
    folder = public_data / "trec_eval"
    grades, scored = defaultdict(dict), defaultdict(list)
    for query, _, doc, grade in lines(folder / "qrels.test"):
        grades[query][doc] = int(grade)
    for query, _, doc, _, score, *_ in lines(folder / results):
        scored[query].append((float(score), doc))
    ours = {
        query: our_scores(grades[query], [doc for _, doc in sorted(scored[query], reverse=True)])
        for query in grades
    }
    ours["all"] = {name: sum(q[name] for q in ours.values()) / len(grades) for name in TREC_NAMES}
    rows = [row for row in lines(folder / expected) if row[0] in TREC_NAMES]
    assert len(rows) >= 3 * len(TREC_NAMES)
    for name, query, value in rows:
        assert f"{ours[query][name]:.4f}" == value, (name, query)


DOCS = st.sampled_from([f"d{n}" for n in range(30)])


@given(
    st.dictionaries(DOCS, st.integers(0, 3)).filter(lambda grades: any(grades.values())),
    st.lists(DOCS, unique=True, min_size=1),
)
def test_equals_pytrec_eval_on_graded_cases(grades, ranked):
    measures = {"map", "recip_rank", "success", "P", "recall", "ndcg_cut"}
    run = {"q": {doc: float(-rank) for rank, doc in enumerate(ranked)}}
    theirs = pytrec_eval.RelevanceEvaluator({"q": grades}, measures).evaluate(run)["q"]
    assert our_scores(grades, ranked) == pytest.approx({n: theirs[n] for n in TREC_NAMES}, abs=1e-6)


@given(st.lists(st.tuples(st.integers(1, 3), st.none() | st.integers(1, 4)), min_size=1))
def test_scores_stay_in_range_when_one_context_holds_several_quotes(pieces):
    findings = [Finding(grade=g, rank=r, sources=(r,) if r else ()) for g, r in pieces]
    for name in ("map", "mrr", "ndcg@3", "precision@3", "recall@3", "context_precision"):
        assert 0 <= TABLE[name].from_labels(findings) <= 1 + 1e-12


def test_one_context_that_holds_everything_is_perfect():
    findings = [Finding(grade=1, rank=1), Finding(grade=3, rank=1)]
    assert [TABLE[n].from_labels(findings) for n in ("ndcg@5", "map", "precision@5")] == [1, 1, 0.2]
