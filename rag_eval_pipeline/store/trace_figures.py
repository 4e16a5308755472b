"""Traces as numbers, for trends and alerts."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime

import numpy as np
from numpy.typing import NDArray

from rag_eval_pipeline.domain.scores import FAITHFULNESS
from rag_eval_pipeline.settings.production import ProductionSettings
from rag_eval_pipeline.store.database import Store
from rag_eval_pipeline.store.trace_scores import POPULATION, sampling

REFUSALS, NEGATIVE, COST = "refusal_rate", "negative_rating_rate", "cost_per_query_usd"
LATENCY = "latency_ms:"
"""Followed by the stage."""

# A row for each metric of each trace. A judged metric weighs nothing outside the random sample.
_MEASURES = f"""{POPULATION},
measures AS (
    SELECT population.*, metric, value, weight AS counts, true AS judged
    FROM population CROSS JOIN (SELECT unnest($judged::TEXT[]) AS metric)
    LEFT JOIN (FROM trace_scores WHERE judge = $judge) USING (trace_id, metric)
    WHERE sampled OR rating < 0
    UNION ALL SELECT *, '{REFUSALS}', refused::INT, 1, false FROM population
    UNION ALL SELECT *, '{NEGATIVE}', (rating < 0 IS TRUE)::INT, 1, false FROM population
    UNION ALL SELECT *, '{COST}', cost_usd, 1, false FROM population
    UNION ALL SELECT * EXCLUDE (own), '{LATENCY}' || own.stage, own.ms, 1, false
    FROM (SELECT *, unnest(latency_ms) AS own FROM population)
)"""


@dataclass(frozen=True)
class Selection:
    """The traces from the day of `since` on, with one judge's scores."""

    settings: ProductionSettings
    since: datetime
    judge: str | None
    judged: Sequence[str]

    @property
    def parameters(self) -> dict[str, object]:
        own = {"judge": self.judge, "judged": list(self.judged)}
        return sampling(self.settings, self.since) | own


@dataclass(frozen=True)
class Aggregate:
    """One metric over a day, a corpus version, or a version on a day."""

    day: date | None
    by_version: bool
    corpus_version: str | None
    metric: str
    first: datetime
    last: datetime
    rows: int
    count: int
    """The rows that have a value."""
    effective_count: float | None
    mean: float | None
    mean_square: float | None
    p95: float | None


@dataclass(frozen=True)
class Timeline:
    """A row for each trace, in order of time. What is unknown is NaN."""

    seconds: NDArray[np.float64]
    draw: NDArray[np.float64]
    """NaN for a trace without an answer, which is never sampled."""
    weight: NDArray[np.float64]
    faithfulness: NDArray[np.float64]
    cost: NDArray[np.float64]


def aggregates(store: Store, selection: Selection) -> list[Aggregate]:
    query = f"""WITH {_MEASURES}
                SELECT day, grouping(corpus_version) = 0, corpus_version, metric,
                       min(time), max(time), count(*), count(value),
                       sum(w) ** 2 / sum(w * w), sum(w * value) / sum(w),
                       sum(w * value * value) / sum(w), quantile_disc(value, 0.95)
                FROM (
                    SELECT *, time::DATE AS day, if(value IS NULL, NULL, counts) AS w
                    FROM measures WHERE counts > 0
                )
                GROUP BY metric, GROUPING SETS (day, corpus_version, (day, corpus_version))
                ORDER BY metric"""
    rows = store.rows(query, **selection.parameters)
    return [Aggregate(*row) for row in rows]


def rated_values(
    store: Store, selection: Selection, limit: int
) -> list[tuple[str, list[bool], list[float]]]:
    """For each metric, whether each trace was rated up, and its value; `limit` of either kind."""
    query = f"""WITH {_MEASURES}
                SELECT metric, list(rating > 0 ORDER BY draw), list(value ORDER BY draw)
                FROM (
                    FROM measures WHERE rating != 0 AND value IS NOT NULL AND metric != '{NEGATIVE}'
                    QUALIFY row_number() OVER (PARTITION BY metric, rating > 0 ORDER BY draw)
                            <= $limit
                )
                GROUP BY metric ORDER BY bool_or(judged) DESC, metric"""
    return store.rows(query, **selection.parameters, limit=limit)


def timeline(store: Store, settings: ProductionSettings, since: datetime, judge: str) -> Timeline:
    with store.transaction() as db:
        columns = db.execute(
            f"""WITH {POPULATION}
                SELECT epoch(time) AS seconds, if(refused IS FALSE, draw, 'NaN') AS draw, weight,
                       coalesce(value, 'NaN') AS faithfulness, coalesce(cost_usd, 'NaN') AS cost
                FROM population
                LEFT JOIN (FROM trace_scores WHERE judge = $judge AND metric = '{FAITHFULNESS}')
                USING (trace_id) ORDER BY time""",
            sampling(settings, since) | {"judge": judge},
        ).fetchnumpy()
    return Timeline(**{name: np.asarray(column, float) for name, column in columns.items()})


def traces_drawn(store: Store, draws: Sequence[float]) -> list[str]:
    """The ids of the traces with these draws."""
    query = "SELECT trace_id FROM traces WHERE draw IN (SELECT unnest(?::DOUBLE[]))"
    return [trace_id for (trace_id,) in store.rows(query, list(draws))]
