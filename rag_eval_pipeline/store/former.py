"""What the corpus once held."""

from rag_eval_pipeline.store.database import Store


def former_documents(store: Store, snapshot_id: str) -> list[str]:
    """The text of each document, or version of one, that only other snapshots hold."""
    with store.transaction() as db:
        rows = db.execute(
            """SELECT text FROM documents
               WHERE digest NOT IN (SELECT digest FROM snapshot_documents WHERE snapshot_id = ?)""",
            [snapshot_id],
        ).fetchall()
    return [text for (text,) in rows]
