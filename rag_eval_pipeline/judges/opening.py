"""From the `judge` setting to a judge."""

from rag_eval_pipeline.domain.protocols import Judge
from rag_eval_pipeline.judges.local import LocalJudge
from rag_eval_pipeline.models.plugins import load_plugin
from rag_eval_pipeline.store.workspace import Workspace


def open_judge(workspace: Workspace) -> Judge:
    """The project's judge. It loads no model, and calls none, until it is given work."""
    settings = workspace.settings.judge
    if settings.kind == "python":
        judge: Judge = load_plugin(settings.target, workspace.root)()
        return judge
    return LocalJudge(settings, workspace.root)


def prefers_labels(workspace: Workspace) -> bool:
    """Whether context precision and recall come from evidence labels, where a case has them."""
    return workspace.settings.judge.kind == "local"
