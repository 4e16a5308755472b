"""What can be seen of a system from outside: its settings, its files and its code."""

import hashlib
from pathlib import Path

from rag_eval_pipeline.domain.base import digest
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.runs import Fingerprint
from rag_eval_pipeline.settings.systems import Config
from rag_eval_pipeline.store.git import git
from rag_eval_pipeline.store.outputs import format_of
from rag_eval_pipeline.store.tree import walk
from rag_eval_pipeline.store.workspace import OWN_FILES, Workspace

_NOT_THE_SYSTEM = {"compare_to", "answer_model"}


def fingerprint_of(workspace: Workspace, config: Config) -> Fingerprint:
    declared = declared_fingerprint(workspace, config)
    if config.kind in ("builtin", "recorded"):
        return declared
    return declared.model_copy(update={"code": _working_tree(workspace.root)})


def declared_fingerprint(workspace: Workspace, config: Config) -> Fingerprint:
    """The part that the settings name: the config itself, and the files that it watches."""
    files = {}
    for setting in watched(workspace, config):
        path = workspace.path(setting)
        if not path.exists():
            raise UserError(f"There is nothing at {path}, which a config reads or watches.")
        for name, file in walk(path, workspace.root):
            files[(Path(setting) / name).as_posix() if path.is_dir() else setting] = _hash(file)
    return Fingerprint(
        settings=config.model_dump(mode="json", exclude=_NOT_THE_SYSTEM, exclude_none=True),
        files=files,
    )


def watched(workspace: Workspace, config: Config) -> list[str]:
    """The paths whose content is part of a config."""
    paths = list(config.watch)
    if config.kind == "recorded":
        paths.append(config.path)
    if config.kind == "builtin" and config.endpoint and config.endpoint.prompt_file:
        paths.append(config.endpoint.prompt_file)
    if config.kind == "python":
        module = config.target.partition(":")[0].replace(".", "/")
        sources = (f"{module}.py", f"{module}/__init__.py")
        paths += [source for source in sources if workspace.path(source).is_file()]
    return paths


def _working_tree(project: Path) -> str | None:
    """A hash of the repository's content as it stands, our own files aside.

    It follows content rather than the commit, so committing a baseline, or the change that was
    just tested, leaves a verdict good.
    """
    if (top := git(project, "rev-parse", "--show-toplevel")) is None:
        return None
    paths = ["--", ":/", *(f":(exclude){name}" for name in OWN_FILES)]

    def listed(*options: str) -> list[str]:
        names = git(project, "ls-files", "-z", "--full-name", *options, *paths) or ""
        return names.split("\0")[:-1]

    staged = (entry.partition("\t") for entry in listed("--stage"))
    blobs = {name: info.split()[1] for info, _, name in staged}
    untracked = listed("--others", "--exclude-standard")
    edited = [*listed("--modified"), *(name for name in untracked if _is_source(Path(top, name)))]
    for name in edited:
        blobs.pop(name, None)
    present = [name for name in edited if Path(top, name).is_file() and "\n" not in name]
    hashes = git(Path(top), "hash-object", "--stdin-paths", stdin="\n".join(present))
    if hashes is None:
        raise UserError(f"git cannot read the changed files in {top}. See `git status`.")
    return digest(blobs | dict(zip(present, hashes.split(), strict=True)))


def _is_source(path: Path) -> bool:
    """An untracked file counts, unless it is bytecode, empty, or something that we wrote."""
    if path.suffix == ".pyc" or not path.is_file():
        return False
    return path.stat().st_size > 0 and format_of(path) is None


def _hash(path: str) -> str:
    # Line ends differ between checkouts of one commit.
    return hashlib.sha256(Path(path).read_bytes().replace(b"\r\n", b"\n")).hexdigest()[:16]
