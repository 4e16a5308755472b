"""Metrics that an embedded model or a user's function computes, one sample at a time."""

import inspect
import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import SupportsFloat

from pydantic import JsonValue

from rag_eval_pipeline.domain.base import digest
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.protocols import Judgement, Sample
from rag_eval_pipeline.domain.scores import Score
from rag_eval_pipeline.judges.adapter import BaseJudge
from rag_eval_pipeline.models.embedded import model_identity, model_source
from rag_eval_pipeline.models.text_scores import bert_score, label_probability, similarity
from rag_eval_pipeline.settings.metrics import (
    BertScoreMetric,
    FunctionMetric,
    SimilarityMetric,
    ToxicityMetric,
)
from rag_eval_pipeline.settings.plugins import SourceFunction

_VERSION = 1  # raised with any change that alters scores


class _Measure(BaseJudge):
    def score(self, samples: Sequence[Sample]) -> Iterator[Judgement]:
        for sample in samples:
            yield Judgement(id=sample.id, scores=dict.fromkeys(sample.metrics, self._of(sample)))

    @abstractmethod
    def _of(self, sample: Sample) -> Score: ...


class EmbeddedMeasure(_Measure):
    def __init__(
        self, definition: SimilarityMetric | BertScoreMetric | ToxicityMetric, project: Path
    ) -> None:
        self._definition = definition
        self._source = model_source(definition.model, project)

    def identity(self) -> dict[str, JsonValue]:
        return {**self._definition.model_dump(), "model": self._model, "version": _VERSION}

    @cached_property
    def _model(self) -> str:
        return model_identity(self._source)

    def _of(self, sample: Sample) -> Score:
        answer = sample.answer or ""
        match self._definition:
            case SimilarityMetric(to=other):
                return Score(value=similarity(self._source, answer, getattr(sample, other)))
            case BertScoreMetric(layer=layer):
                return Score(value=bert_score(self._source, layer, answer, sample.reference or ""))
            case ToxicityMetric(label=label, threshold=threshold):
                chance = label_probability(self._source, label, answer)
                reason = f"{label} with probability {chance:.2f}"
                return Score(value=float(chance >= threshold), reason=reason)


class FunctionMeasure(_Measure):
    def __init__(self, definition: FunctionMetric, project: Path) -> None:
        self._definition = definition
        self._function = SourceFunction(definition.target, project)
        self._watched = [_content(project / name) for name in definition.watch]

    def identity(self) -> dict[str, JsonValue]:
        source = digest(self._function.source, self._watched)
        return {**self._definition.model_dump(mode="json"), "source": source}

    def _of(self, sample: Sample) -> Score:
        target, function = self._definition.target, self._function.loaded
        arguments = sample.model_dump(mode="json", include=set[str](self._definition.reads))
        try:
            inspect.signature(function).bind(**arguments)
        except TypeError as error:
            raise UserError(
                f"{target} cannot be called with {', '.join(arguments)}: {error}. List its "
                "parameters in `reads`, from question, answer, contexts and reference."
            ) from None
        try:
            value = function(**arguments)
            if isinstance(value, SupportsFloat) and math.isfinite(value):
                return Score(value=float(value))
        except Exception as error:
            return Score.judge_error(f"{target} raised {type(error).__name__}: {error}"[:300])
        return Score.judge_error(f"{target} gave {repr(value)[:60]}, which is not a number")


def _content(path: Path) -> str:
    """A digest that is the same in every checkout, whatever git does to line ends."""
    if not path.is_file():
        raise UserError(f"A custom metric watches {path}, which is not a file.")
    return digest(path.read_bytes().replace(b"\r\n", b"\n").hex())
