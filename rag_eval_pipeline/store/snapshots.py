"""Corpus snapshots in the store."""

from collections.abc import Mapping, Sequence

from duckdb import DuckDBPyConnection as Connection

from rag_eval_pipeline.domain.documents import CorpusDiff, Document, Snapshot
from rag_eval_pipeline.store.database import Store, add, among, insert, listed, stream, utc


def record_snapshot(
    store: Store, snapshot: Snapshot, documents: Mapping[str, Document], digests: Mapping[str, str]
) -> Snapshot:
    """Store what is new, and give the snapshot with its diff. An unchanged corpus adds nothing.

    `documents` need hold only those that the store lacks.
    """
    with store.transaction() as db:
        latest = _latest(db)
        if latest and latest.id == snapshot.id:
            return latest.model_copy(update={"skipped": snapshot.skipped})
        if not _holds(db, snapshot.id):
            _add_documents(db, snapshot.id, documents, digests)
        before = _members(db, latest.id) if latest else {}
        snapshot = snapshot.model_copy(
            update={"previous": latest and latest.id, "diff": _diff(before, digests)}
        )
        row = snapshot.id, utc(snapshot.taken_at), snapshot.documents, snapshot.git_commit
        add(db, "snapshots", *row, snapshot.model_dump_json())
        return snapshot


def corpus_diff(store: Store, old: str, new: str) -> CorpusDiff | None:
    """What changed between two snapshots, unless this store never saw the old one."""
    with store.transaction() as db:
        before = _members(db, old)
        return _diff(before, _members(db, new)) if before else None


def stored_documents(
    store: Store, snapshot_id: str, ids: Sequence[str] | None = None
) -> dict[str, Document]:
    """All, or those named. Empty if this store never held the snapshot, as in a fresh clone."""
    query = f"""SELECT doc_id, text, title FROM snapshot_documents JOIN documents USING (digest)
                WHERE snapshot_id = $1 AND {among("doc_id")}"""
    return {row[0]: Document(*row) for row in store.rows(query, snapshot_id, listed(ids))}


def holds_snapshot(store: Store, snapshot_id: str) -> bool:
    with store.transaction() as db:
        return _holds(db, snapshot_id)


def former_documents(store: Store, snapshot_id: str) -> list[str]:
    """The text of each document, or version of one, that only other snapshots hold."""
    query = """SELECT text FROM documents
               WHERE digest NOT IN (SELECT digest FROM snapshot_documents WHERE snapshot_id = ?)"""
    return [text for (text,) in store.rows(query, snapshot_id)]


def _latest(db: Connection) -> Snapshot | None:
    row = db.execute("SELECT record FROM snapshots ORDER BY rowid DESC LIMIT 1").fetchone()
    return Snapshot.model_validate_json(row[0]) if row else None


def _holds(db: Connection, snapshot_id: str) -> bool:
    query = "SELECT 1 FROM snapshot_documents WHERE snapshot_id = ? LIMIT 1"
    return bool(db.execute(query, [snapshot_id]).fetchall())


def _members(db: Connection, snapshot_id: str) -> dict[str, str]:
    query = "SELECT doc_id, digest FROM snapshot_documents WHERE snapshot_id = ?"
    return dict(db.execute(query, [snapshot_id]).fetchall())


def _add_documents(
    db: Connection, snapshot_id: str, documents: Mapping[str, Document], digests: Mapping[str, str]
) -> None:
    stored = {digest for (digest,) in db.execute("SELECT digest FROM documents").fetchall()}
    new = {digest: documents[id_] for id_, digest in digests.items() if digest not in stored}
    # Given a `str` outside ASCII, Arrow makes Python keep a UTF-8 copy for as long as it lives.
    rows = ({"digest": k, "title": doc.title, "text": doc.text.encode()} for k, doc in new.items())
    stream(db, "documents", ("digest", "title", "text"), rows)
    insert(
        db,
        "snapshot_documents",
        [{"snapshot_id": snapshot_id, "doc_id": id_, "digest": d} for id_, d in digests.items()],
    )


def _diff(before: Mapping[str, str], after: Mapping[str, str]) -> CorpusDiff:
    return CorpusDiff(
        added=tuple(sorted(after.keys() - before.keys())),
        changed=tuple(sorted(id_ for id_ in after if before.get(id_, after[id_]) != after[id_])),
        removed=tuple(sorted(before.keys() - after.keys())),
    )
