"""Questions put to git. Outside a repository, or without git, the answer is None."""

import getpass
import os
import subprocess
from pathlib import Path


def git(folder: Path, *arguments: str, stdin: str = "") -> str | None:
    """What a git command prints, or None if it fails."""
    try:
        done = subprocess.run(
            ["git", "--no-optional-locks", "-C", folder, *arguments],
            input=os.fsencode(stdin),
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


def current_user(folder: Path) -> str:
    return git(folder, "config", "user.name") or getpass.getuser()
