"""Verdicts, promotions and releases in the store."""

from operator import attrgetter

from rag_eval_pipeline.domain.base import digest, now
from rag_eval_pipeline.domain.runs import Baseline, Run
from rag_eval_pipeline.domain.verdicts import Release, Verdict
from rag_eval_pipeline.store.database import Store, utc


def record_verdict(store: Store, verdict: Verdict) -> None:
    with store.transaction() as db:
        db.execute(
            "INSERT INTO verdicts VALUES (?, ?, ?, ?, ?, ?)",
            [
                verdict.run_id,
                verdict.config,
                utc(now()),
                verdict.verdict,
                verdict.reason,
                verdict.model_dump_json(),
            ],
        )


def verdict_of(store: Store, run_id: str) -> Verdict | None:
    """The last verdict given on a run."""
    with store.transaction() as db:
        query = "SELECT record FROM verdicts WHERE run_id = ? ORDER BY rowid DESC LIMIT 1"
        row = db.execute(query, [run_id]).fetchone()
    return Verdict.model_validate_json(row[0]) if row else None


def blocked_since(store: Store, verdict: Verdict) -> Verdict | None:
    """The last block, by a gate run of any scope, of what `verdict` judged and since its run."""
    query = """SELECT record FROM verdicts
               WHERE config = ? AND verdict = 'blocked' AND decided_at > ? AND run_id != ?
               ORDER BY rowid DESC"""
    with store.transaction() as db:
        since = [verdict.config, utc(verdict.evaluated_at), verdict.run_id]
        rows = db.execute(query, since).fetchall()
    # A run of retrieval alone has no judge.
    same = attrgetter("fingerprint", "corpus", "baseline", "gates")
    blocks = (Verdict.model_validate_json(record) for (record,) in rows)
    return next((block for block in blocks if same(block.basis) == same(verdict.basis)), None)


def record_comparison(store: Store, run_id: str, baseline: Run) -> None:
    """The baseline that a run was really held against, which `baselines/` may not hold.

    Each is kept once, however many runs are held against it.
    """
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


def record_promotion(store: Store, baseline: Baseline) -> None:
    info, promotion = baseline.run.info, baseline.promotion
    with store.transaction() as db:
        db.execute(
            "INSERT INTO promotions VALUES (?, ?, ?, ?, ?)",
            [info.id, info.config, utc(promotion.at), promotion.by, promotion.reason],
        )


def record_release(store: Store, release: Release) -> None:
    with store.transaction() as db:
        db.execute(
            "INSERT INTO releases VALUES (?, ?, ?, ?, ?)",
            [
                release.run_id,
                release.config,
                utc(release.deployed_at),
                release.override,
                release.model_dump_json(),
            ],
        )


def latest_release(store: Store, config: str) -> Release | None:
    with store.transaction() as db:
        query = "SELECT record FROM releases WHERE config = ? ORDER BY rowid DESC LIMIT 1"
        row = db.execute(query, [config]).fetchone()
    return Release.model_validate_json(row[0]) if row else None
