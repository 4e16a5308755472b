"""The Great Expectations suite for a corpus snapshot."""

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.data_checks.running import Expect, filled, run_suite
from rag_eval_pipeline.domain.expectations import Expectation


def check_snapshot(corpus: Corpus) -> list[Expectation]:
    documents = list(corpus.documents.values())
    diff = corpus.snapshot.diff
    before = len(documents) - len(diff.added) + len(diff.removed)
    table = {
        "id": [document.id for document in documents],
        "text": [document.text for document in documents],
        "content": [document.digest for document in documents],
    }
    rows, unique = "ExpectTableRowCountToBeBetween", "ExpectColumnValuesToBeUnique"
    suite = [
        Expect("has documents", rows, {"min_value": 1}),
        Expect("document ids are unique", unique, {"column": "id"}),
        *filled("id", "no blank id"),
        *filled("text", "no blank document"),
        Expect("no two documents are the same", unique, {"column": "content"}, blocking=False),
        Expect(
            f"kept at least half of the last snapshot's {before} documents",
            rows,
            {"min_value": (before + 1) // 2},
            blocking=False,
        ),
    ]
    return run_suite(table, suite)
