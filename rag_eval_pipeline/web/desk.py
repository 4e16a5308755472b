"""The project behind a long-running server: read again whenever its files have changed."""

from collections.abc import Callable
from pathlib import Path
from threading import RLock
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Request

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.corpus.snapshots import take_snapshot
from rag_eval_pipeline.golden.draft import Draft
from rag_eval_pipeline.golden.versions import golden_folder
from rag_eval_pipeline.settings.loading import FILE_NAME
from rag_eval_pipeline.store.git import current_user
from rag_eval_pipeline.store.tree import signature
from rag_eval_pipeline.store.workspace import Workspace
from rag_eval_pipeline.web.search import PassageSearch

T = TypeVar("T")


class Desk:
    """Commands, sensors and git all change the project while the page is open."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._lock = RLock()
        self._kept: dict[str, tuple[object, Any]] = {}
        self.user = current_user(self.workspace.root)

    @property
    def workspace(self) -> Workspace:
        files = signature([self.root / FILE_NAME], self.root)
        return self._keep("workspace", files, lambda: Workspace.open(self.root))

    @property
    def corpus(self) -> Corpus:
        workspace = self.workspace
        path = workspace.path(workspace.settings.corpus)
        files = path, signature([path], self.root)
        return self._keep("corpus", files, lambda: take_snapshot(workspace))

    @property
    def search(self) -> PassageSearch:
        corpus, cache = self.corpus, self.workspace.cache
        return self._keep("search", corpus.snapshot.id, lambda: PassageSearch(corpus, cache))

    @property
    def draft(self) -> Draft:
        workspace, corpus = self.workspace, self.corpus
        files = signature([golden_folder(workspace)], self.root)
        inputs = workspace.settings, corpus.snapshot.id, files
        return self._keep("draft", inputs, lambda: Draft.load(workspace, corpus))

    def _keep(self, name: str, inputs: object, make: Callable[[], T]) -> T:
        with self._lock:
            if name not in self._kept or self._kept[name][0] != inputs:
                self._kept[name] = inputs, make()
            value: T = self._kept[name][1]
            return value


def _desk(request: Request) -> Desk:
    desk: Desk = request.app.state.desk
    return desk


AtDesk = Annotated[Desk, Depends(_desk)]
