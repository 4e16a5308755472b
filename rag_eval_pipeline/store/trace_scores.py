"""Which traces are to be scored, their scores, and where those have been sent."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from rag_eval_pipeline.domain.base import now
from rag_eval_pipeline.domain.scores import Score
from rag_eval_pipeline.domain.traces import Source, TraceScore
from rag_eval_pipeline.settings.production import ProductionSettings
from rag_eval_pipeline.store.database import Store, utc
from rag_eval_pipeline.store.traces import stage

MAX_ATTEMPTS = 3

POPULATION = """
drawn AS (
    SELECT trace_id, time, corpus_version, refused, cost_usd, latency_ms, draw,
           refused IS FALSE AND (
               draw < $rate
               OR row_number() OVER (PARTITION BY time::DATE, refused ORDER BY draw) <= $minimum
           ) AS sampled
    FROM traces WHERE time >= $since::DATE
),
population AS (
    SELECT *, if(sampled, count(*) OVER day / count(*) FILTER (sampled) OVER day, 0) AS weight
    FROM drawn LEFT JOIN latest_ratings USING (trace_id)
    WINDOW day AS (PARTITION BY time::DATE, refused)
)"""
"""The traces from a day on, each with its rating and its place in the random sample.

A day's sample is its answers with the lowest draws: all under the rate, and at least the minimum.
It depends on ids alone. `weight` is how many of the day's answers a sampled one stands for.
"""


def sampling(settings: ProductionSettings, since: datetime | None = None) -> dict[str, object]:
    """The parameters of `POPULATION`."""
    start = utc(since) if since else datetime.min
    return {"rate": settings.sample_rate, "minimum": settings.min_per_day, "since": start}


def due_for_scoring(
    store: Store,
    settings: ProductionSettings,
    judge: str,
    metrics: Sequence[str],
    rescore_since: datetime,
) -> list[str]:
    """Sampled and down-rated answers that lack a score, the newest first.

    Another judge's score counts as lacking from `rescore_since` on.
    """
    query = f"""WITH {POPULATION}
                SELECT trace_id FROM population LEFT JOIN trace_scores USING (trace_id)
                WHERE sampled OR (rating < 0 AND refused IS FALSE)
                GROUP BY trace_id, time
                HAVING count(*) FILTER (
                    list_contains($metrics, metric) AND if(
                        judge = $judge,
                        status != 'judge_error' OR attempts >= {MAX_ATTEMPTS},
                        time < $rescore_since
                    )
                ) < len($metrics)
                ORDER BY time DESC"""
    rows = store.rows(
        query,
        **sampling(settings),
        judge=judge,
        metrics=list(metrics),
        rescore_since=utc(rescore_since),
    )
    return [trace_id for (trace_id,) in rows]


def record_scores(store: Store, judge: str, scores: Mapping[str, Mapping[str, Score]]) -> None:
    """Replace what differs. A score that is the same as before stays, and is not pushed again."""
    scored_at = utc(now())
    rows = [
        {
            "trace_id": trace_id,
            "metric": metric,
            "judge": judge,
            "status": score.status.value,
            "value": score.value,
            "attempts": 1,
            "scored_at": scored_at,
            "record": score.model_dump_json(exclude_none=True),
        }
        for trace_id, own in scores.items()
        for metric, score in own.items()
    ]
    same = "i.trace_id = s.trace_id AND i.metric = s.metric"
    with store.transaction() as db:
        stage(db, "trace_scores", rows)
        db.execute(
            f"""UPDATE incoming i
                SET attempts = s.attempts + 1,
                    scored_at = if(i.value IS NOT DISTINCT FROM s.value, s.scored_at, i.scored_at)
                FROM trace_scores s WHERE {same} AND i.judge = s.judge;
                DELETE FROM trace_scores s USING incoming i WHERE {same};
                INSERT INTO trace_scores FROM incoming"""
        )


def latest_judge(store: Store) -> str | None:
    [(judge,)] = store.rows("SELECT arg_max(judge, rowid) FROM trace_scores")
    return str(judge) if judge else None


def unpushed(
    store: Store, target: str, source: Source | None, failed_before: datetime, limit: int
) -> list[TraceScore]:
    """Scores that `target` lacks: new ones first, then those that failed before that moment."""
    query = """WITH due AS (
                   SELECT s.* FROM trace_scores s
                   LEFT JOIN (FROM trace_pushes WHERE target = $target) p
                   USING (trace_id, metric, scored_at)
                   WHERE value IS NOT NULL
                     AND (p.target IS NULL OR (retry AND tried_at < $before))
                     AND trace_id IN (
                         SELECT trace_id FROM traces WHERE source = coalesce($source, source)
                     )
                   ORDER BY tried_at NULLS FIRST, trace_id, metric LIMIT $limit
               )
               SELECT trace_id, t.record ->> 'span_id', time, metric, due.record, judge, scored_at
               FROM due JOIN traces t USING (trace_id) ORDER BY trace_id, metric"""
    rows = store.rows(query, target=target, source=source, before=utc(failed_before), limit=limit)
    return [
        TraceScore(
            trace_id=trace_id,
            span_id=span_id,
            time=time,
            metric=metric,
            score=Score.model_validate_json(record),
            judge=judge,
            scored_at=scored_at,
        )
        for trace_id, span_id, time, metric, record, judge, scored_at in rows
    ]


def record_pushes(
    store: Store, target: str, errors: Sequence[tuple[TraceScore, str | None]], *, retry: bool
) -> None:
    """How each score fared. With `retry`, the next push sends those with an error again."""
    rows = [
        {
            "trace_id": score.trace_id,
            "metric": score.metric,
            "scored_at": utc(score.scored_at),
            "target": target,
            "tried_at": utc(now()),
            "error": error,
            "retry": retry and error is not None,
        }
        for score, error in errors
    ]
    with store.transaction() as db:
        stage(db, "trace_pushes", rows)
        db.execute(
            """DELETE FROM trace_pushes p USING incoming i
               WHERE p.trace_id = i.trace_id AND p.metric = i.metric AND p.target = i.target;
               INSERT INTO trace_pushes FROM incoming"""
        )
