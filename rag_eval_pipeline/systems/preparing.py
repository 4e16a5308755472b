"""Running the command that rebuilds a user's index."""

import shlex
import subprocess

from rag_eval_pipeline.domain.documents import Snapshot
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.settings.systems import LiveConfig
from rag_eval_pipeline.store.workspace import Workspace
from rag_eval_pipeline.systems.commands import run_command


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
        run_command(config.prepare, workspace.root, told, may_ask=False)
    except OSError as error:
        raise UserError(f"{what} cannot be started: {error.strerror}.") from None
    except subprocess.CalledProcessError as error:
        raise UserError(
            f"{what} ended with status {error.returncode}, so nothing was evaluated."
        ) from None
    return True
