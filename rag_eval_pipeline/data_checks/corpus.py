"""The Great Expectations suite for a corpus snapshot."""

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.data_checks.running import at_least, filled, run_suite, unique
from rag_eval_pipeline.domain.expectations import Expectation


def check_snapshot(corpus: Corpus) -> list[Expectation]:
    if not (documents := corpus.documents):
        return []  # a project without a corpus; an empty one is refused where it is read
    diff = corpus.snapshot.diff
    before = len(documents) - len(diff.added) + len(diff.removed)
    # The start of a text shows that it is not blank, and a large corpus would not fit in a frame.
    rows = ((each.id, each.text.lstrip()[:1], each.digest) for each in documents.values())
    table = dict(zip(("id", "text", "content"), zip(*rows, strict=True), strict=True))
    halved = f"kept at least half of the last snapshot's {before} documents"
    suite = [
        at_least("has documents", 1),
        unique("document ids are unique", "id"),
        *filled("no blank id", "id"),
        *filled("no blank document", "text"),
        unique("no two documents are the same", "content", blocking=False),
        at_least(halved, (before + 1) // 2, blocking=False),
    ]
    return run_suite(table, suite)
