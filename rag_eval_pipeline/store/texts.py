"""The documents of earlier snapshots."""

from rag_eval_pipeline.domain.documents import Document
from rag_eval_pipeline.store.database import Store


def stored_documents(store: Store, snapshot_id: str) -> dict[str, Document]:
    """Empty if this store never held the snapshot, as in a fresh clone."""
    query = (
        "SELECT doc_id, text, title FROM snapshot_documents JOIN documents USING (digest) "
        "WHERE snapshot_id = ?"
    )
    with store.transaction() as db:
        return {row[0]: Document(*row) for row in db.execute(query, [snapshot_id]).fetchall()}
