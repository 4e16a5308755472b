"""Asking a user's running service."""

from collections.abc import Iterator, Sequence
from time import perf_counter

import httpx2
import jmespath

from rag_eval_pipeline.domain import nesting
from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.replies import Attempt
from rag_eval_pipeline.models.retries import RequestError, Retrier, retry_after
from rag_eval_pipeline.systems.asking import (
    MAX_REPLY_BYTES,
    TOO_LARGE,
    Respondent,
    ask_concurrently,
    outline,
    read_reply,
)
from rag_eval_pipeline.systems.http import HttpConfig
from rag_eval_pipeline.systems.requests import RequestTemplate
from rag_eval_pipeline.systems.shapes import as_reply

_LONGEST_WAIT_SECONDS = 60
_SET_UP = {401: "`headers`", 405: "`method` and `url`"}  # no question can be the cause of these
_HINTS = {400: "`body`", 403: "`headers`", 404: "`url`", 415: "`body`", 422: "`body`"}


class HttpRespondent(Respondent):
    def __init__(self, config: HttpConfig) -> None:
        self._config = config
        self._template = RequestTemplate(config)
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=config.concurrency)
        self._client = httpx2.Client(timeout=config.timeout_seconds, limits=limits)
        self._retrier = Retrier(config.retries)
        self._reached = False

    def ask(self, cases: Sequence[Case], *, fresh: bool) -> Iterator[Attempt]:
        return ask_concurrently(self._ask_one, cases, self._config.concurrency)

    def close(self) -> None:
        self._retrier.closed.set()
        self._client.close()

    def _ask_one(self, case: Case) -> Attempt:
        """The latency is that of all its requests, so that a retry cannot hide a slow one."""
        request = self._template.build(self._client, case.question)
        seconds: list[float] = []

        def send() -> object:
            start = perf_counter()
            try:
                body = self._send(request)
            finally:
                seconds.append(perf_counter() - start)
            return self._pick(body)

        try:
            attempt = read_reply(case, self._retrier.send(send), sum(seconds) * 1000)
        except RequestError as error:
            reason, url = self._template.redact(error.reason), self._config.url
            if error.unreachable:
                fix = " again, and add --resume" if self._reached else ", or fix `url`"
                raise UserError(
                    f"Cannot reach the service at {url}: {reason}. Start it{fix}."
                ) from None
            attempt = Attempt(case_id=case.id, error=reason)
        return attempt.model_copy(update={"retries": len(seconds) - 1})

    def _send(self, request: httpx2.Request) -> bytes:
        config = self._config
        try:
            response, body = self._receive(request)
        except httpx2.ConnectError as error:
            retries = config.retries if self._reached else 0
            raise RequestError(str(error), retries, unreachable=True) from None
        except httpx2.TimeoutException:
            reason = f"no reply within {config.timeout_seconds:g} seconds"
            raise RequestError(reason, retries=1) from None
        except httpx2.RequestError as error:
            raise RequestError(f"the connection failed: {error}", config.retries) from None
        self._reached = True
        if response.is_success:
            return body
        status, said = response.status_code, self._excerpt(body)
        if response.is_redirect:
            # Following it would send the question, and perhaps a key, where nobody said to.
            target = self._template.redact(response.headers.get("location", "another address"))
            raise UserError(
                f"{config.url} redirects to {target}. If that is meant, use it as `url`."
            )
        if status in _SET_UP:
            raise UserError(f"{config.url} answers HTTP {status}: {said} Check {_SET_UP[status]}.")
        hint = f" Check {_HINTS[status]}." if status in _HINTS else ""
        retries = config.retries if status in (408, 429) or status >= 500 else 0
        wait = min(retry_after(response.headers), _LONGEST_WAIT_SECONDS)
        raise RequestError(f"HTTP {status}: {said}{hint}", retries, wait)

    def _receive(self, request: httpx2.Request) -> tuple[httpx2.Response, bytes]:
        """The client's time-out is for each read, which a reply that trickles in never meets."""
        deadline = perf_counter() + self._config.timeout_seconds
        response, body = self._client.send(request, stream=True), bytearray()
        try:
            for part in response.iter_bytes():
                body += part
                if len(body) > MAX_REPLY_BYTES:
                    raise RequestError(TOO_LARGE)
                if perf_counter() > deadline:
                    raise httpx2.ReadTimeout("")
        finally:
            response.close()
        return response, bytes(body)

    def _pick(self, body: bytes) -> object:
        """The reply that a response holds."""
        try:
            response = nesting.loads(body)
        except nesting.NestingError as error:
            raise RequestError(f"the response is {error}") from None
        except ValueError:
            raise RequestError(f"the response is not JSON: {self._excerpt(body)}") from None
        picked = {}
        for part, path in self._config.paths.model_dump(exclude_none=True).items():
            try:
                picked[part] = jmespath.search(path, response)
            except jmespath.exceptions.JMESPathError as error:
                raise RequestError(f"`paths.{part}` failed: {self._excerpt(str(error))}") from None
        whole = as_reply(response)
        reply = {**(whole if isinstance(whole, dict) else {}), **picked}
        if not isinstance(reply.get("contexts"), list) and "answer" not in reply:
            raise RequestError(f"`paths.contexts` must lead to a list in {outline(response)}")
        return reply

    def _excerpt(self, said: bytes | str) -> str:
        text = said.decode(errors="replace") if isinstance(said, bytes) else said
        return " ".join(self._template.redact(text)[:200].split()) or "(no text)"
