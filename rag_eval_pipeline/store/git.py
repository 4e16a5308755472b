"""Questions put to git. Outside a repository, or without git, the answer is None."""

import getpass
import os
import subprocess
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory


def git(folder: Path, *arguments: str, stdin: str = "", index: Path | None = None) -> str | None:
    """What a git command prints, or None if it fails. `index` stands in for the repository's."""
    try:
        done = subprocess.run(
            ["git", "--no-optional-locks", "-C", folder, *arguments],
            input=os.fsencode(stdin),
            env={**os.environ, "GIT_INDEX_FILE": str(index)} if index else None,
            capture_output=True,
            check=True,
        )
    except (OSError, subprocess.CalledProcessError):
        return None
    return os.fsdecode(done.stdout).removesuffix("\n")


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
