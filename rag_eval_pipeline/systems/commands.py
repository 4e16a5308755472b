"""Running a command of the user's: a list of arguments, without a shell."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

_STANDARD_ERROR = 2  # standard output may be reserved for JSON


def run_command(
    command: Sequence[str], folder: Path, variables: Mapping[str, str], *, may_ask: bool
) -> None:
    """It raises `OSError` or `CalledProcessError`. With `may_ask`, it can read standard input."""
    subprocess.run(
        command,
        cwd=folder,
        env={**os.environ, **variables},
        stdin=None if may_ask else subprocess.DEVNULL,
        stdout=_STANDARD_ERROR,
        check=True,
    )
