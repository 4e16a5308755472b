"""A user's running service: templates for the request, and paths into the response."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, model_validator

from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.settings.base import Section
from rag_eval_pipeline.systems.adapter import LiveConfig, Setup
from rag_eval_pipeline.systems.asking import Respondent, unsent
from rag_eval_pipeline.systems.placeholders import (
    PLACEHOLDER,
    VARIABLE,
    lookalikes,
    names_in,
    strings_in,
    unquoted,
)

_SECRET_NAME = re.compile(r"auth|key|token|secret|password|cookie", re.IGNORECASE)
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_NAMES = ("question", "messages", "history", "id", "conversation")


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
        if _SECRET_NAME.search(name) and not PLACEHOLDER.search(value):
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
    steps: JsonPath | None = None
    """An agent's searches, each with its contexts: `searches[].{contexts: hits}`."""
    abstained: JsonPath | None = None
    """True where the system refused, such as `status == 'no_answer'`."""
    corpus_version: JsonPath | None = None
    """The git ref or snapshot id of what the system has indexed."""
    usage: JsonPath | None = None
    """An object with `input_tokens` and `output_tokens`."""
    cost_usd: JsonPath | None = None
    """What the question cost."""
    conversation: JsonPath | None = None
    """The id that the service gives a conversation, to send back as `{conversation}`."""


def _upper(value: object) -> str:
    return str(value).upper()


class ServiceConfig(LiveConfig):
    """What the kinds that are reached over HTTP share."""

    runs_here = False
    headers: Headers = {}
    """Write a secret as `${NAME}`, to take it from the environment."""
    vars: dict[str, JsonValue] | None = None
    """What `{vars.NAME}` is for a case that has no such var."""
    paths: ReplyPaths = ReplyPaths()
    """Where the response, or each event of a stream, holds the answer and the contexts."""
    concurrency: int = Field(default=4, ge=1, le=256)
    """Requests in flight."""
    retries: int = Field(default=6, ge=0, le=20)
    """After HTTP 408, 429 or 5xx, or a broken connection. A time-out is retried once at most."""

    def setting_for(self, part: str) -> str:
        return "its key in `body`" if part == "question" else f"`paths.{part}`"


class HttpConfig(ServiceConfig):
    """A running service that takes JSON, and gives JSON or a stream of events."""

    kind: Literal["http"]
    url: Url
    """It may hold placeholders, and `${NAME}` for a variable of the environment."""
    method: Annotated[Literal["POST", "PUT", "GET"], BeforeValidator(_upper)] = "POST"
    """With GET, the keys of `body` go into the query string."""
    body: JsonValue = None
    """The JSON to send, with `"{question}"` or `"{messages}"` in it, and perhaps `"{history}"`,
    `"{id}"`, `"{conversation}"` or `"{vars.NAME}"`. By default `{question: "{question}"}`."""
    replay: bool | None = None
    """First send the user's earlier turns, for a service that remembers a conversation itself."""

    @property
    def request_body(self) -> JsonValue:
        if self.body is None and not {"question", "messages"} & names_in(self.url):
            return {"question": "{question}"}
        return self.body

    @property
    def sent_vars(self) -> set[str]:
        names = names_in(self._templates)
        return {name.removeprefix("vars.") for name in names if name.startswith("vars.")}

    @property
    def _templates(self) -> JsonValue:
        return [self.url, *self.headers.values(), self.request_body]

    @model_validator(mode="after")
    def _sends_the_question(self) -> Self:
        names = names_in(self._templates)
        if not {"question", "messages"} & names:
            raise ValueError(
                '`body` must hold "{question}" or "{messages}", in quotes, where the question goes'
            )
        if self.method == "GET" and not isinstance(self.body, dict | None):
            raise ValueError("with GET, `body` is the query string, so it must have keys")
        if self.replay and "id" in names and "conversation" not in names:
            raise ValueError(
                "{id} is the same in every run, so the service would remember the last one. "
                "With `replay`, name the conversation by {conversation}"
            )
        if self.paths.conversation and not (self.replay and "conversation" in names):
            raise ValueError("`paths.conversation` needs `replay`, and {conversation} in `body`")
        return self

    def open(self, setup: Setup) -> Respondent:
        from rag_eval_pipeline.systems.http_client import HttpRespondent

        return HttpRespondent(self)

    def mistakes(self, cases: Sequence[Case]) -> list[str]:
        found = [
            f"Put {{{name}}} in quotes: YAML reads it as a mapping." for name in unquoted(self.body)
        ]
        return found + [text for text, certain in self._unknown(cases).items() if certain]

    def doubts(self, cases: Sequence[Case]) -> list[str]:
        names = names_in(self._templates)
        remembers = self.replay or {"messages", "history"} & names
        fixes = {
            "history": None if remembers else 'Put "{messages}" in `body`, or set `replay: true`.',
            "vars": None if self.sent_vars else 'Put "{vars.NAME}" in `url`, `headers` or `body`.',
        }
        unsure = [text for text, certain in self._unknown(cases).items() if not certain]
        return unsure + unsent(cases, fixes)

    def _unknown(self, cases: Sequence[Case]) -> dict[str, bool]:
        """Braces inside a longer text may be the service's own, as in a prompt or in GraphQL."""
        own = {f"vars.{n}" for given in (self.vars, *(c.vars for c in cases)) for n in given or ()}
        found = {}
        for name, whole in lookalikes(self._templates):
            near = get_close_matches(name, [*_NAMES, *own], 1, 0.8)
            near = [f"vars.{name}"] if f"vars.{name}" in own else near
            fix = f"Did you mean {{{near[0]}}}?" if near else f"A case's var is {{vars.{name}}}."
            text = f"{{{name}}} is no placeholder, and is sent as it stands. {fix}"
            found[text] = whole or bool(near) or f"{{{name}}}" in self.url
        return found

    @property
    def secrets(self) -> list[str]:
        return [name for text in strings_in(self._templates) for name in VARIABLE.findall(text)]

    @property
    def promises_answers(self) -> bool:
        return bool(self.paths.answer)
