"""The kinds of corpus source."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from rag_eval_pipeline.corpus.readers import Skipped, holds_pages, read_corpus, within_limits
from rag_eval_pipeline.domain.base import explain
from rag_eval_pipeline.domain.documents import Document
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.settings.plugins import load_plugin, module_files
from rag_eval_pipeline.settings.project import CorpusTable
from rag_eval_pipeline.store.tree import signature
from rag_eval_pipeline.store.workspace import Workspace


@dataclass(frozen=True)
class CorpusSource:
    read: Callable[[], Iterator[Document | Skipped]]
    watched: list[str]
    """The files and folders whose change may be a change of the corpus."""
    path: Path | None = None
    """Where the documents are, if they are files."""
    pages: Path | None = None
    """The same, if each file is one document."""


def corpus_source(workspace: Workspace) -> CorpusSource:
    root, setting = workspace.root, workspace.settings.corpus
    if setting is None:
        return CorpusSource(lambda: iter(()), [])
    if isinstance(setting, str | CorpusTable):
        name, fields = (setting, {}) if isinstance(setting, str) else (setting.path, setting.map)
        path, cache = workspace.path(name), workspace.cache.section("documents")
        pages = path if holds_pages(path, fields) else None
        return CorpusSource(lambda: read_corpus(path, root, cache, fields), [name], path, pages)
    watched = [*setting.watch, *module_files(setting.target, root)]
    return CorpusSource(lambda: _from_function(setting.target, root), watched)


def corpus_signature(workspace: Workspace) -> str:
    """Changes whenever the corpus's files may have. It reads none of them."""
    return signature(map(workspace.path, corpus_source(workspace).watched), workspace.root)


def _from_function(target: str, project: Path) -> Iterator[Document | Skipped]:
    function, seen, shape = load_plugin(target, project), set(), TypeAdapter(Document)
    try:
        for document in map(shape.validate_python, function()):
            if document.id in seen:
                raise ValueError(f"the id '{document.id}' comes twice")
            seen.add(document.id)
            yield within_limits(document.id, document.text, document.title)
    except Exception as error:
        fault = explain(error) if isinstance(error, ValidationError) else repr(error)
        raise UserError(f"The corpus's function {target} failed: {fault}") from error
