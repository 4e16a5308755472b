"""Hashes of a system's files and code."""

from collections.abc import Collection, Iterable
from pathlib import Path

from rag_eval_pipeline.domain.base import digest
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.store.git import ask_git, git, repository_of
from rag_eval_pipeline.store.tree import file_hash, is_of_a_tool, is_output, walk
from rag_eval_pipeline.store.workspace import OWN_FILES, Workspace

# Without git, nothing else tells a program's source from its logs and data.
_SOURCE = (
    *(".py", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".tsx", ".go", ".rs", ".java", ".kt"),
    *(".cs", ".rb", ".php", ".ex", ".scala", ".swift", ".c", ".cpp", ".j2", ".jinja", ".prompt"),
)


def file_hashes(workspace: Workspace, settings: Iterable[str]) -> dict[str, str]:
    """Of each file at these paths. In a folder, what our own commands wrote is left out."""
    hashes = {}
    for setting in settings:
        if (path := workspace.path(setting)).is_dir():
            for name, file in walk(path, workspace.root, is_of_a_tool):
                if not is_output(workspace, Path(file)):
                    hashes[Path(setting, name).as_posix()] = file_hash(file)
        elif path.exists():
            hashes[setting] = file_hash(path)
        else:
            raise UserError(f"There is nothing at {path}, which a config reads or watches.")
    return hashes


def code_hash(workspace: Workspace, watched: Collection[str]) -> str | None:
    """Of the repository's content, or outside one, of the project's source files.

    It follows content rather than the commit, so committing a baseline, or the change that was
    just tested, leaves a verdict good. In a repository that git cannot read, it raises `GitError`.
    """
    root = workspace.root
    if (top := repository_of(root)) and git(root, "check-ignore", ".") is None:
        return _working_tree(workspace, top, root, OWN_FILES)
    files = walk(root, root, is_of_a_tool)
    sources = {n: file_hash(file) for n, file in files if n.endswith(_SOURCE) and n not in watched}
    return digest(sources) if sources else None


def _working_tree(workspace: Workspace, top: Path, inside: Path, ours: Iterable[str]) -> str:
    paths = ["--", ":/", *(f":(exclude){name}" for name in ours)]

    def listed(*options: str) -> list[str]:
        return ask_git(inside, "ls-files", "-z", "--full-name", *options, *paths).split("\0")[:-1]

    staged = {name: info.split() for info, name in (e.split("\t", 1) for e in listed("-v", "-s"))}
    untracked = listed("--others", "--exclude-standard")
    # git takes a file that is not tagged H on trust, and does not look inside a submodule.
    doubted = [name for name, (tag, *_) in staged.items() if tag != "H" and (top / name).exists()]
    nested = [name for name, (_, mode, *_) in staged.items() if mode == "160000"] + untracked
    edited = {*listed("--modified"), *doubted}
    edited |= {name for name in untracked if _is_source(workspace, top / name)}
    blobs = {name: info[2] for name, info in staged.items() if name not in edited}
    present = [name for name in edited if (top / name).is_file() and "\n" not in name]
    hashes = ask_git(top, "hash-object", "--stdin-paths", stdin="\n".join(present)).split()
    for name in nested:
        if (top / name / ".git").exists():
            blobs[name] = _working_tree(workspace, top / name, top / name, ())
    return digest(blobs | dict(zip(present, hashes, strict=True)))


def _is_source(workspace: Workspace, path: Path) -> bool:
    """An untracked file counts, unless it is bytecode, empty, or something that we wrote."""
    if path.suffix == ".pyc" or not path.is_file():
        return False
    return path.stat().st_size > 0 and not is_output(workspace, path)
