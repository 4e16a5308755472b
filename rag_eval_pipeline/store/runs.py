"""Runs and their scores in the store."""

from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.runs import FULL, CaseResult, Run, RunInfo
from rag_eval_pipeline.store.database import Store, insert, utc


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
        db.execute(
            "INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            [
                info.id,
                info.config,
                utc(info.created_at),
                info.scope,
                info.golden.hash,
                info.snapshot,
                info.fingerprint.id,
                info.model_dump_json(),
            ],
        )
        insert(db, "results", results)
        insert(db, "scores", scores)


def latest_full_run(store: Store, config: str, golden_hash: str | None = None) -> RunInfo | None:
    """The config's newest run over all cases, of one golden version or of any."""
    with store.transaction() as db:
        row = db.execute(
            """SELECT record FROM runs
               WHERE config = ? AND scope = ? AND golden_hash = coalesce(?, golden_hash)
               ORDER BY created_at DESC LIMIT 1""",
            [config, FULL, golden_hash],
        ).fetchone()
    return RunInfo.model_validate_json(row[0]) if row else None


def load_run(store: Store, run_id: str) -> Run:
    with store.transaction() as db:
        info = db.execute("SELECT record FROM runs WHERE run_id = ?", [run_id]).fetchone()
        query = "SELECT record FROM results WHERE run_id = ? ORDER BY position"
        rows = db.execute(query, [run_id]).fetchall()
    if info is None:
        raise UserError(f"The store has no run {run_id}. Evaluate the config again.")
    return Run(
        info=RunInfo.model_validate_json(info[0]),
        results=tuple(CaseResult.model_validate_json(record) for (record,) in rows),
    )
