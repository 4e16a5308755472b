"""From an `http` config's templates, a question and the environment to one request."""

import json
import os
import re
from urllib.parse import quote

import httpx2

from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.systems.http import QUESTION, VARIABLE, HttpConfig, map_strings

_PLACEHOLDER = re.compile(f"{VARIABLE.pattern}|{QUESTION.pattern}")
_SHORTEST_SECRET = 6


class RequestTemplate:
    """Placeholders are filled in one pass, so a question that looks like one stays text."""

    def __init__(self, config: HttpConfig) -> None:
        self._config = config
        self._values = {name: os.environ.get(name, "").strip() for name in config.secrets}
        if unset := [name for name, value in self._values.items() if not value]:
            raise UserError(f"Set {', '.join(unset)} in the environment: {config.url} needs it.")
        self._headers = {
            name: VARIABLE.sub(lambda match: self._values[match[1]], value)
            for name, value in config.headers.items()
        }
        for name, value in self._headers.items():
            if not (value.isascii() and value.isprintable()):
                raise UserError(f"The header {name} holds a line break or other than ASCII.")

    def build(self, client: httpx2.Client, question: str) -> httpx2.Request:
        config = self._config
        body = map_strings(config.request_body, lambda text: self._fill(text, question))
        try:
            url = httpx2.URL(self._fill(config.url, quote(question, safe="")))
        except httpx2.InvalidURL:
            url = httpx2.URL()
        if url.scheme not in ("http", "https") or not url.host:
            raise UserError(f"`url` ({config.url}) does not come to an http or https address.")
        if config.method == "GET" and isinstance(body, dict):
            query = {name: v if isinstance(v, str) else json.dumps(v) for name, v in body.items()}
            url, body = url.copy_merge_params(query), None
        return client.build_request(config.method, url, headers=self._headers, json=body)

    def redact(self, text: str) -> str:
        """A text from the service or the network, without what came from the environment."""
        for name, value in sorted(self._values.items(), key=lambda item: -len(item[1])):
            if len(value) >= _SHORTEST_SECRET:
                for spelling in (value, quote(value, safe=""), json.dumps(value)[1:-1]):
                    text = text.replace(spelling, f"${{{name}}}")
        return text

    def _fill(self, text: str, question: str) -> str:
        return _PLACEHOLDER.sub(lambda m: self._values[m[1]] if m[1] else question, text)
