"""The user's files under a path."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from rag_eval_pipeline.domain.base import digest
from rag_eval_pipeline.store.workspace import OWN_FILES

_NEVER_CONTENT = {"__pycache__", "node_modules"}


def walk(path: Path, project: Path) -> Iterator[tuple[str, str]]:
    """Each file's name under `path` and its full path, in order, without hidden files or ours."""
    if path.is_dir():
        own = {os.path.realpath(project / name) for name in OWN_FILES}
        yield from _walk(os.path.realpath(path), "", own)
    elif path.exists():
        yield path.name, str(path)


def _walk(folder: str, prefix: str, barred: set[str]) -> Iterator[tuple[str, str]]:
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.startswith(".") or entry.name in _NEVER_CONTENT or entry.path in barred:
            continue
        if entry.is_file():
            yield prefix + entry.name, entry.path
        elif entry.is_dir() and (target := os.path.realpath(entry)) not in barred | {folder}:
            # Barring the folders above keeps a link to one of them from looping.
            yield from _walk(target, f"{prefix}{entry.name}/", barred | {folder})


def signature(paths: Iterable[Path], project: Path) -> str:
    """Changes whenever a file under `paths` may have. It reads no file's content."""
    stats = ((name, os.stat(file)) for path in paths for name, file in walk(path, project))
    return digest([(name, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in stats])
