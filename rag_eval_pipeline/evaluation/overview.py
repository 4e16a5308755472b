"""A run in a few figures."""

from collections.abc import Sequence
from typing import Literal

from rag_eval_pipeline.domain.base import SCHEMA_VERSION, Record
from rag_eval_pipeline.domain.runs import CaseResult, Run
from rag_eval_pipeline.domain.scores import Summary
from rag_eval_pipeline.domain.spending import Spending
from rag_eval_pipeline.metrics.metric import Metric
from rag_eval_pipeline.metrics.summaries import by_type, summarise


class Overview(Record):
    format: Literal["rag-eval/run"] = "rag-eval/run"
    schema_version: int = SCHEMA_VERSION
    config: str
    run_id: str
    golden: str
    provisional: bool
    cases: int
    metrics: dict[str, Summary]
    types: dict[str, dict[str, Summary]]
    errors: dict[str, int]
    """Why the system or the judge failed, with the number of cases for each reason."""
    spending: dict[str, Spending]
    """On model endpoints, by the setting that names the model."""
    warnings: tuple[str, ...]
    judge_notes: tuple[str, ...]
    """How the judge errs against people's labels, and the rate that those labels correct."""
    retried: int
    """Cases whose request to the system had to be sent again."""
    stale: int
    """Cases whose contexts hold text that has left the corpus."""
    stale_versions: tuple[str, ...]
    """Each `corpus_version` in the replies that is not today's."""


def overview_of(run: Run, metrics: Sequence[Metric], judge_notes: Sequence[str] = ()) -> Overview:
    def summaries(results: Sequence[CaseResult]) -> dict[str, Summary]:
        return {metric.name: summarise(metric, results) for metric in metrics}

    errors: dict[str, int] = {}
    for result in run.results:
        for reason in {str(score.reason) for score in result.scores.values() if score.failed}:
            errors[reason] = errors.get(reason, 0) + 1
    return Overview(
        config=run.info.config,
        run_id=run.info.id,
        golden=run.info.golden.name,
        provisional=run.info.golden.provisional,
        cases=len(run.results),
        metrics=summaries(run.results),
        types={name: summaries(results) for name, results in by_type(run.results).items()},
        errors=dict(sorted(errors.items(), key=lambda item: -item[1])),
        spending=run.info.spending,
        warnings=run.info.warnings,
        judge_notes=tuple(judge_notes),
        retried=sum(result.attempt.retries > 0 for result in run.results),
        stale=sum(result.stale for result in run.results),
        stale_versions=run.info.stale_versions,
    )
