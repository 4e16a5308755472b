"""A move to another golden version, taken apart."""

from collections.abc import Sequence

from rag_eval_pipeline.domain.figures import show
from rag_eval_pipeline.release.promotion import Shift
from rag_eval_pipeline.report.table import Table


def shifts_table(shifts: Sequence[Shift]) -> Table:
    return Table(
        ("metric", "old baseline", "from the system", "from the set", "new baseline"),
        [
            (
                shift.metric,
                show(shift.baseline),
                _step(shift.baseline, shift.on_old_cases),
                _step(shift.on_old_cases, shift.on_new_cases),
                show(shift.on_new_cases),
            )
            for shift in shifts
        ],
    )


def _step(start: float | None, end: float | None) -> str:
    return "-" if start is None or end is None else show(end - start, signed=True)
