"""Running a command of the user's: a list of arguments, without a shell."""

import os
import shlex
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from rag_eval_pipeline.domain.errors import UserError

_STANDARD_ERROR = 2  # standard output may be reserved for JSON
_TAIL_BYTES = 1500


def run_command(
    command: Sequence[str],
    folder: Path,
    variables: Mapping[str, str],
    *,
    what: str,
    otherwise: str,
    may_ask: bool = False,
) -> None:
    """With `may_ask`, it can read standard input.

    If it fails, the error names it as `what`, and ends with its last words unless a terminal has
    shown them.
    """
    what, said = f"{what} ({shlex.join(command)})", b""
    # Not a pipe, which a server that the command leaves running would hold open.
    with NamedTemporaryFile() as output, open(output.name, "rb") as written:
        try:
            process = subprocess.Popen(
                command,
                cwd=folder,
                env={**os.environ, **variables},
                stdin=None if may_ask else subprocess.DEVNULL,
                stdout=_STANDARD_ERROR if os.isatty(_STANDARD_ERROR) else output,
                stderr=subprocess.STDOUT,
            )
        except OSError as error:
            raise UserError(f"{what} cannot be started: {error.strerror}.") from None
        try:
            while process.returncode is None:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.2)
                os.write(_STANDARD_ERROR, more := written.read())
                said = (said + more)[-_TAIL_BYTES:]
        finally:
            process.kill()
    if process.returncode:
        ending = f"{what} ended with status {process.returncode}, so {otherwise}."
        raise UserError(f"{ending}\n\n{said.decode(errors='replace')}".strip())
