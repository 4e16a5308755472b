"""What a kind of judge has to say about itself. Nothing else knows one kind from another."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar

from rag_eval_pipeline.domain.protocols import Judgement, Sample
from rag_eval_pipeline.domain.runs import Identity
from rag_eval_pipeline.settings.models import JudgeSettings
from rag_eval_pipeline.store.workspace import Workspace


class BaseJudge(ABC):
    """A `Judge`, with what caches and dry runs need to know."""

    estimates: ClassVar[bool] = False
    """On a dry run it counts its calls and makes none."""
    reads_alternatives: ClassVar[bool] = False
    """It takes all of a case's references at once. Any other is asked about each in turn."""
    reads_refusals: ClassVar[bool] = False
    """It scores `REFUSAL`."""

    @abstractmethod
    def identity(self) -> Identity: ...

    @abstractmethod
    def score(self, samples: Sequence[Sample]) -> Iterable[Judgement | Mapping[str, Any]]: ...

    def use_cache(self, wanted: bool) -> None:  # noqa: B027
        """For one with a cache of its own, below that of the scores."""

    def runtime(self) -> Identity:
        """What about this machine alters its scores. It may be slow to find out."""
        return {}


def in_conversation(sample: Sample) -> str:
    """The question, after the turns that it follows."""
    earlier = "".join(f"{turn.role}: {turn.content}\n" for turn in sample.history)
    return f"{earlier}user: {sample.question}" if earlier else sample.question


class JudgeAdapter(JudgeSettings):
    @abstractmethod
    def open(self, workspace: Workspace) -> BaseJudge:
        """It loads no model, and calls none, until it is given work."""

    @property
    def secrets(self) -> list[str]:
        return []
