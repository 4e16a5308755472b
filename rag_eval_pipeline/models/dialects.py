"""What a server accepts, learned from its errors and never guessed from a model's name."""

import re
from typing import Any, Literal

from pydantic import BaseModel

from rag_eval_pipeline.domain.base import Record
from rag_eval_pipeline.models.structured import schema_of
from rag_eval_pipeline.settings.endpoints import EndpointSettings


class Dialect(Record):
    """The parameters that are really sent. None stands for one that the server refused."""

    temperature: float | None = None
    seed: int | None = None
    max_tokens: int | None = None
    max_completion_tokens: int | None = None
    response_format: Literal["json_schema", "json_object"] | None = None

    @classmethod
    def of(cls, settings: EndpointSettings) -> "Dialect":
        # The older name first: servers that lack the newer one ignore it without a word.
        return cls(
            temperature=settings.temperature,
            seed=settings.seed,
            max_tokens=settings.max_tokens,
            response_format="json_schema",
        )

    def parameters(self, room: int | None, shape: type[BaseModel] | None) -> dict[str, Any]:
        """For a request. A `room` of None leaves the reply's length to the server."""
        sent = self.model_dump(exclude_none=True, exclude={"response_format"})
        sent |= {name: room for name in sent if name.startswith("max_")}
        if shape and self.response_format:
            sent["response_format"] = {"type": self.response_format}
            if self.response_format == "json_schema":
                schema = {"name": shape.__name__, "strict": True, "schema": schema_of(shape)}
                sent["response_format"]["json_schema"] = schema
        return {name: value for name, value in sent.items() if value is not None}

    def adapted_to(self, complaint: str) -> "Dialect | None":
        """This dialect without the first thing that a 400 names; None if it names nothing."""
        simpler = "json_object" if self.response_format == "json_schema" else None
        remedies: list[tuple[object, str, dict[str, object]]] = [
            (self.temperature, r"\btemperature\b", {"temperature": None}),
            (self.seed, r"\bseed\b", {"seed": None}),
            (
                self.max_tokens,
                r"\bmax_tokens\b",
                {"max_tokens": None, "max_completion_tokens": self.max_tokens},
            ),
            (self.max_completion_tokens, r"max_completion_tokens", {"max_completion_tokens": None}),
            (
                self.response_format,
                r"response.format|json.(schema|object|mode)|structured output",
                {"response_format": simpler},
            ),
        ]
        named = [
            (found.start(), change)
            for value, pattern, change in remedies
            if value is not None and (found := re.search(pattern, complaint, re.IGNORECASE))
        ]
        return self.model_copy(update=min(named, key=lambda n: n[0])[1]) if named else None


class Served(Record):
    """What stood behind a model's name when it last replied."""

    model: str
    parameters: Dialect
