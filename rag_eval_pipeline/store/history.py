"""What the store remembers of the time before a run."""

from datetime import UTC

from rag_eval_pipeline.domain.documents import CorpusDiff
from rag_eval_pipeline.domain.runs import RunInfo
from rag_eval_pipeline.domain.verdicts import EarlierRun
from rag_eval_pipeline.store.database import Store, utc

_EARLIER_RUNS = """
    SELECT run_id, created_at, scope, arg_max(verdict, decided_at)
    FROM runs LEFT JOIN (FROM verdicts WHERE record->>'$.basis.baseline' = ?) USING (run_id)
    WHERE runs.config = ? AND fingerprint = ? AND snapshot_id = ? AND golden_hash = ?
      AND created_at < ?
    GROUP BY ALL ORDER BY created_at"""

_CHANGED_DOCUMENTS = """
    SELECT doc_id, old.digest IS NOT NULL, new.digest IS NOT NULL
    FROM (FROM snapshot_documents WHERE snapshot_id = ?) old
    FULL JOIN (FROM snapshot_documents WHERE snapshot_id = ?) new USING (doc_id)
    WHERE old.digest IS DISTINCT FROM new.digest ORDER BY doc_id"""


def earlier_runs(store: Store, info: RunInfo, baseline_hash: str) -> tuple[EarlierRun, ...]:
    """Runs of the same fingerprint, corpus and cases, each with its verdict on this baseline."""
    same = [info.config, info.fingerprint.id, info.snapshot, info.golden.hash]
    with store.transaction() as db:
        rows = db.execute(_EARLIER_RUNS, [baseline_hash, *same, utc(info.created_at)]).fetchall()
    return tuple(
        EarlierRun(run_id=run_id, evaluated_at=at.replace(tzinfo=UTC), scope=scope, verdict=verdict)
        for run_id, at, scope, verdict in rows
    )


def corpus_diff(store: Store, old: str, new: str) -> CorpusDiff | None:
    """What changed between two snapshots, unless this store never saw the old one."""
    with store.transaction() as db:
        if not db.execute("SELECT 1 FROM snapshots WHERE snapshot_id = ?", [old]).fetchone():
            return None
        rows = db.execute(_CHANGED_DOCUMENTS, [old, new]).fetchall()
    return CorpusDiff(
        added=tuple(name for name, was, _ in rows if not was),
        changed=tuple(name for name, was, still in rows if was and still),
        removed=tuple(name for name, _, still in rows if not still),
    )
