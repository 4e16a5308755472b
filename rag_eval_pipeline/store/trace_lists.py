"""Finding traces: for a person, for the feedback queue, and at random."""

from collections.abc import Sequence
from datetime import datetime

from rag_eval_pipeline.domain.scores import FAITHFULNESS, Score
from rag_eval_pipeline.domain.traces import TraceFilter, TraceRow
from rag_eval_pipeline.settings.production import ProductionSettings
from rag_eval_pipeline.store.database import Store, insert, utc
from rag_eval_pipeline.store.trace_scores import POPULATION, sampling

_FAITHFULNESS = f"(FROM trace_scores WHERE metric = '{FAITHFULNESS}')"
_AS_ASKED = """concat_ws(' ', list_last(list_filter(
    json_extract(traces.record, '$.history[*]'), lambda turn: (turn ->> 'role') = 'user'
)) ->> 'content', question)"""
"""The question, after the user's turn before it, without which a follow-up says little."""
_CONDITIONS = {
    "ids": "trace_id IN (SELECT unnest($ids::TEXT[]))",
    "since": "time >= $since",
    "until": "time < $until",
    "min_score": "value >= $min_score",
    "max_score": "value <= $max_score",
    "corpus_version": "corpus_version = $corpus_version",
    "rating": """CASE $rating WHEN 'down' THEN rating < 0 WHEN 'up' THEN rating > 0
                 ELSE rating IS NULL END""",
}


def list_traces(store: Store, settings: ProductionSettings, wanted: TraceFilter) -> list[TraceRow]:
    """The newest first."""
    given = {name: utc(v) if isinstance(v, datetime) else v for name, v in wanted if v is not None}
    conditions = [sql for name, sql in _CONDITIONS.items() if name in given]
    with store.transaction() as db:
        found = db.execute(
            f"""WITH {POPULATION},
                chosen AS (
                    SELECT trace_id, rating, comment, sampled, record AS score
                    FROM population LEFT JOIN {_FAITHFULNESS} USING (trace_id)
                    WHERE {" AND ".join(["true", *conditions])}
                    ORDER BY time DESC, trace_id LIMIT $limit
                )
                SELECT trace_id AS id, time, question, record ->> 'answer' AS answer,
                       record ->> 'session' AS session, corpus_version, rating, comment, sampled,
                       case_id, score
                FROM chosen JOIN traces USING (trace_id) LEFT JOIN trace_queue USING (trace_id)
                ORDER BY time DESC, trace_id""",
            sampling(settings) | given,
        )
        names, rows = [column[0] for column in found.description], found.fetchall()
    return [
        TraceRow(
            **dict(zip(names, row, strict=False)),
            faithfulness=Score.model_validate_json(score) if score else None,
        )
        for *row, score in rows
    ]


def complaints(store: Store, below: float) -> list[tuple[str, str]]:
    """Ids and questions of the down-rated, unfaithful traces not yet queued; the worst first."""
    query = f"""SELECT trace_id, {_AS_ASKED}
                FROM latest_ratings JOIN {_FAITHFULNESS} USING (trace_id)
                JOIN traces USING (trace_id) ANTI JOIN trace_queue USING (trace_id)
                WHERE rating < 0 AND value < ? ORDER BY value, time, trace_id"""
    return store.rows(query, below)


def unqueued_questions(store: Store, since: datetime, limit: int) -> list[tuple[str, str]]:
    """Ids and questions of a random `limit` of the traces not yet queued."""
    query = f"""SELECT trace_id, {_AS_ASKED} FROM traces ANTI JOIN trace_queue USING (trace_id)
               WHERE time >= ? ORDER BY draw LIMIT ?"""
    return store.rows(query, utc(since), limit)


def random_answers(store: Store, since: datetime, until: datetime, limit: int) -> list[str]:
    query = """SELECT trace_id FROM traces WHERE refused IS FALSE AND time >= ? AND time < ?
               ORDER BY draw LIMIT ?"""
    return [id_ for (id_,) in store.rows(query, utc(since), utc(until), limit)]


def record_queued(store: Store, cases: Sequence[tuple[str, str]], *, duplicate: bool) -> None:
    """Each trace's id, with the id of the case that stands for it."""
    rows = [{"trace_id": trace, "case_id": case, "duplicate": duplicate} for trace, case in cases]
    if rows:
        with store.transaction() as db:
            query = "DELETE FROM trace_queue WHERE trace_id IN (SELECT unnest(?::TEXT[]))"
            db.execute(query, [[trace for trace, _ in cases]])
            insert(db, "trace_queue", rows)
