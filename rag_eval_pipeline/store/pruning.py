"""Removing old runs from the store."""

import json
from collections.abc import Collection, Sequence
from datetime import datetime

from rag_eval_pipeline.domain.runs import FULL, RunInfo
from rag_eval_pipeline.store.database import Store, listed, utc

_SPARE = f"""
    WITH known AS (
        SELECT run_id, runs.config, scope, golden_hash, created_at, any_value(runs.record) AS info,
               greatest(created_at, max(decided_at)) AS used_at,
               arg_max(verdict, decided_at) AS verdict
        FROM runs LEFT JOIN verdicts USING (run_id) GROUP BY 1, 2, 3, 4, 5
    ), needed AS (
        SELECT run_id FROM known WHERE used_at >= $before
        UNION SELECT arg_max(run_id, created_at) FROM known
              GROUP BY config, golden_hash, scope, verdict IS NULL
        UNION SELECT arg_max(run_id, rowid) FROM verdicts GROUP BY config
        UNION SELECT run_id FROM promotions
        UNION SELECT run_id FROM releases
        UNION SELECT unnest(from_json($kept, '["TEXT"]'))
        -- A run that did not pass withdraws the pass before it, which must not come back.
        UNION SELECT run_id FROM known AS stop
              WHERE coalesce(verdict != 'pass', scope != '{FULL}') AND used_at >= ALL (
                  SELECT created_at FROM known WHERE config = stop.config AND scope = '{FULL}'
                  AND golden_hash = ($pinned::JSON->>('$."' || config || '"'))
              )
    )
    SELECT info FROM known ANTI JOIN (
        FROM needed UNION
        SELECT unnest(record->>'$.repeats[*]') FROM verdicts SEMI JOIN needed USING (run_id)
    ) USING (run_id) ORDER BY created_at"""

# The text of old documents stays: it is how a stale index is recognised.
_OLD_LISTS = """
    DELETE FROM snapshot_documents WHERE snapshot_id NOT IN (
        SELECT snapshot_id FROM runs
        UNION SELECT arg_max(snapshot_id, rowid) FROM snapshots
        UNION SELECT coalesce(record->>'$.snapshot', '') FROM golden_versions
        UNION SELECT unnest(from_json($kept, '["TEXT"]'))
        UNION SELECT snapshot_id FROM snapshots WHERE taken_at >= $before
    )"""
_OLD_BASELINES = """
    DELETE FROM compared_baselines WHERE baseline_id NOT IN (SELECT baseline_id FROM comparisons)"""


def spare_runs(
    store: Store, before: datetime, kept: Collection[str], pinned: dict[str, str]
) -> list[RunInfo]:
    """Those last used `before` a time that are not `kept`, and that nothing in the store needs.

    `pinned` has the hash of the golden version on which each config is gated.
    """
    given = {"kept": listed(kept), "pinned": json.dumps(pinned)}
    rows = store.rows(_SPARE, before=utc(before), **given)
    return [RunInfo.model_validate_json(record) for (record,) in rows]


def remove_runs(
    store: Store, run_ids: Sequence[str], before: datetime, snapshots: Collection[str]
) -> None:
    """With them go the lists of documents of old snapshots, other than `snapshots`."""
    with store.transaction() as db:
        for table in ("runs", "run_starts", "results", "scores", "verdicts", "comparisons"):
            db.execute(f"DELETE FROM {table} WHERE run_id IN (SELECT unnest(?::TEXT[]))", [run_ids])
        db.execute(_OLD_BASELINES)
        db.execute(_OLD_LISTS, {"kept": listed(snapshots), "before": utc(before)})
    store.compact()
