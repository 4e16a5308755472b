"""Past runs as a report reads them: which there were, their means, and their cases."""

from collections.abc import Collection
from dataclasses import dataclass

from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.runs import RunInfo
from rag_eval_pipeline.domain.verdicts import Decision
from rag_eval_pipeline.store.database import Store

_RUNS = """
    SELECT any_value(runs.record), arg_max(verdict, decided_at),
           run_id IN (SELECT run_id FROM promotions)
    FROM runs LEFT JOIN verdicts USING (run_id)
    GROUP BY run_id, created_at ORDER BY created_at"""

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


def means_of(store: Store, run_ids: Collection[str]) -> dict[tuple[str, str], tuple[float, int]]:
    """By run and metric: the weighted mean, and the number of cases with an error."""
    with store.transaction() as db:
        rows = db.execute(_MEANS, [list(run_ids)]).fetchall()
    return {(run_id, metric): (mean, errors) for run_id, metric, mean, errors in rows}


def stored_cases(store: Store, golden_hash: str) -> tuple[Case, ...]:
    """The cases that a run was on, even if they came from another branch."""
    with store.transaction() as db:
        query = "SELECT record FROM cases WHERE golden_hash = ? ORDER BY rowid"
        rows = db.execute(query, [golden_hash]).fetchall()
    return tuple(Case.model_validate_json(record) for (record,) in rows)
