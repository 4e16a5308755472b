"""What a system under evaluation gives back."""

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


class Reply(Record):
    """A system's response to one question. Contexts are in rank order."""

    contexts: tuple[Context, ...] = Field(max_length=MAX_CONTEXTS)
    answer: str | None = None
    abstained: bool | None = None
    corpus_version: str | None = None
    usage: Usage | None = None
    cost_usd: float | None = Field(default=None, ge=0)

    @property
    def answers(self) -> bool:
        """It holds an answer or a refusal, as a retriever's reply does not."""
        return self.answer is not None or bool(self.abstained)

    @property
    def passages(self) -> tuple[str, ...]:
        """The text of each context, in rank order; empty where there is none."""
        return tuple(context.text or "" for context in self.contexts)


class Attempt(Record):
    """One case put to a system: its reply, or why there is none."""

    case_id: str
    reply: Reply | None = None
    error: str | None = None
    latency_ms: float | None = Field(default=None, ge=0)
    cached: bool = False
    retries: int = 0
    """Requests that failed and were sent again."""
    model: str | None = None
    """The model that the builtin answerer's endpoint says it served."""

    @property
    def contexts(self) -> tuple[Context, ...]:
        return self.reply.contexts if self.reply else ()
