"""The three parts that a user can replace. The built-in ones implement the same protocols."""

from collections.abc import Awaitable, Iterable, Mapping, Sequence
from typing import Any, Protocol

from pydantic import JsonValue

from rag_eval_pipeline.domain.base import Record
from rag_eval_pipeline.domain.conversations import History
from rag_eval_pipeline.domain.replies import Reply
from rag_eval_pipeline.domain.scores import Score


class System(Protocol):
    """A RAG system: a plain or async function from a question to a reply, or a dict like one."""

    def __call__(
        self, question: str, /
    ) -> Reply | Mapping[str, Any] | Awaitable[Reply | Mapping[str, Any]]: ...


class Sample(Record):
    """One reply to be judged on `metrics`."""

    id: str
    metrics: tuple[str, ...]
    question: str
    history: History = ()
    """What was said before the question."""
    contexts: tuple[str, ...] = ()
    answer: str | None = None
    reference: str | None = None
    alternatives: tuple[str, ...] = ()
    """Other acceptable references. A judge of your own gets each in turn, as `reference`."""

    @property
    def references(self) -> tuple[str, ...]:
        return (self.reference, *self.alternatives) if self.reference else ()


class Judgement(Record):
    """Scores for the sample with this `id`, by metric."""

    id: str
    scores: dict[str, Score]


class Judge(Protocol):
    def identity(self) -> dict[str, JsonValue]:
        """Everything that affects the scores. When it changes, baselines are scored again."""

    def score(self, samples: Sequence[Sample]) -> Iterable[Judgement | Mapping[str, Any]]:
        """Yield judgements as they are ready, in any order. What is left out is a judge error."""


def chat(system: str, examples: Sequence[tuple[str, str]], text: str) -> list[dict[str, str]]:
    turns = [("system", system)] if system else []
    for asked, reply in examples:
        turns += [("user", asked), ("assistant", reply)]
    return [{"role": role, "content": said} for role, said in [*turns, ("user", text)]]


class Prompt(Record):
    """What to do, with which text, and the words with which the reply should begin."""

    instruction: str
    text: str
    examples: tuple[tuple[str, str], ...] = ()
    """Other texts, each with a good reply."""
    opening: str = ""

    @property
    def messages(self) -> list[dict[str, str]]:
        """All but the opening, as a chat."""
        return chat(self.instruction, self.examples, self.text)


class Generator(Protocol):
    @property
    def name(self) -> str:
        """The model's name, which each case that it writes will carry."""

    def complete(self, prompts: Sequence[Prompt]) -> Sequence[str]:
        """One reply for each prompt, in order, each including its opening."""
