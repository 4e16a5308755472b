"""Running the command that rebuilds a user's index."""

import os
import shlex
import subprocess

from rag_eval_pipeline.domain.documents import Snapshot
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.settings.systems import LiveConfig
from rag_eval_pipeline.store.workspace import Workspace

_STANDARD_ERROR = 2  # standard output may be reserved for JSON


def prepare(workspace: Workspace, name: str, snapshot: Snapshot) -> bool:
    """Run the config's `prepare`, and say whether it has one. A failure is a `UserError`."""
    config = workspace.config(name)
    if not isinstance(config, LiveConfig) or not config.prepare:
        return False
    told = {
        "RAG_EVAL_CONFIG": name,
        "RAG_EVAL_CORPUS": str(workspace.path(workspace.settings.corpus)),
        "RAG_EVAL_CORPUS_VERSION": snapshot.id,
    }
    what = f"The `prepare` of '{name}' ({shlex.join(config.prepare)})"
    try:
        status = subprocess.run(
            config.prepare,
            cwd=workspace.root,
            env=os.environ | told,
            stdin=subprocess.DEVNULL,
            stdout=_STANDARD_ERROR,
        ).returncode
    except OSError as error:
        raise UserError(f"{what} cannot be started: {error.strerror}.") from None
    if status:
        raise UserError(f"{what} ended with status {status}, so nothing was evaluated.")
    return True
