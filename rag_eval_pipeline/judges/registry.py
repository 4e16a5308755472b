"""From the `judge` setting, or a metric's definition, to a judge."""

from rag_eval_pipeline.domain.protocols import Judge
from rag_eval_pipeline.judges.compact import CompactJudge
from rag_eval_pipeline.judges.local import LocalJudge
from rag_eval_pipeline.judges.measures import EmbeddedMeasure, FunctionMeasure
from rag_eval_pipeline.judges.own import OwnJudge
from rag_eval_pipeline.judges.ragas import FurtherRagasJudge, RagasJudge
from rag_eval_pipeline.judges.remote import JudgeModel, RemoteJudge
from rag_eval_pipeline.judges.rubric import RubricJudge
from rag_eval_pipeline.settings.metrics import Definition
from rag_eval_pipeline.settings.models import JudgeSettings
from rag_eval_pipeline.store.workspace import Workspace


def open_judge(workspace: Workspace, settings: JudgeSettings | None = None) -> Judge:
    """The project's judge, or another. It loads no model, and calls none, until given work."""
    settings = settings or workspace.settings.judge
    if settings.kind == "python":
        return OwnJudge(settings.target, workspace.records)
    if settings.kind == "local":
        return LocalJudge(settings, workspace.root)
    kind = RagasJudge if settings.kind == "ragas" else CompactJudge
    return kind(JudgeModel(settings, workspace))


def open_definition(workspace: Workspace, definition: Definition, judge: Judge) -> Judge:
    """The judge of one metric. Those that need a language model share that of `judge`."""
    if definition.kind == "python":
        return FunctionMeasure(definition, workspace.records)
    if definition.kind == "ragas" or definition.kind == "rubric":
        assert isinstance(judge, RemoteJudge), "the metric table refuses these without an endpoint"
        if definition.kind == "rubric":
            return RubricJudge(judge.model, definition)
        return FurtherRagasJudge(judge.model, definition)
    return EmbeddedMeasure(definition, workspace.root)


def prefers_labels(workspace: Workspace) -> bool:
    """Whether context precision and recall come from evidence labels, where a case has them."""
    return workspace.settings.judge.kind == "local"
