"""What generation and review came to, as tables."""

from collections.abc import Sequence

from rag_eval_pipeline.domain.cases import Ease, GoldenSet, ReviewTally
from rag_eval_pipeline.generation.generating import Generated
from rag_eval_pipeline.report.table import Table


def yield_table(made: Generated) -> Table:
    return Table(
        ("type", "written", "thrown away", "shortfall"),
        [
            (
                name,
                f"{done.written} of {done.wanted}",
                "\n".join(f"{n}: {why}" for why, n in done.rejected.items()) or "-",
                done.shortfall or "-",
            )
            for name, done in made.types.items()
        ],
    )


def ease_table(rows: Sequence[Ease]) -> Table:
    return Table(
        ("type", "origin", "cases", "word overlap", "BM25 hit@1"),
        [
            (e.type, e.origin, str(e.cases), _share(e.overlap), _share(e.bm25_hit_at_1))
            for e in rows
        ],
    )


def review_table(golden: GoldenSet) -> Table:
    manifest = golden.manifest

    def row(name: str) -> tuple[str, ...]:
        cases = [case for case in golden.cases if case.type == name]
        unreviewed = sum(not case.human_verified for case in cases)
        found = manifest.review.get(name, ReviewTally()).defect_rate
        bound = manifest.defect_bounds.get(name)
        at_most = "unknown" if unreviewed and bound is None else _share(bound)
        return name, str(len(cases)), _share(found), str(unreviewed), at_most

    return Table(
        ("type", "cases", "defects in the sample", "unreviewed", "of those, defective at most"),
        list(map(row, sorted({*golden.types, *manifest.review}))),
    )


def _share(value: float | None) -> str:
    return "-" if value is None else f"{value:.0%}"
