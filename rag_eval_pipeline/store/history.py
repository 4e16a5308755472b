"""Past runs: which there were, their verdicts, and their means."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC

from rag_eval_pipeline.domain.runs import RunInfo
from rag_eval_pipeline.domain.verdicts import Decision, EarlierRun
from rag_eval_pipeline.store.database import Store, utc

_RUNS = """
    SELECT any_value(runs.record), arg_max(verdict, decided_at),
           run_id IN (SELECT run_id FROM promotions)
    FROM runs LEFT JOIN verdicts USING (run_id)
    GROUP BY run_id, created_at ORDER BY created_at"""

_EARLIER_RUNS = """
    SELECT run_id, created_at, scope, arg_max(verdict, decided_at)
    FROM runs LEFT JOIN (FROM verdicts WHERE record->>'$.basis.baseline' = ?) USING (run_id)
    WHERE runs.config = ? AND fingerprint = ? AND snapshot_id = ? AND golden_hash = ?
      AND created_at < ?
    GROUP BY ALL ORDER BY created_at"""
_MEANS = """
    SELECT run_id, metric, sum(value * weight) / sum(weight) FILTER (value IS NOT NULL),
           count(*) FILTER (status IN ('system_error', 'judge_error'))
    FROM scores JOIN results USING (run_id, case_id)
    WHERE run_id IN (SELECT unnest(?::TEXT[])) GROUP BY ALL HAVING count(value) > 0"""


@dataclass(frozen=True)
class PastRun:
    info: RunInfo
    verdict: Decision | None = None
    promoted: bool = False


def past_runs(store: Store) -> list[PastRun]:
    """Oldest first, each with its last verdict."""
    with store.transaction() as db:
        rows = db.execute(_RUNS).fetchall()
    return [PastRun(RunInfo.model_validate_json(record), *rest) for record, *rest in rows]


def earlier_runs(store: Store, info: RunInfo, baseline_hash: str) -> tuple[EarlierRun, ...]:
    """Runs of the same fingerprint, corpus and cases, each with its verdict on this baseline."""
    same = [info.config, info.fingerprint.id, info.snapshot, info.golden.hash]
    with store.transaction() as db:
        rows = db.execute(_EARLIER_RUNS, [baseline_hash, *same, utc(info.created_at)]).fetchall()
    return tuple(
        EarlierRun(run_id=run_id, evaluated_at=at.replace(tzinfo=UTC), scope=scope, verdict=verdict)
        for run_id, at, scope, verdict in rows
    )


def means_of(store: Store, run_ids: Collection[str]) -> dict[tuple[str, str], tuple[float, int]]:
    """By run and metric: the weighted mean, and the number of cases with an error."""
    with store.transaction() as db:
        rows = db.execute(_MEANS, [list(run_ids)]).fetchall()
    return {(run_id, metric): (mean, errors) for run_id, metric, mean, errors in rows}
