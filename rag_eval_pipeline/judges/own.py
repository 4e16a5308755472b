"""A judge that the user wrote."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from rag_eval_pipeline.domain.base import digest
from rag_eval_pipeline.domain.protocols import Judge, Judgement, Sample
from rag_eval_pipeline.domain.runs import Identity
from rag_eval_pipeline.judges.adapter import BaseJudge, JudgeAdapter
from rag_eval_pipeline.settings.base import Target
from rag_eval_pipeline.settings.plugins import load_plugin, source_of
from rag_eval_pipeline.store.workspace import Workspace


class OwnJudgeSettings(JudgeAdapter):
    """A class of your own that implements `Judge`."""

    knows_core_metrics = False
    kind: Literal["python"]
    target: Target
    """`module:name` of a class or function that makes it, imported from the project's folder."""

    def open(self, workspace: Workspace) -> "OwnJudge":
        return OwnJudge(self.target, workspace.records)


class OwnJudge(BaseJudge):
    """An edit to its module makes it another judge, whatever its own `identity` says."""

    def __init__(self, target: str, project: Path) -> None:
        self._judge: Judge = load_plugin(target, project)()
        self._source = source_of(target.partition(":")[0])

    def identity(self) -> Identity:
        return {**self._judge.identity(), "module_source": self._source and digest(self._source)}

    def score(self, samples: Sequence[Sample]) -> Iterable[Judgement | Mapping[str, Any]]:
        return self._judge.score(samples)
