"""Corpus snapshots in the store."""

from collections.abc import Mapping, Sequence

from duckdb import DuckDBPyConnection as Connection

from rag_eval_pipeline.domain.documents import CorpusDiff, Document, Snapshot
from rag_eval_pipeline.store.database import Store, add, among, insert, listed, stream, utc

_FEW = 2000  # documents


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
        before = _members(db, latest.id) if latest else {}
        diff, previous = _diff(before, digests), latest.id if latest else None
        if not _holds(db, snapshot.id):
            _add_documents(db, snapshot.id, previous, diff, digests, documents)
        snapshot = snapshot.model_copy(update={"previous": previous, "diff": diff})
        row = snapshot.id, utc(snapshot.taken_at), snapshot.documents, snapshot.git_commit
        add(db, "snapshots", *row, snapshot.model_dump_json())
        return snapshot


def corpus_diff(store: Store, old: str, new: str) -> CorpusDiff | None:
    """What changed between two snapshots, unless this store never saw the old one."""
    query = """
        SELECT doc_id, a.digest, b.digest
        FROM (FROM snapshot_documents WHERE snapshot_id = ?) AS a
        FULL JOIN (FROM snapshot_documents WHERE snapshot_id = ?) AS b USING (doc_id)
        WHERE a.digest IS DISTINCT FROM b.digest"""
    with store.transaction() as db:
        if not _holds(db, old):
            return None
        rows = db.execute(query, [old, new]).fetchall()
    return _diff({id_: a for id_, a, _ in rows if a}, {id_: b for id_, _, b in rows if b})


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
    query = """SELECT rowid FROM documents
               WHERE digest NOT IN (SELECT digest FROM snapshot_documents WHERE snapshot_id = ?)"""
    with store.transaction() as db:
        # In two steps, or DuckDB would unpack every text in order to drop nearly all.
        rows = ",".join(str(row) for (row,) in db.execute(query, [snapshot_id]).fetchall())
        texts = db.execute(f"SELECT text FROM documents WHERE rowid IN ({rows or -1})").fetchall()
    return [text for (text,) in texts]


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
    db: Connection,
    snapshot_id: str,
    previous: str | None,
    diff: CorpusDiff,
    digests: Mapping[str, str],
    documents: Mapping[str, Document],
) -> None:
    fresh = {doc_id: digests[doc_id] for doc_id in (*diff.added, *diff.changed)}
    query = """SELECT digest FROM documents
               WHERE digest IN (SELECT unnest(from_json(?, '["TEXT"]')))"""
    stored = {digest for (digest,) in db.execute(query, [listed(fresh.values())]).fetchall()}
    new = {digest: documents[id_] for id_, digest in fresh.items() if digest not in stored}
    if len(new) <= _FEW:  # Arrow takes longer to import than these to insert
        texts = [{"digest": k, "title": doc.title, "text": doc.text} for k, doc in new.items()]
        insert(db, "documents", texts)
    else:
        # Given a `str` outside ASCII, Arrow makes Python keep a UTF-8 copy for as long as it lives.
        many = ({"digest": k, "title": d.title, "text": d.text.encode()} for k, d in new.items())
        stream(db, "documents", ("digest", "title", "text"), many)
    query = f"""INSERT INTO snapshot_documents SELECT $3, doc_id, digest FROM snapshot_documents
                WHERE snapshot_id = $1 AND NOT {among("doc_id")}"""
    db.execute(query, [previous, listed([*diff.changed, *diff.removed]), snapshot_id])
    rows = [{"snapshot_id": snapshot_id, "doc_id": id_, "digest": d} for id_, d in fresh.items()]
    insert(db, "snapshot_documents", rows)


def _diff(before: Mapping[str, str], after: Mapping[str, str]) -> CorpusDiff:
    return CorpusDiff(
        added=tuple(sorted(after.keys() - before.keys())),
        changed=tuple(sorted(id_ for id_ in after if before.get(id_, after[id_]) != after[id_])),
        removed=tuple(sorted(before.keys() - after.keys())),
    )
