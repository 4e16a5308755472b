"""The baseline that each verdict was really held against, which `baselines/` may not hold."""

from rag_eval_pipeline.domain.base import digest
from rag_eval_pipeline.domain.runs import Run
from rag_eval_pipeline.store.database import Store


def record_comparison(store: Store, run_id: str, baseline: Run) -> None:
    """A baseline is kept once, however many runs are held against it."""
    record = baseline.model_dump_json(exclude_none=True)
    key = digest(record)
    with store.transaction() as db:
        query = "SELECT 1 FROM compared_baselines WHERE baseline_id = ?"
        if not db.execute(query, [key]).fetchone():
            db.execute("INSERT INTO compared_baselines VALUES (?, ?)", [key, record])
        db.execute("INSERT OR REPLACE INTO comparisons VALUES (?, ?)", [run_id, key])


def compared_with(store: Store, run_id: str) -> Run | None:
    with store.transaction() as db:
        query = """SELECT record FROM compared_baselines JOIN comparisons USING (baseline_id)
                   WHERE run_id = ?"""
        row = db.execute(query, [run_id]).fetchone()
    return Run.model_validate_json(row[0]) if row else None
