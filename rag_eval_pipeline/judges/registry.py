"""The kinds of judge, and the judge behind each kind of custom metric."""

from typing import Annotated, cast

from pydantic import Field

from rag_eval_pipeline.judges.adapter import BaseJudge, JudgeAdapter
from rag_eval_pipeline.judges.compact import CompactJudgeSettings
from rag_eval_pipeline.judges.local import LocalJudgeSettings
from rag_eval_pipeline.judges.measures import EmbeddedMeasure, FunctionMeasure
from rag_eval_pipeline.judges.own import OwnJudgeSettings
from rag_eval_pipeline.judges.ragas import FurtherRagasJudge, RagasJudgeSettings
from rag_eval_pipeline.judges.remote import RemoteJudge
from rag_eval_pipeline.judges.rubric import RubricJudge
from rag_eval_pipeline.settings.metrics import Definition
from rag_eval_pipeline.store.workspace import Workspace

AnyJudge = Annotated[
    LocalJudgeSettings | RagasJudgeSettings | CompactJudgeSettings | OwnJudgeSettings,
    Field(discriminator="kind"),
]


def open_judge(workspace: Workspace) -> BaseJudge:
    return cast(JudgeAdapter, workspace.settings.judge).open(workspace)


def open_definition(workspace: Workspace, definition: Definition, judge: BaseJudge) -> BaseJudge:
    """The judge of one metric. Those that need a language model share that of `judge`."""
    if definition.kind == "python":
        return FunctionMeasure(definition, workspace.records)
    if definition.kind == "ragas" or definition.kind == "rubric":
        assert isinstance(judge, RemoteJudge), "the metric table refuses these without an endpoint"
        if definition.kind == "rubric":
            return RubricJudge(judge.model, definition)
        return FurtherRagasJudge(judge.model, definition)
    return EmbeddedMeasure(definition, workspace.root)
