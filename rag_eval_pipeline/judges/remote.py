"""What the judges behind an endpoint share: one model throughout, and calls side by side."""

from abc import abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence

from rag_eval_pipeline.domain.base import Text
from rag_eval_pipeline.domain.protocols import Judgement, Sample
from rag_eval_pipeline.domain.runs import Identity
from rag_eval_pipeline.domain.scores import Score
from rag_eval_pipeline.judges.adapter import BaseJudge, JudgeAdapter
from rag_eval_pipeline.models.connection import ModelError
from rag_eval_pipeline.models.endpoint import Endpoint
from rag_eval_pipeline.models.parallel import in_parallel
from rag_eval_pipeline.models.structured import Shape
from rag_eval_pipeline.settings.endpoints import EndpointSettings
from rag_eval_pipeline.store.workspace import Workspace

_DECIDING = {"model", "base_url", "api_version", "temperature", "seed", "max_tokens"}


class EndpointJudgeSettings(EndpointSettings, JudgeAdapter):
    has_language_model = True
    embedding_model: Text = "text-embedding-3-small"
    """At the same endpoint. Only `answer_relevancy` and `answer_correctness` use it."""

    @property
    def secrets(self) -> list[str]:
        return list(filter(None, [self.secret_variable]))


def served_model(identity: Identity) -> str | None:
    """The model that the server said it served, where a judge's identity holds one."""
    served = identity.get("served")
    return str(served.get("model")) if isinstance(served, dict) else None


class JudgeChangedError(Exception):
    """Another model now replies under the judge's name. The judge's identity already says so."""


class JudgeModel:
    """The judge's endpoint, held to the model that it served last."""

    def __init__(self, settings: EndpointJudgeSettings, workspace: Workspace) -> None:
        self.settings = settings
        self._endpoint = Endpoint(settings, workspace, "judge")
        self._served = self._endpoint.served
        self.uses_cache = True

    def identity(self) -> Identity:
        """It makes no call, so `served` is missing until some reply has been seen."""
        identity = self.settings.model_dump(include=_DECIDING, exclude_none=True)
        if self._served:
            identity["served"] = self._served.model_dump(exclude_none=True)
        return identity

    def ask(
        self,
        prompt: str,
        shape: type[Shape],
        *,
        system: str = "",
        check: Callable[[Shape], None] = lambda reply: None,
        repeat: int = 0,
    ) -> Shape:
        reply, served = self._endpoint.ask(
            prompt, shape, system=system, check=check, repeat=repeat, cache=self.uses_cache
        )
        self._served = self._served or served
        if served != self._served:
            raise JudgeChangedError(f"{self._served.model} and {served.model}")
        return reply

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        return self._endpoint.embed(self.settings.embedding_model, texts)

    def accept_change(self) -> None:
        self._served = self._endpoint.served


class RemoteJudge(BaseJudge):
    """A `Judge` that cuts each sample into tasks. A task that fails costs only its own metrics."""

    estimates = True

    def __init__(self, model: JudgeModel) -> None:
        self.model = model

    def use_cache(self, wanted: bool) -> None:
        self.model.uses_cache = wanted

    @abstractmethod
    def _score(self, task: Sample) -> dict[str, Score]:
        """It may raise `ModelError`."""

    def _groups(self, metrics: tuple[str, ...]) -> list[tuple[str, ...]]:
        """The metrics of each task."""
        return [(metric,) for metric in metrics]

    def score(self, samples: Sequence[Sample]) -> Iterator[Judgement]:
        tasks = [
            sample.model_copy(update={"metrics": group})
            for sample in samples
            for group in self._groups(sample.metrics)
        ]
        left = Counter(task.id for task in tasks)
        scores: dict[str, dict[str, Score]] = defaultdict(dict)
        # The endpoint bounds the requests. Spare workers have the next one ready when one ends.
        workers = self.model.settings.concurrency * 3 // 2
        try:
            for task, found in in_parallel(self._attempt, tasks, workers):
                scores[task.id] |= found
                left[task.id] -= 1
                if not left[task.id]:
                    yield Judgement(id=task.id, scores=scores.pop(task.id))
        except JudgeChangedError:
            # Only now, so that whatever was yielded belongs to the identity of that moment.
            self.model.accept_change()
            raise

    def _attempt(self, task: Sample) -> dict[str, Score]:
        try:
            return self._score(task)
        except ModelError as error:
            return dict.fromkeys(task.metrics, Score.judge_error(str(error)))
