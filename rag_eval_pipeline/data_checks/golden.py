"""The Great Expectations suite for a golden version."""

from collections.abc import Sequence

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.corpus.overlaps import passage_groups
from rag_eval_pipeline.corpus.quotes import is_lost
from rag_eval_pipeline.data_checks.running import at_least, each, filled, run_suite, unique
from rag_eval_pipeline.domain.cases import GoldenSet
from rag_eval_pipeline.domain.expectations import Expectation

_USEFUL = 50  # cases
_LARGEST_TYPE = 0.8


def check_golden(golden: GoldenSet, corpus: Corpus) -> list[Expectation]:
    return _check_cases(golden, corpus) + _check_types(golden)


def _check_cases(golden: GoldenSet, corpus: Corpus) -> list[Expectation]:
    """Lost quotes block on the snapshot that a version is frozen on; later, gates count them."""
    cases, manifest = golden.cases, golden.manifest
    gated, straddling = {case.id for case in golden.gated.cases}, _straddling(golden, corpus)
    fresh = manifest.snapshot == corpus.snapshot.id and not manifest.provisional
    table: dict[str, Sequence[object]] = {
        "id": [case.id for case in cases],
        "question": [case.question for case in cases],
        "type": [case.type for case in cases],
        "answerable": [int(case.answerable and case.id in gated) for case in cases],
        "gated": [int(case.id in gated) for case in cases],
        "straddles": [int(case.id in straddling) for case in cases],
        "quotes_lost": [sum(is_lost(item, corpus) for item in c.relevant_evidence) for c in cases],
    }
    suite = [
        at_least("has cases", 1),
        at_least(f"the gate reads {_USEFUL} cases or more", _USEFUL, "gated", blocking=False),
        unique("case ids are unique", "id"),
        *filled("no blank id", "id"),
        *filled("no blank question", "question"),
        *filled("no blank type", "type"),
        each("every quote is found in its document", "quotes_lost", max_value=0, blocking=fresh),
        at_least("some cases are answerable", 1, "answerable"),
        each("no passage is in two splits", "straddles", max_value=0, blocking=False),
    ]
    return run_suite(table, suite)


def _check_types(golden: GoldenSet) -> list[Expectation]:
    manifest, rate = golden.manifest, golden.manifest.review_rate
    tallies = {name: manifest.review.get(name) for name in {*golden.types, *manifest.review}}
    table: dict[str, Sequence[object]] = {
        "type": list(tallies),
        "share": [golden.types.get(name, 0) / max(1, len(golden.cases)) for name in tallies],
        "reviewed": [t.reviewed / t.candidates if t else 1.0 for t in tallies.values()],
    }
    balanced = f"no type is over {_LARGEST_TYPE:.0%} of the cases"
    reviewed = f"{rate:.0%} of each type was reviewed"
    suite = [
        each(balanced, "share", max_value=_LARGEST_TYPE, blocking=False),
        each(reviewed, "reviewed", min_value=rate - 1e-9, blocking=not manifest.provisional),
    ]
    return run_suite(table, suite)


def _straddling(golden: GoldenSet, corpus: Corpus) -> set[str]:
    groups = passage_groups(golden.cases, corpus) if len(golden.splits) > 1 else []
    return {case.id for group in groups if len({c.split for c in group}) > 1 for case in group}
