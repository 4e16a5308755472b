"""Which interrupted run may be continued."""

import logging

from rag_eval_pipeline.domain.provenance import JUDGE, METRICS
from rag_eval_pipeline.domain.replies import Attempt
from rag_eval_pipeline.domain.runs import RunInfo
from rag_eval_pipeline.store.journal import Journal, journals
from rag_eval_pipeline.store.tree import file_hash
from rag_eval_pipeline.store.workspace import Workspace

_log = logging.getLogger(__name__)


def saved_replies(workspace: Workspace, today: RunInfo) -> tuple[RunInfo, dict[str, Attempt]]:
    """The run to go on with, and the replies that it has. With none to continue, today's.

    It keeps the time at which its oldest reply was asked for, so a pass ages from then.
    """
    unfinished = journals(workspace, today.config)
    fitting = [journal for journal in unfinished if not _changes(workspace, journal, today)]
    saved = {
        # A timing from another machine may only warn, as one from the cache does.
        case: item.model_copy(update={"cached": item.cached or each.info.machine != today.machine})
        for each in fitting
        for case, item in each.attempts().items()
    }
    if saved:
        _log.warning("Resuming %s with %d saved replies.", today.config, len(saved))
        imports = {path: found for each in fitting for path, found in each.info.imports.items()}
        kept = {"created_at": fitting[0].info.created_at, "imports": imports}
        return today.model_copy(update=kept), saved
    why = "no interrupted run saved a reply"
    if unfinished and not fitting:
        why = f"since it was interrupted, {_changes(workspace, unfinished[-1], today)[0]}"
    _log.warning("Starting %s afresh: %s.", today.config, why)
    return today, {}


def forget_interrupted(workspace: Workspace, finished: RunInfo) -> None:
    """Drop the saved replies that a finished run has made needless."""
    for journal in journals(workspace, finished.config):
        info = journal.info
        replaced = (info.scope, info.golden.hash) == (finished.scope, finished.golden.hash)
        if replaced or finished.created_at - info.created_at >= workspace.settings.deploy.max_age:
            journal.discard()


def _changes(workspace: Workspace, journal: Journal, today: RunInfo) -> list[str]:
    """Another judge is no reason to ask again: it scores the saved replies."""
    then = journal.info.provenance.without(JUDGE, METRICS)
    present = (path for path in journal.info.imports if workspace.path(path).is_file())
    today = today.model_copy(update={"imports": {p: file_hash(workspace.path(p)) for p in present}})
    return today.provenance.changes_since(then, workspace.settings.deploy.max_age)
