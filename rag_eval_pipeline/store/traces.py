"""Traces, their spans and their ratings in the store."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from duckdb import DuckDBPyConnection as Connection

from rag_eval_pipeline.domain.base import digest, now
from rag_eval_pipeline.domain.traces import Rating, Step, Trace
from rag_eval_pipeline.store.database import Store, insert, utc

_MEMORY = "128MB"
_OF_A_TRACE = ("trace_ratings", "trace_scores", "trace_pushes", "trace_queue", "traces")


@dataclass(frozen=True)
class Arrivals:
    """What the store has gained since some moment."""

    added: int
    updated: int
    ratings: int
    incomplete: int


def add_steps(store: Store, steps: Sequence[Step]) -> list[list[Step]]:
    """Keep `steps`, and give all the steps so far of each trace that they belong to."""
    received = utc(now())
    rows = {
        (step.trace_id, step.id): {
            "trace_id": step.trace_id,
            "step_id": step.id,
            "kind": step.kind,
            "received_at": received,
            "record": step.model_dump_json(exclude_none=True),
        }
        for step in steps
    }
    with store.transaction() as db:
        stage(db, "trace_steps", list(rows.values()))
        db.execute(
            """DELETE FROM trace_steps s USING incoming i
               WHERE s.trace_id = i.trace_id AND s.step_id = i.step_id"""
        )
        query = "SELECT record FROM trace_steps SEMI JOIN incoming USING (trace_id)"
        earlier = [Step.model_validate_json(record) for (record,) in db.execute(query).fetchall()]
        db.execute("INSERT INTO trace_steps FROM incoming")
    traces: dict[str, dict[str, Step]] = {}
    for step in (*earlier, *steps):
        traces.setdefault(step.trace_id, {})[step.id] = step
    return [list(own.values()) for own in traces.values()]


def add_traces(store: Store, traces: Sequence[Trace], refused: Sequence[bool | None]) -> None:
    """Add what is new. A trace whose content has changed is replaced, and loses its scores."""
    received, rows = utc(now()), {}
    for trace, refusal in zip(traces, refused, strict=True):
        record = trace.model_dump_json(exclude_none=True)
        rows[trace.id] = {
            "trace_id": trace.id,
            "time": utc(trace.time),
            "source": trace.source,
            "corpus_version": trace.corpus_version,
            "question": trace.question,
            "refused": refusal,
            "cost_usd": trace.cost_usd,
            "latency_ms": [{"stage": name, "ms": ms} for name, ms in trace.latency_ms.items()],
            "draw": int(digest(trace.id)[:13], 16) / 16**13,
            "digest": digest(record),
            "added_at": received,
            "updated_at": received,
            "record": record,
        }
    with store.transaction() as db:
        stage(db, "traces", list(rows.values()))
        db.execute(
            """DELETE FROM incoming i USING traces t
               WHERE i.trace_id = t.trace_id AND i.digest = t.digest;
               UPDATE incoming i SET added_at = t.added_at FROM traces t
               WHERE i.trace_id = t.trace_id;
               DELETE FROM trace_scores WHERE trace_id IN (SELECT trace_id FROM incoming);
               DELETE FROM traces WHERE trace_id IN (SELECT trace_id FROM incoming);
               INSERT INTO traces FROM incoming"""
        )


def add_ratings(store: Store, ratings: Sequence[Rating]) -> None:
    """A rating that is already known adds nothing, so an old file cannot undo a newer rating."""
    received = utc(now())
    rows = [
        {
            **rating.model_dump(exclude={"time"}),
            "rated_at": rating.time and utc(rating.time),
            "received_at": received,
        }
        for rating in dict.fromkeys(ratings)
    ]
    with store.transaction() as db:
        stage(db, "trace_ratings", rows)
        db.execute(
            """INSERT INTO trace_ratings
               SELECT i.* FROM incoming i ANTI JOIN trace_ratings r
               ON i.trace_id = r.trace_id AND i.value = r.value
                  AND i.comment IS NOT DISTINCT FROM r.comment
                  AND i.rated_at IS NOT DISTINCT FROM r.rated_at
               ORDER BY i.rowid"""
        )


def arrivals(store: Store, since: datetime) -> Arrivals:
    query = """SELECT count(*) FILTER (added_at >= $since),
                      count(*) FILTER (added_at < $since AND updated_at >= $since),
                      (SELECT count(*) FROM trace_ratings WHERE received_at >= $since),
                      (SELECT count(DISTINCT trace_id)
                       FROM trace_steps ANTI JOIN traces USING (trace_id)
                       WHERE received_at >= $since AND kind != 'other')
               FROM traces"""
    [counts] = store.rows(query, since=utc(since))
    return Arrivals(*counts)


def forget(store: Store, *, steps_before: datetime, traces_before: datetime | None) -> None:
    with store.transaction() as db:
        db.execute("DELETE FROM trace_steps WHERE received_at < ?", [utc(steps_before)])
        if traces_before:
            old = "SELECT trace_id FROM traces WHERE time < ?"
            for table in _OF_A_TRACE:
                db.execute(f"DELETE FROM {table} WHERE trace_id IN ({old})", [utc(traces_before)])


def load_traces(store: Store, ids: Sequence[str]) -> list[Trace]:
    """Those of `ids` that the store has, in that order."""
    query = "SELECT trace_id, record FROM traces WHERE trace_id IN (SELECT unnest(?::TEXT[]))"
    records = dict(store.rows(query, list(ids)))
    return [Trace.model_validate_json(records[id_]) for id_ in ids if id_ in records]


def time_span(store: Store, until: datetime) -> tuple[datetime, datetime] | None:
    """The times of the first and the last trace. One dated after `until` has a wrong clock."""
    query = "SELECT min(time), max(time) FROM traces WHERE time <= ?"
    [(first, last)] = store.rows(query, utc(until))
    return (first.replace(tzinfo=UTC), last.replace(tzinfo=UTC)) if first else None


def arrived_after(store: Store, moment: datetime) -> tuple[datetime | None, datetime | None]:
    """Of the traces taken in or changed after `moment`: the oldest's time, and the last arrival."""
    query = "SELECT min(time), max(updated_at) FROM traces WHERE updated_at > ?"
    [(oldest, last)] = store.rows(query, utc(moment))
    return oldest and oldest.replace(tzinfo=UTC), last and last.replace(tzinfo=UTC)


def count_traces(store: Store, after: datetime, until: datetime) -> int:
    query = "SELECT count(*) FROM traces WHERE time > ? AND time <= ?"
    return int(store.rows(query, utc(after), utc(until))[0][0])


def stage(db: Connection, table: str, rows: Sequence[Mapping[str, object]]) -> None:
    """Put `rows` in a temporary table named `incoming`, which has the columns of `table`."""
    # On closing, DuckDB merges small row groups in memory. Past this it uses the disk instead.
    db.execute(f"SET memory_limit = '{_MEMORY}'; SET threads = 1")
    db.execute(f"CREATE OR REPLACE TEMP TABLE incoming AS FROM {table} LIMIT 0")
    insert(db, "incoming", rows)
