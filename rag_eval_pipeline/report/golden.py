"""What generation, review and a move to another golden version came to, as tables."""

from collections.abc import Sequence

from rag_eval_pipeline.domain.cases import Ease, GoldenSet, ReviewTally
from rag_eval_pipeline.domain.figures import apart, percents
from rag_eval_pipeline.generation.generating import Generated
from rag_eval_pipeline.release.promotion import Shift
from rag_eval_pipeline.report.table import Rows, columns

EASE = (
    "How easy the set is for a search by words alone: the share of a question's words that stand "
    "in its evidence, and how often BM25 puts that first. Near 100%, it hardly tests a retriever."
)
REVIEW = (
    "What review found: the share of the random sample that was corrected or invalid, and so, at "
    "95%, the most that is wrong among the cases that nobody reviewed."
)


@columns("type", "written", "thrown away", "shortfall")
def yield_table(made: Generated) -> Rows:
    for name, done in made.types.items():
        rejected = "\n".join(f"{n}: {why}" for why, n in done.rejected.items())
        yield name, f"{done.written} of {done.wanted}", rejected or "-", done.shortfall or "-"


@columns("type", "origin", "cases", "word overlap", "BM25 hit@1")
def ease_table(rows: Sequence[Ease]) -> Rows:
    for e in rows:
        yield e.type, e.origin, str(e.cases), _share(e.overlap), _share(e.bm25_hit_at_1)


@columns("type", "cases", "defects in the sample", "unreviewed", "of those, defective at most")
def review_table(golden: GoldenSet) -> Rows:
    manifest = golden.manifest
    for name in sorted({*golden.types, *manifest.review}):
        cases = [case for case in golden.cases if case.type == name]
        unreviewed = sum(not case.human_verified for case in cases)
        found = manifest.review.get(name, ReviewTally()).defect_rate
        bound = manifest.defect_bounds.get(name)
        at_most = "unknown" if unreviewed and bound is None else _share(bound)
        yield name, str(len(cases)), _share(found), str(unreviewed), at_most


def _share(value: float | None) -> str:
    return "-" if value is None else percents(value)[0]


@columns("metric", "old baseline", "from the system", "from the set", "new baseline")
def shifts_table(shifts: Sequence[Shift]) -> Rows:
    """A move to another golden version, taken apart."""
    for shift in shifts:
        old, between, new = shift.baseline, shift.on_old_cases, shift.on_new_cases
        write = apart(old, between, new)
        steps = (
            write(None if start is None or end is None else end - start, signed=True)
            for start, end in ((old, between), (between, new))
        )
        yield shift.metric, write(old), *steps, write(new)
