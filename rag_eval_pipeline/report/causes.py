"""The diagnosis in brief."""

from collections.abc import Sequence

from rag_eval_pipeline.domain.causes import CauseCount
from rag_eval_pipeline.report.table import Table


def causes_table(counts: Sequence[CauseCount]) -> Table:
    return Table(
        ("why cases fail", "baseline", "now", "example", "usual remedy"),
        [
            (
                count.cause.label,
                "-" if count.baseline is None else f"{count.baseline:,}",
                f"{count.cases:,}",
                count.example or "-",
                count.cause.remedy if count.cases else "-",
            )
            for count in counts
        ],
    )
