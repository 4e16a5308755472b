"""What a version changes in the last one, and what it inherits from it."""

from collections import Counter
from collections.abc import Mapping, Sequence

from rag_eval_pipeline.domain.cases import Case, GoldenDiff, GoldenSet, ReviewTally


def diff_cases(old: Sequence[Case], new: Sequence[Case]) -> GoldenDiff:
    before = {case.id: case for case in old}
    kept = [(before[case.id], case) for case in new if case.id in before]
    return GoldenDiff(
        added=tuple(case.id for case in new if case.id not in before),
        removed=tuple(sorted(before.keys() - {case.id for case in new})),
        edited=tuple(b.id for a, b in kept if _meaning(a) != _meaning(b)),
        moved=tuple(b.id for a, b in kept if _meaning(a) == _meaning(b) and _homes(a) != _homes(b)),
        reviewed=tuple(b.id for a, b in kept if b.human_verified and not a.human_verified),
        split=tuple(b.id for a, b in kept if a.split != b.split),
    )


def defect_bounds(
    cases: Sequence[Case], tallies: Mapping[str, ReviewTally], parent: GoldenSet | None
) -> dict[str, float]:
    """By type, the bound for all unreviewed cases: the new ones, and those carried over."""
    most: dict[str, float] = {}
    if parent and not parent.manifest.provisional:
        carried = _unreviewed(parent.cases)
        most = {name: carried[name] * b for name, b in parent.manifest.defect_bounds.items()}
    for name, tally in tallies.items():
        if tally.defect_bound is not None:
            most[name] = most.get(name, 0) + tally.unreviewed * tally.defect_bound
        elif tally.unreviewed:  # its sample is unfinished
            most.pop(name, None)
    counts = sorted(_unreviewed(cases).items())
    return {name: min(1, most[name] / count) for name, count in counts if name in most}


def _unreviewed(cases: Sequence[Case]) -> Counter[str]:
    return Counter(case.type for case in cases if not case.human_verified)


def _meaning(case: Case) -> object:
    labels = [
        (item.quote.split() if item.quote else (item.doc_id, item.chunk_id), item.grade)
        for item in case.evidence
    ]
    return case.identity, case.references, case.type, case.tags, case.must_pass, labels


def _homes(case: Case) -> list[str | None]:
    return [item.doc_id for item in case.evidence]
