"""Copies of golden versions, for queries. The files in `golden/` are the originals."""

from collections.abc import Collection

from rag_eval_pipeline.domain.cases import Case, GoldenSet
from rag_eval_pipeline.store.database import Store, add, among, insert, listed, utc


def record_golden(store: Store, golden: GoldenSet) -> None:
    manifest = golden.manifest
    with store.transaction() as db:
        query = "SELECT name FROM golden_versions WHERE golden_hash = ?"
        names = [name for (name,) in db.execute(query, [manifest.hash]).fetchall()]
        if manifest.name not in names:
            row = manifest.hash, manifest.name, utc(manifest.frozen_at), manifest.provisional
            add(db, "golden_versions", *row, manifest.model_dump_json())
        # A run on one split brings only that split's cases.
        query = "SELECT case_id FROM cases WHERE golden_hash = ?"
        stored = {case_id for (case_id,) in db.execute(query, [manifest.hash]).fetchall()}
        rows = [
            {
                "golden_hash": manifest.hash,
                "case_id": case.id,
                "record": case.model_dump_json(),
                **case.model_dump(include={"type", "question", "reference", "human_verified"}),
            }
            for case in golden.cases
            if case.id not in stored
        ]
        insert(db, "cases", rows)


def stored_cases(
    store: Store, golden_hash: str, ids: Collection[str] | None = None
) -> tuple[Case, ...]:
    """The cases that a run was on, or some of them, even if they came from another branch."""
    query = f"SELECT record FROM cases WHERE golden_hash = $1 AND {among('case_id')} ORDER BY rowid"
    rows = store.rows(query, golden_hash, listed(ids))
    return tuple(Case.model_validate_json(record) for (record,) in rows)
