"""Tables about a run."""

from rag_eval_pipeline.analysis.report import ConfigReport
from rag_eval_pipeline.domain.cases import GoldenSet
from rag_eval_pipeline.domain.figures import apart
from rag_eval_pipeline.domain.runs import CaseResult, Run
from rag_eval_pipeline.evaluation.overview import Overview
from rag_eval_pipeline.metrics.metric import Metric
from rag_eval_pipeline.report.table import Rows, Table, columns

_WORST_SHOWN = 10


@columns("metric", "value", "95% interval", "scored", "n/a", "outdated", "errors")
def scores_table(overview: Overview) -> Rows:
    for name, s in overview.metrics.items():
        counts = s.scored, s.not_applicable, s.outdated, s.errors
        write = apart(s.value)
        yield name, write(s.value), write.interval(s.ci), *map(str, counts)


def types_table(overview: Overview) -> Table:
    scored = (name for name, overall in overview.metrics.items() if overall.value is not None)
    rows = {name: [own[name].value for own in overview.types.values()] for name in scored}
    return Table(("metric", *overview.types), [(n, *map(apart(*x), x)) for n, x in rows.items()])


@columns("case", "question", "answer", "falls short on")
def worst_cases_table(run: Run, golden: GoldenSet, metrics: list[Metric]) -> Rows:
    """The cases that fall shortest of full marks, over all the quality metrics."""
    quality = [metric.name for metric in metrics if metric.bounded and metric.higher_is_better]

    def shortfalls(result: CaseResult) -> dict[str, float]:
        values = {name: result.scores[name].value for name in quality}
        return {
            name: 1 - value for name, value in values.items() if value is not None and value < 1
        }

    questions = {case.id: case.question for case in golden.cases}
    worst = sorted(filter(shortfalls, run.results), key=lambda r: -sum(shortfalls(r).values()))
    for r in worst[:_WORST_SHOWN]:
        yield r.case_id, questions[r.case_id], _answer(r), ", ".join(shortfalls(r))


@columns("config", "verdict", "failed cases", "most often")
def results_table(configs: list[ConfigReport]) -> Rows:
    for config in configs:
        summary, failed = config.summary, config.failed
        most = max(config.causes, key=lambda count: count.cases).cause.label if failed else "-"
        yield summary.config, config.label, f"{failed:,} of {len(summary.results):,}", most


def _answer(result: CaseResult) -> str:
    reply = result.attempt.reply
    return (reply.answer or "-")[:200] if reply else f"error: {result.attempt.error}"
