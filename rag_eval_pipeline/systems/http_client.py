"""Asking a user's running service."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from http.cookiejar import CookieJar, DefaultCookiePolicy
from time import perf_counter
from typing import NamedTuple
from uuid import uuid4

import httpx2
from pydantic import JsonValue

from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.replies import Attempt
from rag_eval_pipeline.models.network import (
    DIRECT,
    FROM_PROXIES,
    proxy_advice,
    reading_environment,
    remedy,
)
from rag_eval_pipeline.models.parallel import in_parallel
from rag_eval_pipeline.models.retries import RequestError, Retrier, retry_after
from rag_eval_pipeline.systems.asking import MAX_REPLY_BYTES, TOO_LARGE, Respondent, read_reply
from rag_eval_pipeline.systems.http import HttpConfig
from rag_eval_pipeline.systems.requests import RequestTemplate
from rag_eval_pipeline.systems.responses import Response
from rag_eval_pipeline.systems.streams import (
    BrokenStreamError,
    failure_in,
    is_finished,
    is_stream,
    read_events,
)

_LONGEST_WAIT_SECONDS = 60
_SET_UP = {401: "`headers`", 405: "`method` and `url`"}  # no question can be the cause of these
_HINTS = {400: "`body`", 403: "`headers`", 404: "`url`", 415: "`body`", 422: "`body`"}
_STREAMS_TO_LEARN_FROM = 8
_NO_END = "the stream broke off before its closing event"


class Download(NamedTuple):
    response: httpx2.Response
    body: bytes
    arrivals: list[tuple[int, float]]

    @property
    def content_type(self) -> str:
        return str(self.response.headers.get("content-type", "")).partition(";")[0].strip().lower()


@dataclass
class _Conversation:
    """One try at one case. No other shares its id or its cookies."""

    id: JsonValue
    cookies: httpx2.Cookies = field(default_factory=httpx2.Cookies)


class HttpRespondent(Respondent):
    def __init__(self, config: HttpConfig) -> None:
        self._config = config
        self._paths = config.paths.model_dump(exclude_none=True)
        self._template = RequestTemplate(config)
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=config.concurrency)
        with reading_environment():
            self._client = httpx2.Client(
                timeout=config.timeout_seconds,
                limits=limits,
                mounts=DIRECT,
                cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
            )
        self._retrier = Retrier(config.retries)
        self._reached = self._closes_streams = False

    def ask(self, cases: Sequence[Case], *, fresh: bool) -> Iterator[Attempt]:
        """Only other streams show that one without a closing event was cut, so the first wait."""
        self._template.require_vars(cases)
        waiting: list[Attempt] = []
        asked = in_parallel(self._ask_one, cases, self._config.concurrency)
        for number, (_, (attempt, ended)) in enumerate(asked, 1):
            if ended:
                yield attempt
            else:
                waiting.append(attempt)
            if self._closes_streams or number >= min(len(cases), _STREAMS_TO_LEARN_FROM):
                cut = {"reply": None, "error": _NO_END} if self._closes_streams else {}
                yield from (item.model_copy(update=cut) for item in waiting)
                waiting = []

    def doubts(self, cases: Sequence[Case]) -> list[str]:
        return self._config.doubts(cases)

    def close(self) -> None:
        self._retrier.closed.set()
        self._client.close()

    def probe(self, case: Case) -> Download:
        """Whatever the service says to one request. It raises `RequestError`."""
        return self._receive(case, self._begin())

    def read(self, received: Download) -> Response:
        """It raises `RequestError`."""
        kind, retries = received.content_type, self._config.retries
        try:
            if not is_stream(kind):
                whole = Response.of_document(kind, received.body, self._paths)
                if said := failure_in(whole.document):
                    raise BrokenStreamError(f"the reply broke off: {said}")
                return whole
            events = read_events(kind, received.body, received.arrivals)
        except ValueError as error:
            again = retries if isinstance(error, BrokenStreamError) else 0
            raise RequestError(self.excerpt(str(error)), again) from None
        if said := next((event.error for event in events if event.error), None):
            raise RequestError(f"the stream reported an error: {self.excerpt(str(said))}", retries)
        response = Response(events=events)
        self._closes_streams |= response.ended
        if not response.ended and (self._closes_streams or any(e.promises_an_end for e in events)):
            raise RequestError(_NO_END, retries)
        return response

    def excerpt(self, said: bytes | str) -> str:
        text = said.decode(errors="replace") if isinstance(said, bytes) else said
        return " ".join(self._template.redact(text)[:300].split()) or "(no text)"

    def _ask_one(self, case: Case) -> tuple[Attempt, bool]:
        """The latency is that of all tries at the question, so a retry cannot hide a slow one."""
        seconds: list[float] = []

        def converse() -> tuple[Attempt, bool]:
            seconds.append(0)
            conversation = self._begin()
            try:
                self._replay(case, conversation)
                start = perf_counter()
                try:
                    received = self._receive(case, conversation)
                finally:
                    seconds[-1] = perf_counter() - start
                response = self._accept(received)
                attempt = read_reply(case, response.reply(self._paths), sum(seconds) * 1000)
            except ValueError as error:
                raise RequestError(self.excerpt(str(error))) from None
            if (first := response.first_token_seconds(self._paths)) is not None:
                waited = (sum(seconds[:-1]) + first) * 1000
                attempt = attempt.model_copy(update={"first_token_ms": waited})
            return attempt, response.ended

        try:
            attempt, ended = self._retrier.send(converse)
        except RequestError as error:
            reason, url = self._template.redact(error.reason), self._config.url
            if error.unreachable:
                fix = " again, and add --resume" if self._reached else ", or fix `url`"
                fix = self._template.redact(error.remedy) or f"Start it{fix}."
                raise UserError(f"Cannot reach the service at {url}: {reason}. {fix}") from None
            attempt, ended = Attempt(case_id=case.id, error=reason), True
        return attempt.model_copy(update={"retries": len(seconds) - 1}), ended

    def _begin(self) -> _Conversation:
        return _Conversation(None if self._config.paths.conversation else str(uuid4()))

    def _replay(self, case: Case, conversation: _Conversation) -> None:
        """The service answers each earlier turn in its own words, which are not scored."""
        for at, turn in enumerate(case.history if self._config.replay else ()):
            if turn.role != "user":
                continue
            earlier = case.model_copy(
                update={"question": turn.content, "history": case.history[:at]}
            )
            response = self._accept(self._receive(earlier, conversation))
            if path := self._config.paths.conversation:
                given = response.parts({"conversation": path}).get("conversation")
                conversation.id = conversation.id if given is None else given
                if conversation.id is None:
                    raise ValueError(f"`paths.conversation` leads nowhere in {response.structure}")

    def _receive(self, case: Case, conversation: _Conversation) -> Download:
        config = self._config
        request = self._template.build(self._client, case, conversation.id)
        conversation.cookies.set_cookie_header(request)
        try:
            received = self._download(request)
        except (httpx2.ConnectError, httpx2.ProxyError) as error:
            retries, fix = config.retries if self._reached else 0, remedy(error, str(request.url))
            raise RequestError(str(error), retries, unreachable=True, remedy=fix) from None
        except httpx2.TimeoutException:
            reason = f"no reply within {config.timeout_seconds:g} seconds"
            raise RequestError(reason, retries=1) from None
        except httpx2.RequestError as error:
            raise RequestError(f"the connection failed: {error}", config.retries) from None
        self._reached = True
        conversation.cookies.extract_cookies(received.response)
        return received

    def _download(self, request: httpx2.Request) -> Download:
        """The client's time-out is for each read, which a reply that trickles in never meets."""
        start, body = perf_counter(), bytearray()
        received = Download(self._client.send(request, stream=True), b"", [])
        streams = is_stream(received.content_type)
        try:
            for part in received.response.iter_bytes():
                body += part
                received.arrivals.append((len(body), perf_counter() - start))
                if len(body) > MAX_REPLY_BYTES:
                    raise RequestError(TOO_LARGE)
                if streams and is_finished(body):
                    break
                if perf_counter() - start > self._config.timeout_seconds:
                    raise httpx2.ReadTimeout("")
        except (httpx2.RemoteProtocolError, httpx2.ReadError) as error:
            if not streams:
                raise
            raise RequestError(f"the stream broke off: {error}", self._config.retries) from None
        finally:
            received.response.close()
        return received._replace(body=bytes(body))

    def _accept(self, received: Download) -> Response:
        config, response = self._config, received.response
        if response.is_success:
            return self.read(received)
        status, said = response.status_code, self.excerpt(received.body)
        if response.is_redirect:
            # Following it would send the question, and perhaps a key, where nobody said to.
            target = self._template.redact(response.headers.get("location", "another address"))
            raise UserError(
                f"{config.url} redirects to {target}. If that is meant, use it as `url`."
            )
        if status in _SET_UP:
            raise UserError(f"{config.url} answers HTTP {status}: {said} Check {_SET_UP[status]}.")
        hint = f" Check {_HINTS[status]}." if status in _HINTS else ""
        if status in FROM_PROXIES and (advice := proxy_advice(str(response.url))):
            hint += f" {advice}"
        retries = config.retries if status in (408, 429) or status >= 500 else 0
        wait = min(retry_after(response.headers), _LONGEST_WAIT_SECONDS)
        raise RequestError(f"HTTP {status}: {said}{hint}", retries, wait)
