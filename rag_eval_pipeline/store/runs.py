"""Runs and their scores in the store."""

from collections.abc import Collection

from rag_eval_pipeline.domain.runs import FULL, CaseResult, Run, RunInfo
from rag_eval_pipeline.store.database import Store, add, among, insert, listed, utc


def record_start(store: Store, info: RunInfo) -> None:
    store.add("run_starts", info.id, info.config, utc(info.created_at))


def record_run(store: Store, run: Run) -> None:
    info = run.info
    results = [
        {
            "run_id": info.id,
            "position": position,
            "case_id": result.case_id,
            "type": result.type,
            "weight": result.weight,
            "answer": result.attempt.reply and result.attempt.reply.answer,
            "error": result.attempt.error,
            "record": result.model_dump_json(exclude_none=True),
        }
        for position, result in enumerate(run.results)
    ]
    scores = [
        {
            "run_id": info.id,
            "case_id": result.case_id,
            "metric": metric,
            "status": score.status.value,
            "value": score.value,
        }
        for result in run.results
        for metric, score in result.scores.items()
    ]
    with store.transaction() as db:
        made_from = info.golden.hash, info.snapshot, info.fingerprint.id, info.model_dump_json()
        add(db, "runs", info.id, info.config, utc(info.created_at), info.scope, *made_from)
        insert(db, "results", results)
        insert(db, "scores", scores)


def latest_full_run(store: Store, config: str, golden_hash: str | None = None) -> RunInfo | None:
    """The config's newest run over all cases, of one golden version or of any."""
    query = """SELECT record FROM runs
               WHERE config = ? AND scope = ? AND golden_hash = coalesce(?, golden_hash)
               ORDER BY created_at DESC LIMIT 1"""
    return store.record(RunInfo, query, config, FULL, golden_hash)


def run_info(store: Store, run_id: str) -> RunInfo | None:
    return store.record(RunInfo, "SELECT record FROM runs WHERE run_id = ?", run_id)


def load_run(store: Store, info: RunInfo, cases: Collection[str] | None = None) -> Run:
    """With the results of all its cases, or of those named."""
    query = f"SELECT record FROM results WHERE run_id = $1 AND {among('case_id')} ORDER BY position"
    rows = store.rows(query, info.id, listed(cases))
    return Run(info=info, results=tuple(CaseResult.model_validate_json(r) for (r,) in rows))


def a_stale_case(store: Store, run_ids: Collection[str]) -> list[str]:
    """One with a context that has left the corpus, if these runs have any."""
    query = """SELECT case_id FROM results WHERE list_contains(?, run_id)
               AND record LIKE '%"stale"%' AND list_contains(record->>'$.freshness[*]', 'stale')"""
    return [case_id for (case_id,) in store.rows(f"{query} LIMIT 1", [*run_ids])]
