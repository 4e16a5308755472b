"""Alert episodes in the store."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from datetime import datetime

from filelock import FileLock

from rag_eval_pipeline.domain.traces import Alert
from rag_eval_pipeline.store.database import Store, add, utc


def alerts_lock(store: Store) -> AbstractContextManager[object]:
    """Held from reading an episode until it is posted, so that two processes announce it once."""
    return FileLock(store.path.with_name("alerts.lock"))


def record_alerts(store: Store, alerts: Sequence[Alert]) -> None:
    """An episode is known by its rule and its start."""
    if not alerts:
        return
    with store.transaction() as db:
        for alert in alerts:
            key = [alert.rule, utc(alert.started_at)]
            db.execute("DELETE FROM alerts WHERE rule = ? AND started_at = ?", key)
            ended = alert.ended_at and utc(alert.ended_at)
            add(db, "alerts", *key, ended, alert.posted, alert.model_dump_json())


def load_alerts(store: Store, recent: int = 0, ended_after: datetime | None = None) -> list[Alert]:
    """Those open, not yet posted or `ended_after`, and the `recent` newest; the oldest first."""
    query = """SELECT record FROM alerts
               QUALIFY ended_at IS NULL OR NOT posted OR ended_at >= ?
                       OR row_number() OVER (ORDER BY started_at DESC) <= ?
               ORDER BY started_at, rule"""
    rows = store.rows(query, ended_after and utc(ended_after), recent)
    return [Alert.model_validate_json(record) for (record,) in rows]
