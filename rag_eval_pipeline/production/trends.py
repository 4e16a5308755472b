"""Live traffic over time and by corpus version, as plain records. There is no pass or fail."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta
from math import sqrt
from typing import Literal

import numpy as np

from rag_eval_pipeline.domain.base import SCHEMA_VERSION, Record, now
from rag_eval_pipeline.domain.traces import Alert, Moment
from rag_eval_pipeline.production.scoring import judged_metrics
from rag_eval_pipeline.stats.agreement import auc, by_group
from rag_eval_pipeline.stats.estimates import Z, wilson
from rag_eval_pipeline.stats.significance import critical_t
from rag_eval_pipeline.store import trace_figures as figures
from rag_eval_pipeline.store.alerts import load_alerts
from rag_eval_pipeline.store.trace_figures import COST, LATENCY, NEGATIVE, Aggregate, Selection
from rag_eval_pipeline.store.trace_scores import latest_judge
from rag_eval_pipeline.store.traces import time_span
from rag_eval_pipeline.store.workspace import Workspace

_FEWEST_RATED, _MOST_RATED = 10, 500
_RECENT_ALERTS = 50


class TrendFigure(Record):
    value: float | None
    ci: tuple[float, float] | None = None
    count: int
    missing: int
    """Traces that should have a value and have none, such as sampled answers not yet scored."""


class Period(Record):
    """The traces of a UTC day, of a corpus version, or of a version on a day."""

    day: date | None
    corpus_version: str | None
    first: Moment
    last: Moment
    traces: int
    metrics: dict[str, TrendFigure]
    """Judged ones are from the random sample alone, weighted by each day's traffic."""
    latency_p95_ms: dict[str, float]
    """By stage."""


class RatingLink(Record):
    """How well a metric tells the answers that users rated up from those that they rated down."""

    metric: str
    rated_up: int
    rated_down: int
    mean_up: float | None
    mean_down: float | None
    auc: float | None = None
    """The chance that one rated up has the higher value. None with under 10 of either."""
    ci: tuple[float, float] | None = None
    follows: bool | None = None
    """Whether the interval excludes 0.5."""


class Trends(Record):
    format: Literal["rag-eval/trends"] = "rag-eval/trends"
    schema_version: int = SCHEMA_VERSION
    judge: str | None = None
    """The judge that scored last. Scores of any other count as missing."""
    by_day: tuple[Period, ...] = ()
    by_version: tuple[Period, ...] = ()
    by_day_and_version: tuple[Period, ...] = ()
    ratings: tuple[RatingLink, ...] = ()
    alerts: tuple[Alert, ...] = ()


def trends_of(workspace: Workspace, days: int) -> Trends:
    """The `days` that end with the day of the newest trace; empty if there is none."""
    store, settings = workspace.store, workspace.settings.traffic
    if (span := time_span(store, now())) is None:
        return Trends()
    since = span[1] - timedelta(days=min(days - 1, (span[1] - span[0]).days + 1))
    selection = Selection(settings, since, latest_judge(store), judged_metrics(workspace.settings))
    groups: dict[tuple[object, ...], list[Aggregate]] = defaultdict(list)
    for row in figures.aggregates(store, selection):
        groups[bool(row.day), row.by_version, row.day, row.corpus_version].append(row)

    def periods(*, daily: bool, versioned: bool) -> tuple[Period, ...]:
        found = (_period(rows) for key, rows in groups.items() if key[:2] == (daily, versioned))
        return tuple(sorted(found, key=lambda period: period.first))

    return Trends(
        judge=selection.judge,
        by_day=periods(daily=True, versioned=False),
        by_version=periods(daily=False, versioned=True),
        by_day_and_version=periods(daily=True, versioned=True),
        ratings=tuple(_link(*row) for row in figures.rated_values(store, selection, _MOST_RATED)),
        alerts=tuple(load_alerts(store, _RECENT_ALERTS)),
    )


def _period(rows: Sequence[Aggregate]) -> Period:
    whole = next(row for row in rows if row.metric == NEGATIVE)  # every trace has this one
    return Period(
        day=whole.day,
        corpus_version=whole.corpus_version,
        first=whole.first,
        last=whole.last,
        traces=whole.rows,
        metrics={row.metric: _figure(row) for row in rows if not row.metric.startswith(LATENCY)},
        latency_p95_ms={
            row.metric.removeprefix(LATENCY): row.p95
            for row in rows
            if row.metric.startswith(LATENCY) and row.p95 is not None
        },
    )


def _figure(row: Aggregate) -> TrendFigure:
    return TrendFigure(
        value=row.mean, ci=_interval(row), count=row.count, missing=row.rows - row.count
    )


def _interval(row: Aggregate) -> tuple[float, float] | None:
    """Student's for a cost. Wilson's for a share, which keeps a width where all values are 1."""
    mean, n = row.mean, row.effective_count
    if mean is None or n is None or row.mean_square is None or row.count < 2:
        return None
    if row.metric == COST:
        error = sqrt(max(0.0, row.mean_square - mean**2) / (n - 1))
        margin = critical_t(n) * error
        return max(0.0, mean - margin), mean + margin
    return wilson(mean, Z**2 / n)


def _link(metric: str, ratings: Sequence[bool], measured: Sequence[float]) -> RatingLink:
    """All down-rated answers are scored and few up-rated ones. That leaves the AUC unbiased."""
    up, values = np.array(ratings), np.array(measured, float)
    link = RatingLink(
        metric=metric,
        rated_up=int(up.sum()),
        rated_down=int((~up).sum()),
        mean_up=float(values[up].mean()) if up.any() else None,
        mean_down=float(values[~up].mean()) if not up.all() else None,
    )
    if min(link.rated_up, link.rated_down) < _FEWEST_RATED:
        return link
    found = by_group(lambda rows: auc(up[rows], values[rows]), [str(n) for n in range(len(up))])
    if found is None or found.ci is None:
        return link
    follows = not found.ci[0] <= 0.5 <= found.ci[1]
    return link.model_copy(update={"auc": found.value, "ci": found.ci, "follows": follows})
