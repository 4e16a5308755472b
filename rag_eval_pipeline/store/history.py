"""Past runs: which there were, their verdicts, and their means."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime

from rag_eval_pipeline.domain.figures import when
from rag_eval_pipeline.domain.runs import FAST, RETRIEVAL_ONLY, RunInfo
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
_LATER_RUNS = """
    SELECT run_id, started_at, scope, arg_max(verdict, decided_at), arg_max(reason, decided_at)
    FROM run_starts LEFT JOIN runs USING (run_id) LEFT JOIN verdicts USING (run_id)
    WHERE run_starts.config = $1 AND run_id != $2 GROUP BY ALL
    HAVING greatest(started_at, max(decided_at))
         > coalesce((SELECT started_at FROM run_starts WHERE run_id = $2), $3)
    ORDER BY started_at DESC"""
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
    rows = store.rows(_RUNS)
    return [PastRun(RunInfo.model_validate_json(record), *rest) for record, *rest in rows]


def earlier_runs(store: Store, info: RunInfo, baseline_hash: str) -> tuple[EarlierRun, ...]:
    """Runs of the same fingerprint, corpus and cases, each with its verdict on this baseline."""
    same = [info.config, info.fingerprint.id, info.snapshot, info.golden.hash]
    rows = store.rows(_EARLIER_RUNS, baseline_hash, *same, utc(info.created_at))
    return tuple(
        EarlierRun(run_id=run_id, evaluated_at=at.replace(tzinfo=UTC), scope=scope, verdict=verdict)
        for run_id, at, scope, verdict in rows
    )


def later_stop(store: Store, config: str, run_id: str, at: datetime) -> str | None:
    """A clause on the last run of a config, since the one given, that did not end in a pass.

    A service can get worse without any sign of it here, and then only a later run knows.
    """
    gated = False
    for later, start, scope, verdict, reason in store.rows(_LATER_RUNS, config, run_id, utc(at)):
        run = f"run {later} ({when(start.replace(tzinfo=UTC))}) since its pass"
        if scope is None:
            return f"{run} did not finish: it failed, was interrupted, or is under way"
        if verdict not in (None, "pass"):
            return f"{run} was {verdict}: {reason.rstrip('.')}"
        # Neither an `eval` nor a repeat before the last is due a verdict.
        if not (gated := gated or bool(verdict)) and {FAST, RETRIEVAL_ONLY} & {*scope.split("+")}:
            return f"{run} failed before its verdict"
    return None


def means_of(store: Store, run_ids: Collection[str]) -> dict[tuple[str, str], tuple[float, int]]:
    """By run and metric: the weighted mean, and the number of cases with an error."""
    rows = store.rows(_MEANS, list(run_ids))
    return {(run_id, metric): (mean, errors) for run_id, metric, mean, errors in rows}
