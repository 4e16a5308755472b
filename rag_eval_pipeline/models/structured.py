"""Reading what a model wrote: its answer apart from its reasoning, and the JSON in it."""

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from rag_eval_pipeline.domain.base import explain

Shape = TypeVar("Shape", bound=BaseModel)

_TAGS = "think|thinking|reasoning"
# Some chat templates write the opening tag themselves, so a reply may hold only the closing one.
_REASONING = re.compile(rf"\A.*?</(?:{_TAGS})>|\A\s*<(?:{_TAGS})>.*", re.DOTALL | re.IGNORECASE)


class InvalidReplyError(ValueError):
    """A reply that cannot be used. The model is told the message when it is asked again."""


def without_reasoning(text: str) -> str:
    return _REASONING.sub("", text, count=1).strip()


def read_json(text: str, shape: type[Shape]) -> Shape:
    """The reply's last word on `shape`: an earlier draft never stands in for a faulty final one."""
    try:
        objects = [json.loads(text)]
    except (ValueError, RecursionError):
        objects = list(_objects(without_reasoning(text)))
    fields = shape.model_fields.keys()
    if not (found := [item for item in objects if isinstance(item, dict) and fields & item.keys()]):
        raise InvalidReplyError(f"it holds no JSON object with {', '.join(fields)}")
    try:
        return shape.model_validate(found[-1])
    except ValidationError as error:
        raise InvalidReplyError(explain(error)) from None


@cache
def schema_of(shape: type[BaseModel]) -> dict[str, Any]:
    """A JSON schema for OpenAI's strict mode, of a shape whose fields are all required."""
    schema = shape.model_json_schema()
    for definition in (schema, *schema.get("$defs", {}).values()):
        definition["additionalProperties"] = False
        for titled in (definition, *definition["properties"].values()):
            titled.pop("title", None)  # a schema is paid for like any other part of a prompt
    return schema


def _objects(text: str) -> Iterator[object]:
    decoder, end = json.JSONDecoder(), 0
    for start in re.finditer(r'\{\s*"', text):
        if start.start() >= end:
            try:
                value, end = decoder.raw_decode(text, start.start())
            except (ValueError, RecursionError):
                continue
            yield value
