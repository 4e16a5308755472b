"""Versioning the corpus."""

from pathlib import Path

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.corpus.readers import Skipped
from rag_eval_pipeline.corpus.sources import corpus_source
from rag_eval_pipeline.domain.base import digest, now
from rag_eval_pipeline.domain.documents import Document, Snapshot
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.settings.loading import FILE_NAME
from rag_eval_pipeline.store.git import matches_commit, resolve_commit
from rag_eval_pipeline.store.snapshots import record_snapshot
from rag_eval_pipeline.store.workspace import Workspace

_SHORTEST_ID = 7


def take_snapshot(workspace: Workspace) -> Corpus:
    """Read the corpus as it stands, and store it if it has changed."""
    source = corpus_source(workspace)
    documents: dict[str, Document] = {}
    skipped: dict[str, str] = {}
    for item in source.read():
        if isinstance(item, Skipped):
            skipped[item.name] = item.reason
        else:
            documents[item.id] = item
    if not documents and workspace.settings.corpus is not None:
        reasons = "".join(f"\n  {name}: {why}" for name, why in list(skipped.items())[:10])
        where = f" at {source.path}" if source.path else ""
        raise UserError(f"The corpus{where} holds no documents.{reasons}")
    documents = dict(sorted(documents.items()))
    digests = {doc_id: document.digest for doc_id, document in documents.items()}
    snapshot = Snapshot(
        id=digest(digests),
        taken_at=now(),
        documents=len(documents),
        git_commit=resolve_commit(_folder(source.path)) if source.path else None,
        skipped=skipped,
    )
    snapshot = record_snapshot(workspace.store, snapshot, documents, digests)
    return Corpus(snapshot, documents, workspace.settings.addresses)


def require_documents(corpus: Corpus, what: str) -> None:
    if not corpus.documents:
        raise UserError(f"{what} needs documents. Name them as `corpus` in {FILE_NAME}.")


def is_current(workspace: Workspace, snapshot: Snapshot, version: str) -> bool:
    """Whether a `corpus_version` is this snapshot's id, or a git ref with the same corpus."""
    if not snapshot.documents:
        return True  # there is no corpus for an index to lag behind
    if len(version) >= _SHORTEST_ID and snapshot.id.startswith(version):
        return True
    path = corpus_source(workspace).path
    commit = path and resolve_commit(_folder(path), version)
    return bool(path and commit and matches_commit(path, commit))


def _folder(path: Path) -> Path:
    return path if path.is_dir() else path.parent
