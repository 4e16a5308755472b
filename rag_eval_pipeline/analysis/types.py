"""Scores by type of question, each beside the baseline's on the same cases."""

from dataclasses import dataclass

from rag_eval_pipeline.analysis.run_summary import RunSummary
from rag_eval_pipeline.domain.scores import Summary
from rag_eval_pipeline.domain.verdicts import ALL_CASES, Check
from rag_eval_pipeline.gates.pairs import pair_up
from rag_eval_pipeline.metrics.metric import Metric
from rag_eval_pipeline.metrics.summaries import by_slice, summarise
from rag_eval_pipeline.stats.estimates import centre


@dataclass(frozen=True)
class TypeScore:
    metric: Metric
    summary: Summary
    delta: float | None
    check: Check | None


@dataclass(frozen=True)
class TypeRow:
    name: str
    cases: int
    scores: list[TypeScore]


def type_rows(summary: RunSummary) -> list[TypeRow]:
    """Each row has the same metrics: those between 0 and 1 that some case has a value on."""
    results = summary.run.results
    old = summary.before.results if summary.before else ()
    checks = {(c.metric, c.slice): c for c in summary.verdict.checks} if summary.verdict else {}
    metrics = [
        metric
        for metric in summary.metrics
        if metric.bounded and any(r.scores[metric.name].value is not None for r in results)
    ]
    rows, old_by_type = [], by_slice(old)
    for name, own in by_slice(results).items():
        scores = []
        for metric in metrics:
            pairs = pair_up(metric, old_by_type.get(name, ()), own)
            delta = centre(pairs.after - pairs.before, pairs.weights) if pairs else None
            check = checks.get((metric.name, ALL_CASES))
            # A type that holds all of a metric's cases has no check but the overall one.
            if check is None or not 0 < len(pairs) == check.pairs:
                check = checks.get((metric.name, name))
            scores.append(TypeScore(metric, summarise(metric, own), delta, check))
        rows.append(TypeRow(name, len(own), scores))
    return rows
