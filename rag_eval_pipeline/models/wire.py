"""As much of an endpoint's replies as we read. Compatible servers leave much out."""

from pydantic import Field, JsonValue, field_validator

from rag_eval_pipeline.domain.base import Record


class Tokens(Record):
    prompt_tokens: int | None = Field(default=None, ge=0)
    completion_tokens: int | None = Field(default=None, ge=0)
    total_tokens: int | None = Field(default=None, ge=0)

    @property
    def written(self) -> int:
        """Gemini and xAI bill for thinking, and count it only in the total."""
        beyond = (self.total_tokens or 0) - self.prompt_tokens if self.prompt_tokens else 0
        return max(self.completion_tokens or 0, beyond)


class Billed(Record):
    model: str | None = None
    usage: Tokens | None = None


class Message(Record):
    content: str | None = None
    refusal: str | None = None

    @field_validator("content", mode="before")
    @classmethod
    def _from_parts(cls, content: object) -> object:
        """Mistral's is a list, in which the thinking is a part of another type."""
        if not isinstance(content, list):
            return content
        texts = (part for part in content if isinstance(part, dict) and part.get("type") == "text")
        return "".join(str(part.get("text") or "") for part in texts)


class Choice(Record):
    message: Message = Message()
    finish_reason: str | None = "stop"
    """Some servers never give one. Null is from one that does, for a reply that has not ended."""
    error: JsonValue = None


class Chat(Billed):
    choices: list[Choice]


class Vector(Record):
    embedding: list[float] = Field(min_length=1)


class Vectors(Billed):
    data: list[Vector]
