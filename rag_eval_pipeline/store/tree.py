"""The user's files under a path."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from rag_eval_pipeline.domain.base import digest
from rag_eval_pipeline.store.outputs import format_of
from rag_eval_pipeline.store.workspace import OWN_FILES, Workspace

Skips = Callable[[os.DirEntry[str]], bool]
_LITTER = {"__pycache__", "node_modules", ".git", ".DS_Store", ".ipynb_checkpoints", ".idea"}
_MARKS_OF_TOOLS = ("CACHEDIR.TAG", "pyvenv.cfg", "conda-meta")


def is_hidden(entry: os.DirEntry[str]) -> bool:
    return entry.name.startswith(".")


def is_of_a_tool(entry: os.DirEntry[str]) -> bool:
    """A cache, a Python environment or an editor's swap file. `.env` is none of those."""
    if entry.is_dir():
        return any(os.path.exists(f"{entry.path}/{mark}") for mark in _MARKS_OF_TOOLS)
    return entry.name.endswith((".swp", ".swo"))


def walk(path: Path, project: Path, skips: Skips = is_hidden) -> Iterator[tuple[str, str]]:
    """Each file's name under `path` and its full path, in order, without ours."""
    if path.is_dir():
        own = {os.path.realpath(project / name) for name in OWN_FILES}
        yield from _walk(os.path.realpath(path), "", own, skips)
    elif path.exists():
        yield path.name, str(path)


def _walk(folder: str, prefix: str, barred: set[str], skips: Skips) -> Iterator[tuple[str, str]]:
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name in _LITTER or entry.path in barred or skips(entry):
            continue
        if entry.is_file():
            yield prefix + entry.name, entry.path
        elif entry.is_dir() and (target := os.path.realpath(entry)) not in barred | {folder}:
            # Barring the folders above keeps a link to one of them from looping.
            yield from _walk(target, f"{prefix}{entry.name}/", barred | {folder}, skips)


def signature(paths: Iterable[Path], project: Path, skips: Skips = is_hidden) -> str:
    """Changes whenever a file under `paths` may have. It reads no file's content."""
    stats = ((name, os.stat(file)) for path in paths for name, file in walk(path, project, skips))
    return digest([(name, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in stats])


def file_hash(path: str | Path) -> str:
    """The same in every checkout, whatever git does to line ends."""
    found = hashlib.sha256()
    with open(path, "rb") as file:
        while lines := file.read(2**20) + file.readline():
            found.update(lines.replace(b"\r\n", b"\n"))
    return found.hexdigest()[:16]


def note_output(workspace: Workspace, path: Path) -> None:
    """Remember what an export wrote, so that it does not count as a change to a system."""
    for _, file in walk(path, workspace.root):
        workspace.cache.section("outputs").put_bytes(_key(file), file_hash(file).encode())


def is_output(workspace: Workspace, path: Path) -> bool:
    """Whether it names a format of ours, or is as an export left it."""
    written = workspace.cache.section("outputs").get_bytes(_key(path))
    return written.decode() == file_hash(path) if written else format_of(path) is not None


def _key(path: str | Path) -> str:
    return digest(os.path.realpath(path))
