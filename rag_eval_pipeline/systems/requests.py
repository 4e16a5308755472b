"""From an `http` config's templates, a case and the environment to one request."""

import json
import os
import re
import string
from collections.abc import Callable, Mapping, Sequence
from urllib.parse import quote

import httpx2
from pydantic import JsonValue

from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.figures import some
from rag_eval_pipeline.systems.http import HttpConfig
from rag_eval_pipeline.systems.placeholders import PLACEHOLDER, VARIABLE, map_strings

Values = Mapping[str, JsonValue]
_SHORTEST_SECRET = 6


class RequestTemplate:
    """Placeholders are filled in one pass, so a question that looks like one stays text."""

    def __init__(self, config: HttpConfig) -> None:
        self._config = config
        self._secrets = {name: os.environ.get(name, "").strip() for name in config.secrets}
        if unset := [name for name, value in self._secrets.items() if not value]:
            raise UserError(f"Set {', '.join(unset)} in the environment: {config.url} needs it.")
        for name, template in config.headers.items():
            value = VARIABLE.sub(lambda match: self._secrets[match[1]], template)
            if not (value.isascii() and value.isprintable()):
                raise UserError(f"The header {name} holds a line break or other than ASCII.")

    def require_vars(self, cases: Sequence[Case]) -> None:
        """Before anything is sent, so that a run does not stop half way."""
        for name in sorted(self._config.sent_vars - (self._config.vars or {}).keys()):
            if lacking := [case.id for case in cases if name not in case.vars]:
                raise UserError(
                    f"The request holds {{vars.{name}}}, but these cases have no such var: "
                    f"{some(lacking)}. Give them one, or set a default under the config's `vars`."
                )

    def build(self, client: httpx2.Client, case: Case, conversation: JsonValue) -> httpx2.Request:
        config = self._config
        *history, _ = messages = [dict[str, JsonValue](turn) for turn in case.messages]
        values: Values = {
            "question": case.question,
            "messages": list(messages),
            "history": list(history),
            "id": case.id,
            "conversation": conversation,
            **{f"vars.{name}": value for name, value in ((config.vars or {}) | case.vars).items()},
        }
        body = map_strings(config.request_body, lambda text: self._typed(text, values))
        try:
            url = httpx2.URL(self._fill(config.url, values, _for_address))
        except httpx2.InvalidURL:
            url = httpx2.URL()
        if url.scheme not in ("http", "https") or not url.host:
            raise UserError(f"`url` ({config.url}) does not come to an http or https address.")
        if config.method == "GET" and isinstance(body, dict):
            query = {name: v if isinstance(v, str) else json.dumps(v) for name, v in body.items()}
            url, body = url.copy_merge_params(query), None
        headers = {
            name: self._fill(text, values, _for_header).strip()
            for name, text in config.headers.items()
        }
        return client.build_request(config.method, url, headers=headers, json=body)

    def redact(self, text: str) -> str:
        """A text from the service or the network, without what came from the environment."""
        for name, value in sorted(self._secrets.items(), key=lambda item: -len(item[1])):
            if len(value) >= _SHORTEST_SECRET:
                for spelling in (value, quote(value, safe=""), json.dumps(value)[1:-1]):
                    text = text.replace(spelling, f"${{{name}}}")
        return text

    def _typed(self, text: str, values: Values) -> JsonValue:
        """A placeholder that fills a whole string keeps its JSON type."""
        if (match := PLACEHOLDER.fullmatch(text)) and not match[1]:
            return values[match[2] or match[3]]
        return self._fill(text, values, str)

    def _fill(self, text: str, values: Values, escape: Callable[[str], str]) -> str:
        def value_of(match: re.Match[str]) -> str:
            if match[1]:
                return self._secrets[match[1]]
            if (value := values[match[2] or match[3]]) is None:
                return ""
            return escape(
                value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            )

        return PLACEHOLDER.sub(value_of, text)


def _for_address(text: str) -> str:
    """Dots alone would be read as a way up the path."""
    return quote(text, safe="") if text.strip(".") else "%2E" * len(text)


def _for_header(text: str) -> str:
    return quote(text, safe=f" {string.punctuation}")
