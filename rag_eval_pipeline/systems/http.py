"""A user's running service: templates for the request, and paths into the response."""

import json
import re
from collections.abc import Callable
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, model_validator

from rag_eval_pipeline.settings.base import Section
from rag_eval_pipeline.systems.adapter import LiveConfig, Setup
from rag_eval_pipeline.systems.asking import Respondent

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


def _upper(value: object) -> str:
    return str(value).upper()


class HttpConfig(LiveConfig):
    """A running service that takes and gives JSON."""

    runs_here = False
    kind: Literal["http"]
    url: Url
    """It may hold `{question}`, and `${NAME}` for a variable of the environment."""
    method: Annotated[Literal["POST", "PUT", "GET"], BeforeValidator(_upper)] = "POST"
    """With GET, the keys of `body` go into the query string."""
    headers: Headers = {}
    """Write a secret as `${NAME}`, to take it from the environment."""
    body: JsonValue = None
    """The JSON to send, with `"{question}"` in it. By default `{question: "{question}"}`."""
    paths: ReplyPaths = ReplyPaths()
    """Where the response holds the answer and the contexts."""
    concurrency: int = Field(default=4, ge=1, le=256)
    """Requests in flight."""
    retries: int = Field(default=6, ge=0, le=20)
    """After HTTP 408, 429 or 5xx, or a broken connection. A time-out is retried once at most."""

    @property
    def request_body(self) -> JsonValue:
        if self.body is None and not QUESTION.search(self.url):
            return {"question": "{question}"}
        return self.body

    @model_validator(mode="after")
    def _sends_the_question(self) -> Self:
        if not QUESTION.search(json.dumps([self.url, self.request_body])):
            raise ValueError('`body` must hold "{question}", in quotes, where the question goes')
        if self.method == "GET" and not isinstance(self.body, dict | None):
            raise ValueError("with GET, `body` is the query string, so it must have keys")
        return self

    def open(self, setup: Setup) -> Respondent:
        from rag_eval_pipeline.systems.http_client import HttpRespondent

        return HttpRespondent(self)

    @property
    def secrets(self) -> list[str]:
        return VARIABLE.findall(json.dumps([self.url, self.headers, self.body]))

    @property
    def promises_answers(self) -> bool:
        return bool(self.paths.answer)

    def setting_for(self, part: str) -> str:
        return "its key in `body`" if part == "question" else f"`paths.{part}`"
