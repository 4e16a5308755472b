import pytest
from hypothesis import given
from hypothesis import strategies as st

from rag_eval_pipeline import Case, Context
from rag_eval_pipeline.corpus.matching import find_evidence
from rag_eval_pipeline.corpus.quotes import anchor
from rag_eval_pipeline.domain.cases import Evidence
from rag_eval_pipeline.metrics.ranking import recall
from rag_eval_pipeline.search.chunking import chunk
from rag_eval_pipeline_tests.support.corpora import corpus_of

QUOTE = "Items can be **returned** within 30 days of [delivery](ship.md),\nwith a receipt."
PLAIN = "Items can be returned within 30 days of delivery, with a receipt."
RETURNS = f"# Returns\n\n- Keep the box.\n- {QUOTE}\n\nGifts are exchanged in the shop."
TWIN = f"# Outlet\n\n{QUOTE} Outlet prices are final."
CORPUS = corpus_of({"policy/returns.md": RETURNS, "outlet.md": TWIN})


def findings(contexts, *quotes):
    evidence = [
        anchor(Evidence(doc_id="policy/returns.md", quote=q), CORPUS) for q in quotes or [QUOTE]
    ]
    case = Case(id="c", question="?", evidence=evidence)
    return find_evidence(case, [Context.model_validate(c) for c in contexts], CORPUS)


@pytest.mark.parametrize(
    "context",
    [
        RETURNS,
        " ".join(RETURNS.split()),
        f"Returns\nKeep the box.\n{PLAIN}",
        f"Source: the returns page\n{PLAIN}",
        {"text": RETURNS, "doc_id": "uuid-17"},
        {"text": QUOTE, "doc_id": "/srv/docs/policy/returns.md"},
    ],
)
def test_a_quote_is_found_however_it_is_laid_out(context):
    assert findings(["something else", context])[0].rank == 2


@pytest.mark.parametrize(
    "context",
    [
        RETURNS.replace("30", "14"),
        RETURNS.replace("receipt", "voucher"),
        TWIN,
        {"text": QUOTE, "doc_id": "outlet.md"},
        {"text": "", "doc_id": "policy/returns.md"},
        "Items can be **returned** within",
    ],
)
def test_altered_copies_twins_and_fragments_earn_nothing(context):
    assert findings([context])[0].rank is None


def test_contexts_cover_a_quote_together():
    (found,) = findings([QUOTE[:32], "noise", QUOTE[32:]])
    assert (found.rank, found.sources, found.coverage) == (3, (1, 3), 1)


def test_evidence_earns_credit_once():
    found = findings([QUOTE, QUOTE, f"- {QUOTE}"], QUOTE, "Gifts are exchanged in the shop.")
    assert recall(found) == 0.5


@given(st.integers(20, 200))
def test_labels_outlive_any_chunking(size):
    pieces = chunk([CORPUS.documents["policy/returns.md"]], size)
    assert findings([{"text": p.text, "doc_id": p.document.id} for p in pieces])[0].rank
