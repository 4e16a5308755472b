"""The parts of an `http` config: templates for the request, and paths into the response."""

import re
from collections.abc import Callable
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, JsonValue

from rag_eval_pipeline.settings.base import Section

QUESTION = re.compile(r"\{\{\s*question\s*\}\}|\$?\{question\}")
VARIABLE = re.compile(r"\$\{(?!question\})([A-Za-z_]\w*)\}")

_SECRET_NAME = re.compile(r"auth|key|token|secret|password|cookie", re.IGNORECASE)
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


def map_strings(template: JsonValue, change: Callable[[str], str]) -> JsonValue:
    """A JSON value with each of its strings changed. Keys stay as they are."""
    if isinstance(template, dict):
        return {key: map_strings(value, change) for key, value in template.items()}
    if isinstance(template, list):
        return [map_strings(value, change) for value in template]
    return change(template) if isinstance(template, str) else template


def _url(url: str) -> str:
    if not (url.lower().startswith(("http://", "https://")) or VARIABLE.match(url)):
        raise ValueError("write the whole address, such as http://localhost:8000/ask")
    if (password := urlsplit(url).password) and not VARIABLE.search(password):
        raise ValueError("settings are stored with every run, so write the password as ${NAME}")
    return url


def _headers(headers: dict[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if not _HEADER_NAME.fullmatch(name):
            raise ValueError(f"{name!r} cannot be the name of a header")
        if _SECRET_NAME.search(name) and not VARIABLE.search(value):
            raise ValueError(
                f"settings are stored with every run, so take {name} from the environment, "
                'as in "Bearer ${API_TOKEN}"'
            )
    return headers


def _path(expression: str) -> str:
    import jmespath

    try:
        jmespath.compile(expression)
    except jmespath.exceptions.JMESPathError:
        raise ValueError(
            f"{expression!r} is not JMESPath. Write a path such as result.text or hits[].content"
        ) from None
    return expression


Url = Annotated[str, AfterValidator(_url)]
Headers = Annotated[
    dict[str, Annotated[str, Field(coerce_numbers_to_str=True)]], AfterValidator(_headers)
]
JsonPath = Annotated[str, AfterValidator(_path)]


class ReplyPaths(Section):
    """Where the response holds each part of a reply, in JMESPath. Default: under that name."""

    answer: JsonPath | None = None
    """Such as `choices[0].message.content`."""
    contexts: JsonPath | None = None
    """A list, best first: `hits[].content`, or `hits[].{text: content, doc_id: path}`."""
    abstained: JsonPath | None = None
    """True where the system refused, such as `status == 'no_answer'`."""
    corpus_version: JsonPath | None = None
    """The git ref or snapshot id of what the system has indexed."""
    usage: JsonPath | None = None
    """An object with `input_tokens` and `output_tokens`."""
    cost_usd: JsonPath | None = None
    """What the question cost."""
