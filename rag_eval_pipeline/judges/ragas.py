"""Metrics of the RAGAS library, asked through our client."""

import asyncio
import inspect
import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from typing import Any, Literal

from pydantic import JsonValue

from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.protocols import Judgement, Sample
from rag_eval_pipeline.domain.scores import Score
from rag_eval_pipeline.judges.adapter import in_conversation
from rag_eval_pipeline.judges.ragas_bridge import Bridge
from rag_eval_pipeline.judges.remote import EndpointJudgeSettings, JudgeModel, RemoteJudge
from rag_eval_pipeline.settings.metrics import RagasMetric
from rag_eval_pipeline.store.workspace import Workspace

_VERSION = 1  # raised with any change that alters scores
_ARGUMENTS = {
    "user_input": "question",
    "response": "answer",
    "reference": "reference",
    "retrieved_contexts": "contexts",
}


@dataclass(frozen=True)
class _Recipe:
    """A class of `ragas.metrics.collections`, and the sample's field for each of its arguments."""

    name: str
    options: dict[str, Any] = field(default_factory=dict)
    arguments: dict[str, str] = field(default_factory=_ARGUMENTS.copy)


_CORE = {
    "context_precision": _Recipe("ContextPrecision"),
    "context_utilisation": _Recipe("ContextUtilization"),
    "faithfulness": _Recipe("Faithfulness"),
    # With the texts swapped, precision is the share of the reference's claims that the answer
    # states. The library's `recall` mode also counts the answer's claims, so padding raises it.
    "correctness": _Recipe(
        "FactualCorrectness",
        {"mode": "precision"},
        {"response": "reference", "reference": "answer"},
    ),
    "context_recall": _Recipe("ContextRecall"),
}


class RagasJudgeSettings(EndpointJudgeSettings):
    """The RAGAS library's metrics, from a model behind an OpenAI-compatible endpoint."""

    kind: Literal["ragas"]

    def open(self, workspace: Workspace) -> RemoteJudge:
        return RagasJudge(JudgeModel(self, workspace))


class RagasJudge(RemoteJudge):
    """The core metrics."""

    def identity(self) -> dict[str, JsonValue]:
        library = _library_version()
        return {"kind": "ragas", **self.model.identity(), "library": library, "version": _VERSION}

    def score(self, samples: Sequence[Sample]) -> Iterator[Judgement]:
        _library()  # before the threads start, so that none waits on another's import
        return super().score(samples)

    def _groups(self, metrics: tuple[str, ...]) -> list[tuple[str, ...]]:
        # The metrics of most calls go first, so that a run does not end waiting for one of them.
        return [(metric,) for metric in _CORE if metric in metrics]

    def _score(self, task: Sample) -> dict[str, Score]:
        bridge = Bridge(self.model)
        score = _run(_CORE[task.metrics[0]], task, bridge)
        return {task.metrics[0]: score.model_copy(update={"claims": tuple(bridge.claims)})}


class FurtherRagasJudge(RagasJudge):
    """One further metric, by its name in the library."""

    def __init__(self, model: JudgeModel, definition: RagasMetric) -> None:
        super().__init__(model)
        self._definition = definition

    def identity(self) -> dict[str, JsonValue]:
        embeddings = {"embedding_model": self.model.settings.embedding_model}
        return super().identity() | self._definition.model_dump() | embeddings

    def _groups(self, metrics: tuple[str, ...]) -> list[tuple[str, ...]]:
        return [metrics]

    def _score(self, task: Sample) -> dict[str, Score]:
        name = self._definition.metric.title().replace("_", "")
        score = _run(_Recipe(name, self._definition.options), task, Bridge(self.model))
        return dict.fromkeys(task.metrics, score)


def _run(recipe: _Recipe, task: Sample, bridge: Bridge) -> Score:
    metric = _make(recipe, bridge)
    fields = dict(task) | {"contexts": list(task.contexts), "question": in_conversation(task)}
    wanted = inspect.signature(metric.ascore).parameters
    given = {name: fields[source] for name, source in recipe.arguments.items() if name in wanted}
    try:
        value = asyncio.run(metric.ascore(**given)).value
    except ValueError as error:
        return Score.judge_error(f"RAGAS could not score it: {error}")
    if bridge.failure:  # some metrics swallow a failure, and average around it
        raise bridge.failure
    if not math.isfinite(value):
        return Score.judge_error("RAGAS gave no number")
    # Rounding undoes the library's guards against dividing by zero, and a cosine's float error.
    # Only a cosine can be negative, since every verdict was checked; that is as unlike as 0.
    return Score(value=max(0.0, 1.0 if abs(value - 1) < 1e-6 else value))


def _make(recipe: _Recipe, bridge: Bridge) -> Any:
    kind = getattr(_library(), recipe.name)
    known = inspect.signature(kind).parameters.keys()
    allowed = known - {"llm", "embeddings", "name", "kwargs"}
    if unknown := recipe.options.keys() - allowed:
        raise UserError(
            f"RAGAS's {recipe.name} has no option '{min(unknown)}'. "
            f"It has: {', '.join(sorted(allowed)) or 'none'}."
        )
    models = {name: bridge for name in ("llm", "embeddings") if name in known}
    try:
        return kind(**models, **recipe.options)
    except (TypeError, ValueError) as error:
        raise UserError(f"RAGAS's {recipe.name} refused its options: {error}") from None


@cache
def _library_version() -> str:
    return version("ragas")


@cache
def _library() -> Any:
    os.environ["RAGAS_DO_NOT_TRACK"] = "true"
    from ragas.embeddings.base import BaseRagasEmbedding
    from ragas.llms.base import InstructorBaseRagasLLM
    from ragas.metrics import collections

    InstructorBaseRagasLLM.register(Bridge)
    BaseRagasEmbedding.register(Bridge)
    return collections
