"""Tables about a verdict."""

from collections.abc import Sequence

from rag_eval_pipeline.domain.verdicts import ALL_CASES, Check, Gate, Verdict
from rag_eval_pipeline.metrics.metric import show
from rag_eval_pipeline.report.runs import interval
from rag_eval_pipeline.report.table import Table


def headline(verdict: Verdict) -> str:
    return (
        f"{verdict.config} against the baseline of {verdict.compared_to}, "
        f"on {verdict.cases_used} cases of golden {verdict.golden}"
    )


def notable(checks: Sequence[Check]) -> list[Check]:
    """Every metric's overall check, and any other that has something to say."""
    return [
        check
        for check in checks
        if check.warns
        or check.decision != "pass"
        or (check.slice == ALL_CASES and check.gate is not Gate.COVERAGE)
    ]


def checks_table(checks: Sequence[Check]) -> Table:
    return Table(
        ("metric", "baseline", "now", "change", "95% interval", "outcome"),
        [
            (
                check.metric if check.slice == ALL_CASES else f"{check.metric} ({check.slice})",
                show(check.baseline),
                show(check.candidate),
                show(check.delta, signed=True),
                interval(check.ci, signed=True),
                "warning" if check.warns else check.outcome.value,
            )
            for check in checks
        ],
    )


def remarks(verdict: Verdict) -> list[str]:
    """What a reader should know beside the verdict's own reason."""
    flagged = [c.reason for c in verdict.checks if c.warns or c.decision != "pass"]
    lines = [*(reason for reason in flagged if reason != verdict.reason), *verdict.notes]
    if lost := [f"{n} {s}" for s, n in verdict.evidence.items() if n and s in ("changed", "gone")]:
        lines.append(f"Golden quotes in today's corpus: {' and '.join(lost)}.")
    return lines
