"""Versioning the corpus."""

from contextlib import suppress
from pathlib import Path

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.corpus.kept import KeptDocuments
from rag_eval_pipeline.corpus.listing import Reading, look_at
from rag_eval_pipeline.corpus.sources import corpus_source
from rag_eval_pipeline.domain.base import digest, now
from rag_eval_pipeline.domain.documents import Snapshot
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.settings.loading import FILE_NAME
from rag_eval_pipeline.store.git import matches_commit, resolve_commit
from rag_eval_pipeline.store.layers import Layers
from rag_eval_pipeline.store.snapshots import record_snapshot
from rag_eval_pipeline.store.workspace import Workspace

_SHORTEST_ID = 7


def take_snapshot(workspace: Workspace, *, quick: bool = False) -> Corpus:
    """Read the corpus as it stands, and store it if it has changed.

    With `quick`, a file whose size, times and inode are as they were is not read.
    """
    source, store = corpus_source(workspace), workspace.store
    found = look_at(workspace, source.pages, quick) if source.pages else Reading.of(source.read())
    if not found.digests and workspace.settings.corpus is not None:
        reasons = "".join(f"\n  {name}: {why}" for name, why in list(found.skipped.items())[:10])
        where = f" at {source.path}" if source.path else ""
        raise UserError(f"The corpus{where} holds no documents.{reasons}")
    digests = dict(sorted(found.digests.items()))
    snapshot = Snapshot(
        id=digest(digests),
        taken_at=now(),
        documents=len(digests),
        git_commit=resolve_commit(_folder(source.path)) if source.path else None,
        skipped=found.skipped,
    )
    snapshot = record_snapshot(store, snapshot, found.documents, digests)
    with suppress(OSError):  # a full disk is no reason to fail a reading
        found.remember(snapshot.id)
    layers = _layers(workspace, digests)
    documents = KeptDocuments(store, snapshot.id, list(digests), layers, found.documents)
    return Corpus(snapshot, documents, workspace.settings.addresses, layers)


def with_cache(corpus: Corpus, workspace: Workspace) -> Corpus:
    """A corpus that came from elsewhere, with this project's addresses and indexes."""
    layers = _layers(workspace, {id_: page.digest for id_, page in corpus.documents.items()})
    return Corpus(corpus.snapshot, corpus.documents, workspace.settings.addresses, layers)


def _layers(workspace: Workspace, digests: dict[str, str]) -> Layers:
    return Layers([d + id_ for id_, d in digests.items()], workspace.cache.section("indexes"))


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
