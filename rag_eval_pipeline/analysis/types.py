"""Scores by type of question, each with the gate's check of it."""

from collections.abc import Sequence
from dataclasses import dataclass

from rag_eval_pipeline.analysis.run_summary import RunSummary
from rag_eval_pipeline.domain.runs import CaseResult
from rag_eval_pipeline.domain.scores import Summary
from rag_eval_pipeline.domain.verdicts import ALL_CASES, Check
from rag_eval_pipeline.gates.outcomes import by_case
from rag_eval_pipeline.metrics.metric import Metric
from rag_eval_pipeline.metrics.summaries import by_slice, case_values, summarise


@dataclass(frozen=True)
class TypeScore:
    metric: Metric
    summary: Summary
    check: Check | None = None


@dataclass(frozen=True)
class TypeRow:
    name: str
    cases: int
    scores: list[TypeScore]


def type_rows(summary: RunSummary) -> list[TypeRow]:
    """Each row has the same metrics: those between 0 and 1 that some case has a value on."""
    results = summary.run.results
    metrics = [m for m in summary.metrics if m.bounded and case_values(m, results)]
    return [
        TypeRow(name, len(by_case(own)), [_score(summary, m, name, own) for m in metrics])
        for name, own in by_slice(results).items()
    ]


def _score(summary: RunSummary, metric: Metric, name: str, own: Sequence[CaseResult]) -> TypeScore:
    found, check = summarise(metric, own), summary.checks.get((metric.name, ALL_CASES))
    # A type that holds all of a metric's cases has no check but the overall one.
    if check is None or not 0 < len(case_values(metric, own)) == check.pairs:
        check = summary.checks.get((metric.name, f"type {name}" if name == ALL_CASES else name))
    if check:
        return TypeScore(metric, found.model_copy(update={"value": check.candidate}), check)
    return TypeScore(metric, found)
