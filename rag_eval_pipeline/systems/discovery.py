"""Working out a config for a running service, from how it takes and answers one question."""

from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from pydantic import ValidationError

from rag_eval_pipeline.domain import nesting
from rag_eval_pipeline.domain.base import explain
from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.figures import some
from rag_eval_pipeline.domain.replies import Reply
from rag_eval_pipeline.models.retries import RequestError
from rag_eval_pipeline.systems.asking import read_reply
from rag_eval_pipeline.systems.chat import ROUTE, ChatConfig
from rag_eval_pipeline.systems.http import HttpConfig
from rag_eval_pipeline.systems.http_client import Download, HttpRespondent
from rag_eval_pipeline.systems.openapi import QUESTION_KEYS, Api
from rag_eval_pipeline.systems.placeholders import names_in
from rag_eval_pipeline.systems.proposing import conversation_in, empty_sources, propose_paths
from rag_eval_pipeline.systems.responses import Response
from rag_eval_pipeline.systems.shapes import Json

_ANOTHER_BODY_MAY_DO = (400, 404, 415, 422, 500)
_GUESSES = [
    {"body": {"question": "{question}"}},
    {"body": {"messages": "{messages}"}},
    *({"body": {key: "{question}"}} for key in QUESTION_KEYS[1:]),
]


@dataclass(frozen=True)
class Discovery:
    config: Json
    reply: Reply
    notes: list[str]
    empty_sources: str | None
    """Where the response has a place for sources, and gave none to this question."""


@dataclass(frozen=True)
class Scout:
    """It sends to the address that it was given, and reads the descriptions of the same server."""

    url: str
    case: Case
    headers: Mapping[str, str]
    model: str | None = None
    body: Any = None

    def discover(self) -> Discovery:
        refusals = []
        for config in self._configs():
            with closing(self._open(config)) as service:
                received = self._send(service)
                if received.response.is_success:
                    return self._read(config, service, received)
                status = received.response.status_code
                refusals.append(f"HTTP {status}: {service.excerpt(received.body)}")
            if status not in _ANOTHER_BODY_MAY_DO:
                break
        fix = "Name the route that answers, and give its JSON with --body."
        if status in (401, 403):
            fix = "Sign in with --header 'Authorization: Bearer ${TOKEN}', and set TOKEN."
        elif received.response.is_redirect:
            fix = "It redirects. Give the address that it leads to."
        said = refusals[0] if status in _ANOTHER_BODY_MAY_DO else refusals[-1]
        raise UserError(f"{self.url} did not take the question. {said}\n{fix}")

    def _configs(self) -> Iterator[Json]:
        """The likeliest first. Only a refusal leads to the next."""
        url, shared = self.url, {"headers": dict(self.headers)} if self.headers else {}
        self._open({"kind": "http", "url": url, **shared}).close()  # names a mistake in either
        address = urlsplit(url)
        origin, route = f"{address.scheme}://{address.netloc}", address.path
        api = self._api(origin) if self.body is None and address.scheme else None
        if api and route in ("", "/") and not api.routes.get("/"):
            if (route := api.asking_route() or "") == "":
                raise UserError(f"Add the route that answers to {url}: {some(list(api.routes))}.")
            url = origin + route
        if self.body is None and route.rstrip("/").endswith((ROUTE, "/v1")):
            base = url.rstrip("/").removesuffix(ROUTE)
            yield {"kind": "openai", "base_url": base, "model": self._model(base), **shared}
            return
        requests = [{"body": self.body}] if self.body is not None else []
        if not requests and {"question", "messages"} & names_in(url):
            requests = [{"method": "GET"}]
        for request in requests or (api and api.routes.get(route)) or _GUESSES:
            config = {"kind": "http", "url": url, **shared, **request}
            if "conversation" not in (names := names_in(config)) or {"messages", "history"} & names:
                yield config
            else:
                yield config | {"replay": True}
                # It may accept only ids of its own, and give one when it is sent none.
                yield config | {"replay": True, "paths": {"conversation": "conversation_id"}}

    def _read(self, config: Json, service: HttpRespondent, received: Download) -> Discovery:
        plain = received.content_type == "text/plain" and received.body[:1] not in b'{["'
        try:
            response = (
                Response(received.body.decode(errors="replace"))
                if plain
                else service.read(received)
            )
            paths = {"answer": "@"} if plain else propose_paths(response, self.case.question)
            attempt = read_reply(self.case, response.reply(paths), None)
        except (RequestError, ValueError) as error:
            why = error.reason if isinstance(error, RequestError) else service.excerpt(str(error))
            raise UserError(f"{self.url} answered, but its reply cannot be read: {why}") from None
        if attempt.reply is None:
            raise UserError(f"{self.url} answered, but with {attempt.error}")
        notes = [
            f"It requires `{name}`, which is set to {value!r} under `vars`. Change that, or give "
            "each case its own."
            for name, value in config.get("vars", {}).items()
        ]
        if given := conversation_in(response):
            sent = received.response.request.content + str(received.response.url).encode()
            if config.get("replay") and str(given[1]).encode() not in sent:
                paths["conversation"] = given[0]
            elif not {"conversation", "messages", "history"} & names_in(config):
                notes.append(
                    f"It names the conversation in `{given[0]}`. For cases with a history, send "
                    "that back as {conversation}, and set `replay` and `paths.conversation`."
                )
        config = {key: value for key, value in config.items() if key != "paths"}
        empty = None if attempt.reply.retrieved else empty_sources(response)
        return Discovery(config | ({"paths": paths} if paths else {}), attempt.reply, notes, empty)

    def _api(self, origin: str) -> Api | None:
        match self._description(f"{origin}/openapi.json"):
            case {"paths": dict()} as document:
                return Api(document)
        return None

    def _model(self, base: str) -> str:
        match self.model or self._description(f"{base}/models"):
            case str() as name:
                return name
            case {"data": [{"id": str() as name}]}:
                return name
            case {"data": [_, _, *_] as models}:
                names = some([str(item.get("id")) for item in models if isinstance(item, dict)])
                raise UserError(f"{base} serves {names}. Name your app with --model.")
        return "default"

    def _description(self, url: str) -> Any:
        """Most services have none."""
        if "{" in url.replace("${", ""):
            return None
        config = HttpConfig.model_construct(url=url, method="GET", body={}, headers=self.headers)
        with closing(HttpRespondent(config)) as service, suppress(RequestError, ValueError):
            return nesting.loads(service.probe(self.case).body)
        return None

    def _send(self, service: HttpRespondent) -> Download:
        try:
            return service.probe(self.case)
        except RequestError as error:
            fix = f" {error.remedy or 'Start it, or fix the address.'}" if error.unreachable else ""
            raise UserError(
                f"Cannot ask {self.url}: {service.excerpt(error.reason)}.{fix}"
            ) from None

    def _open(self, config: Json) -> HttpRespondent:
        try:
            if config["kind"] == "openai":
                return HttpRespondent(ChatConfig.model_validate(config).as_http)
            return HttpRespondent(HttpConfig.model_validate(config))
        except ValidationError as error:
            raise UserError(f"{explain(error)}.") from None
