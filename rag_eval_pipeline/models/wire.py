"""As much of an endpoint's replies as we read. Compatible servers leave much out."""

from pydantic import Field

from rag_eval_pipeline.domain.base import Record


class Tokens(Record):
    prompt_tokens: int | None = Field(default=None, ge=0)
    completion_tokens: int | None = Field(default=None, ge=0)


class Billed(Record):
    model: str | None = None
    usage: Tokens | None = None


class Message(Record):
    content: str | None = None
    refusal: str | None = None


class Choice(Record):
    message: Message = Message()
    finish_reason: str | None = None


class Chat(Billed):
    choices: list[Choice]


class Vector(Record):
    embedding: list[float] = Field(min_length=1)


class Vectors(Billed):
    data: list[Vector]
