"""The Great Expectations suite for a golden version."""

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.corpus.overlaps import passage_groups
from rag_eval_pipeline.corpus.quotes import evidence_states
from rag_eval_pipeline.data_checks.running import Expect, filled, run_suite
from rag_eval_pipeline.domain.cases import GoldenSet
from rag_eval_pipeline.domain.expectations import Expectation

_USEFUL_SIZE = 50
_LARGEST_TYPE = 0.8


def check_golden(golden: GoldenSet, corpus: Corpus) -> list[Expectation]:
    """Lost quotes block on the snapshot that a version is frozen on; later, gates count them."""
    cases, manifest = golden.cases, golden.manifest
    gated, straddling = {case.id for case in golden.gated.cases}, _straddling(golden, corpus)
    rows, within = "ExpectTableRowCountToBeBetween", "ExpectColumnValuesToBeBetween"
    total = "ExpectColumnSumToBeBetween"
    results = run_suite(
        {
            "id": [case.id for case in cases],
            "question": [case.question for case in cases],
            "type": [case.type for case in cases],
            "answerable": [int(case.answerable and case.id in gated) for case in cases],
            "gated": [int(case.id in gated) for case in cases],
            "straddles": [int(case.id in straddling) for case in cases],
            "quotes_lost": [
                sum(state in ("changed", "gone") for state in evidence_states(case, corpus))
                for case in cases
            ],
        },
        [
            Expect("has cases", rows, {"min_value": 1}),
            Expect(
                f"the gate reads {_USEFUL_SIZE} cases or more",
                total,
                {"column": "gated", "min_value": _USEFUL_SIZE},
                blocking=False,
            ),
            Expect("case ids are unique", "ExpectColumnValuesToBeUnique", {"column": "id"}),
            *filled("id", "no blank id"),
            *filled("question", "no blank question"),
            *filled("type", "no blank type"),
            Expect(
                "every quote is found in its document",
                within,
                {"column": "quotes_lost", "max_value": 0},
                blocking=manifest.snapshot == corpus.snapshot.id and not manifest.provisional,
            ),
            Expect("some cases are answerable", total, {"column": "answerable", "min_value": 1}),
            Expect(
                "no passage is in two splits",
                within,
                {"column": "straddles", "max_value": 0},
                blocking=False,
            ),
        ],
    )
    tallies = {name: manifest.review.get(name) for name in {*golden.types, *manifest.review}}
    return results + run_suite(
        {
            "type": list(tallies),
            "share": [golden.types.get(name, 0) / max(1, len(cases)) for name in tallies],
            "reviewed": [t.reviewed / t.candidates if t else 1.0 for t in tallies.values()],
        },
        [
            Expect(
                f"no type is over {_LARGEST_TYPE:.0%} of the cases",
                within,
                {"column": "share", "max_value": _LARGEST_TYPE},
                blocking=False,
            ),
            Expect(
                f"{manifest.review_rate:.0%} of each type was reviewed",
                within,
                {"column": "reviewed", "min_value": manifest.review_rate - 1e-9},
                blocking=not manifest.provisional,
            ),
        ],
    )


def _straddling(golden: GoldenSet, corpus: Corpus) -> set[str]:
    groups = passage_groups(golden.cases, corpus) if len(golden.splits) > 1 else []
    return {case.id for group in groups if len({c.split for c in group}) > 1 for case in group}
