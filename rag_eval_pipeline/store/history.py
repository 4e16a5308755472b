"""Past runs: which there were, their verdicts, and their figures."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from rag_eval_pipeline.domain.figures import when
from rag_eval_pipeline.domain.runs import FAST, RETRIEVAL_ONLY, RunInfo
from rag_eval_pipeline.domain.verdicts import ALL_CASES, Decision, EarlierRun
from rag_eval_pipeline.store.database import Store, utc

_RUNS = """
    SELECT any_value(runs.record), arg_max(verdict, decided_at),
           run_id IN (SELECT run_id FROM promotions),
           coalesce(arg_max(verdicts.record->>'$.repeats[*]', decided_at), [])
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
    SELECT stands_for, metric, sum(value * weight) / sum(weight) FILTER (value IS NOT NULL),
           count(*) FILTER (failed)
    FROM (
        SELECT stands_for, metric, case_id, avg(value) AS value, any_value(weight) AS weight,
               bool_or(status IN ('system_error', 'judge_error')) AS failed
        FROM scores JOIN results USING (run_id, case_id)
        JOIN (SELECT unnest(?::TEXT[]) AS run_id, unnest(?::TEXT[]) AS stands_for) USING (run_id)
        GROUP BY ALL
    ) GROUP BY ALL HAVING count(value) > 0"""
_CHECKED = f"""
    SELECT run_id, own->>'metric', (own->'candidate')::DOUBLE
    FROM (
        SELECT run_id, unnest(arg_max(record->'$.checks[*]', rowid)) AS own FROM verdicts
        WHERE run_id IN (SELECT unnest(?::TEXT[])) GROUP BY run_id
    ) WHERE (own->>'slice') = '{ALL_CASES}' AND (own->>'candidate') IS NOT NULL"""


@dataclass(frozen=True)
class PastRun:
    info: RunInfo
    verdict: Decision | None = None
    promoted: bool = False
    repeats: Sequence[str] = ()
    """The ids of the runs that its verdict rests on, where there were several."""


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


def figures_of(store: Store, runs: Sequence[PastRun]) -> dict[tuple[str, str], tuple[float, int]]:
    """By run and metric: the verdict's value or else the mean, and the cases with an error."""
    stands_for = {own: run.info.id for run in runs for own in run.repeats or [run.info.id]}
    given = {(run, name): value for run, name, value in store.rows(_CHECKED, list(stands_for))}
    means = store.rows(_MEANS, list(stands_for), list(stands_for.values()))
    return {(run, name): (given.get((run, name), mean), bad) for run, name, mean, bad in means}
