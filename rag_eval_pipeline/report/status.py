"""A project's status, in words."""

from collections.abc import Sequence

from rag_eval_pipeline.domain.documents import Snapshot
from rag_eval_pipeline.domain.expectations import Expectation
from rag_eval_pipeline.release.status import ProjectStatus
from rag_eval_pipeline.report.table import Rows, columns


def snapshot_line(snapshot: Snapshot) -> str:
    if not snapshot.documents:
        return "No corpus."
    change = f"; {snapshot.diff} since {snapshot.previous}" if snapshot.previous else ""
    return f"Corpus {snapshot.id}: {snapshot.documents:,} documents{change}."


def golden_lines(status: ProjectStatus) -> list[str]:
    lines = ["No golden version yet."]
    if status.golden:
        quotes = ", ".join(f"{count} {state}" for state, count in status.evidence.items() if count)
        lines = [f"Golden {status.golden.label}: {status.cases:,} cases; quotes: {quotes or 0}."]
    if status.candidates or status.waiting_for_review:
        waiting = f"Waiting for review: {status.waiting_for_review:,}."
        lines.append(f"New candidates: {status.candidates:,}. {waiting}")
    return lines


@columns("config", "baseline", "verdict", "release", "why")
def configs_table(status: ProjectStatus) -> Rows:
    for config in status.configs:
        verdict, release = config.verdict, config.release
        why = verdict.reason if verdict else "Not gated."
        if config.changes:
            why = f"Out of date: {'; '.join(config.changes)}. {why}"
        if release and release.override:
            why += f" Deployed by override: {release.override}"
        yield (
            config.name,
            f"on {config.pinned_golden}" if config.baseline else "-",
            verdict.verdict if verdict else "-",
            "deployed" if release else "-",
            why,
        )


@columns("expectation", "result", "detail")
def expectations_table(expectations: Sequence[Expectation]) -> Rows:
    for e in expectations:
        yield e.name, "pass" if e.passed else "failed" if e.blocking else "warning", e.detail


def next_command(status: ProjectStatus) -> str:
    if status.ready_to_freeze:
        return "rag-eval freeze"
    if status.golden is None:
        first = "generate" if status.snapshot.documents else "import FILE"
        return f"rag-eval {'review' if status.candidates else first}"
    if not any(config.baseline for config in status.configs):
        return f"rag-eval promote {status.configs[0].name}"
    due = next((c for c in status.configs if not c.verdict_is_current), None)
    if due is None and status.waiting_for_review:
        return "rag-eval review"
    return f"rag-eval gate {(due or status.configs[0]).name}"
