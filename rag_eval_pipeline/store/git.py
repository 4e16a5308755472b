"""Questions put to git."""

import getpass
import os
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory


class GitError(Exception):
    """git is missing, or failed. The message is its own."""


def ask_git(folder: Path, *arguments: str, stdin: str = "", index: Path | None = None) -> str:
    """What a git command prints. `index` stands in for the repository's."""
    try:
        done = subprocess.run(
            ["git", "--no-optional-locks", "-C", folder, *arguments],
            input=os.fsencode(stdin),
            env={**os.environ, "GIT_INDEX_FILE": str(index)} if index else None,
            capture_output=True,
        )
    except OSError as error:
        raise GitError(f"git cannot be started: {error.strerror}") from None
    if done.returncode:
        raise GitError(f"git says: {' '.join(os.fsdecode(done.stderr).split())}")
    return os.fsdecode(done.stdout).removesuffix("\n")


def git(folder: Path, *arguments: str, stdin: str = "", index: Path | None = None) -> str | None:
    """None if it fails, as it does outside a repository."""
    with suppress(GitError):
        return ask_git(folder, *arguments, stdin=stdin, index=index)
    return None


def repository_of(folder: Path) -> Path | None:
    """Its top, found without git, which may be the very thing that fails."""
    return next((top for top in (folder, *folder.parents) if (top / ".git").exists()), None)


def resolve_commit(folder: Path, ref: str = "HEAD") -> str | None:
    if not ref.isprintable():
        return None
    return git(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")


def matches_commit(path: Path, commit: str) -> bool:
    """Whether a file or folder stands exactly as it did at `commit`."""
    folder, name = (path, ".") if path.is_dir() else (path.parent, path.name)
    return (
        bool(git(folder, "ls-tree", commit, "--", name))
        and git(folder, "diff", "--quiet", commit, "--", name) is not None
        and git(folder, "ls-files", "--others", "--exclude-standard", "--", name) == ""
    )


def export(folder: Path, commit: str, names: Sequence[str], target: Path) -> bool:
    """Write these paths under `folder`, as they stood at `commit`, into `target`.

    The working tree and its index are left alone.
    """
    top = Path(git(folder, "rev-parse", "--show-toplevel") or folder)
    tree = f"{commit}:{git(folder, 'rev-parse', '--show-prefix') or ''}"
    with TemporaryDirectory() as scratch:
        index = Path(scratch, "index")
        if git(top, "read-tree", tree, index=index) is None:
            return False
        files = git(top, "ls-files", "-z", "--", *names, index=index) or ""
        arguments = ("checkout-index", "--force", f"--prefix={target}/", "-z", "--stdin")
        return git(top, *arguments, stdin=files, index=index) is not None


def current_user(folder: Path) -> str:
    return git(folder, "config", "user.name") or getpass.getuser()
