"""What a system under evaluation gives back."""

from collections.abc import Callable
from typing import Literal, Self

from pydantic import AliasChoices, Field, model_validator

from rag_eval_pipeline.domain.base import Record

MAX_CONTEXTS = 10_000

Freshness = Literal["current", "stale", "unknown"]
"""A context's text is in today's corpus, has left it, or was never seen in it."""


class Context(Record):
    """One retrieved passage. A bare string is read as its text."""

    text: str | None = None
    doc_id: str | None = None
    id: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: object) -> object:
        return {"text": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if self.text is None and not (self.doc_id or self.id):
            raise ValueError("a context needs `text`, `doc_id` or `id`")
        return self


class Usage(Record):
    input_tokens: int = Field(
        default=0, ge=0, validation_alias=AliasChoices("input_tokens", "prompt_tokens")
    )
    output_tokens: int = Field(
        default=0, ge=0, validation_alias=AliasChoices("output_tokens", "completion_tokens")
    )


class ToolCall(Record):
    """One search or other step of an agent, with what it found. A bare list is its contexts."""

    name: str | None = None
    contexts: tuple[Context, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _from_list(cls, value: object) -> object:
        return {"contexts": value} if isinstance(value, list | tuple) else value


class Reply(Record):
    """A system's response to one question. Contexts are in rank order.

    With `contexts` empty it retrieved nothing. Without them or `steps`, it does not say.
    """

    contexts: tuple[Context, ...] | None = Field(default=None, max_length=MAX_CONTEXTS)
    steps: tuple[ToolCall, ...] | None = Field(default=None, max_length=MAX_CONTEXTS)
    answer: str | None = None
    abstained: bool | None = None
    corpus_version: str | None = None
    usage: Usage | None = None
    cost_usd: float | None = Field(default=None, ge=0)

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.answers or self.names_sources):
            raise ValueError("a reply needs `answer`, `contexts` or `steps`")
        if sum(len(step.contexts) for step in self.steps or ()) > MAX_CONTEXTS:
            raise ValueError(f"its steps hold more than the limit of {MAX_CONTEXTS:,} contexts")
        return self

    @property
    def answers(self) -> bool:
        """It holds an answer or a refusal, as a retriever's reply does not."""
        return self.answer is not None or bool(self.abstained)

    @property
    def names_sources(self) -> bool:
        return self.contexts is not None or self.steps is not None

    @property
    def retrieved(self) -> tuple[Context, ...]:
        """Its own contexts, and then each that only its steps hold."""
        own = self.contexts or ()
        if not self.steps:
            return own
        listed = set(own)
        found = (c for step in self.steps for c in step.contexts if c not in listed)
        return (*own, *dict.fromkeys(found))

    @property
    def ranks(self) -> tuple[int, ...]:
        """For each of `retrieved`, its best rank in any step."""
        if not self.steps:
            return tuple(range(1, len(self.retrieved) + 1))
        best: dict[Context, int] = {}
        for contexts in (self.contexts or (), *(step.contexts for step in self.steps)):
            for rank, context in enumerate(contexts, 1):
                best[context] = min(rank, best.get(context, rank))
        return tuple(best[context] for context in self.retrieved)

    @property
    def passages(self) -> tuple[str, ...]:
        """The text of each of `retrieved`; empty where there is none."""
        return tuple(context.text or "" for context in self.retrieved)

    def with_each_context(self, change: Callable[[Context], Context]) -> Self:
        steps = self.steps and tuple(
            ToolCall(name=step.name, contexts=tuple(map(change, step.contexts)))
            for step in self.steps
        )
        contexts = self.contexts and tuple(map(change, self.contexts))
        return self.model_copy(update={"contexts": contexts, "steps": steps})


class Attempt(Record):
    """One case put to a system: its reply, or why there is none."""

    case_id: str
    reply: Reply | None = None
    error: str | None = None
    latency_ms: float | None = Field(default=None, ge=0)
    first_token_ms: float | None = Field(default=None, ge=0)
    """Until the first piece of an answer that streams."""
    cached: bool = False
    retries: int = 0
    """Requests that failed and were sent again."""
    model: str | None = None
    """The model that the builtin answerer's endpoint says it served."""

    @property
    def contexts(self) -> tuple[Context, ...]:
        return self.reply.retrieved if self.reply else ()
