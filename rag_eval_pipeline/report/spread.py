"""Repeated runs, side by side."""

from rag_eval_pipeline.diagnostics.spread import Repeated
from rag_eval_pipeline.domain.figures import show
from rag_eval_pipeline.report.table import Table


def spread_report(repeated: Repeated) -> list[str | Table]:
    table = Table(
        ("metric", "each run", "spread", "system's", "judge's", "least tolerance"),
        [
            (
                name,
                ", ".join(map(show, spread.values)),
                *map(show, (spread.total, spread.system, spread.judge)),
                f"{spread.suggested_tolerance:g}" if spread.suggested_tolerance else "any",
            )
            for name, spread in repeated.spread.items()
        ],
    )
    return [
        f"Runs {', '.join(repeated.run_ids)}, all without caches:",
        table,
        "A spread is a standard deviation from run to run. With the suggested least tolerance, "
        "noise alone stops about one gate run in a hundred.",
    ]
