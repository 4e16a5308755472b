"""How much scores move when nothing has changed, and the tolerances that follow from it."""

from collections.abc import Sequence
from math import ceil, floor, log10, sqrt

import numpy as np

from rag_eval_pipeline.calibration.correction import judge_notes
from rag_eval_pipeline.domain.base import Record
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.runs import CaseResult
from rag_eval_pipeline.engine import Engine
from rag_eval_pipeline.evaluation.overview import Overview, overview_of
from rag_eval_pipeline.metrics.metric import Metric
from rag_eval_pipeline.metrics.summaries import case_values, value_of
from rag_eval_pipeline.stats.significance import ROUNDING

_ONE_IN_A_HUNDRED = 2.33  # standard deviations, on one side

Repeats = Sequence[Sequence[CaseResult]]


class Spread(Record):
    """One metric over repeated runs. Each spread is a standard deviation of a run's figure."""

    values: tuple[float | None, ...]
    total: float
    system: float
    judge: float
    suggested_tolerance: float
    """What noise alone exceeds once in a hundred comparisons of two runs."""


class Repeated(Overview):
    """Its `metrics` average each case's repeats first; their counts add up all the runs."""

    run_ids: tuple[str, ...]
    spread: dict[str, Spread]


def evaluate_repeatedly(engine: Engine, config: str, golden: str | None, times: int) -> Repeated:
    """Run a config `times` over, and have its first replies judged as often, all without caches."""
    if times < 2:
        raise UserError("--repeat needs at least 2 runs to measure a spread.")
    runs = []
    with engine.evaluator(config, engine.golden(config, golden)) as evaluator:
        cases = evaluator.golden.cases
        for _ in range(times):
            runs.append(evaluator.finish(evaluator.begin(), evaluator.evaluate(cases, fresh=True)))
    repeats, first = [run.results for run in runs], runs[0].results
    # A run that gave the same replies has already had them judged again.
    rejudged = [
        results if _same_replies(first, results) else engine.scorer.score(cases, first, fresh=True)
        for results in repeats
    ]
    metrics = engine.policy.metrics
    pooled = runs[-1].model_copy(update={"results": tuple(r for run in repeats for r in run)})
    overview = overview_of(pooled, metrics, judge_notes(engine.workspace, runs[-1]))
    return Repeated(
        **dict(overview.model_copy(update={"cases": len(cases)})),
        run_ids=tuple(run.info.id for run in runs),
        spread={
            metric.name: _spread(metric, repeats, rejudged)
            for metric in metrics
            if value_of(metric, pooled.results) is not None
        },
    )


def _same_replies(one: Sequence[CaseResult], other: Sequence[CaseResult]) -> bool:
    return all(a.attempt.reply == b.attempt.reply for a, b in zip(one, other, strict=True))


def _spread(metric: Metric, repeats: Repeats, rejudged: Repeats) -> Spread:
    judge = _variance(metric, rejudged)
    total = max(_variance(metric, repeats), judge)
    return Spread(
        values=tuple(value_of(metric, results) for results in repeats),
        total=sqrt(total),
        system=sqrt(total - judge),
        judge=sqrt(judge),
        # Baseline and candidate are one noisy run each.
        suggested_tolerance=_rounded_up(_ONE_IN_A_HUNDRED * sqrt(2 * total)),
    )


def _variance(metric: Metric, repeats: Repeats) -> float:
    """Of a run's figure: from the figures themselves, or from the cases if that gives more.

    A few figures can agree by luck, while hundreds of cases cannot; but only the figures show
    noise that moves all the cases of a run together.
    """
    figures = [value for results in repeats if (value := value_of(metric, results)) is not None]
    between = float(np.var(figures, ddof=1)) if len(figures) > 1 else 0.0
    if metric.percentile is not None or not figures:
        return between
    runs = [case_values(metric, results) for results in repeats]
    weights = {case_id: weight for run in runs for case_id, (_, weight) in run.items()}
    within = 0.0
    for case_id, weight in weights.items():
        if len(values := [run[case_id][0] for run in runs if case_id in run]) > 1:
            within += weight**2 * float(np.var(values, ddof=1))
    return max(between, within / sum(weights.values()) ** 2)


def _rounded_up(value: float) -> float:
    if value <= ROUNDING:
        return 0.0
    digits = 1 - floor(log10(value))
    return float(round(ceil(value * 10**digits) / 10**digits, max(0, digits)))
