"""Requests to an endpoint: signing in, waiting out what will pass, and naming what will not."""

import os
import re
import subprocess
from pathlib import Path
from threading import Lock
from time import monotonic
from typing import TYPE_CHECKING, Any

from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.models.network import (
    DIRECT,
    FROM_PROXIES,
    proxy_advice,
    reading_environment,
    remedy,
)
from rag_eval_pipeline.models.providers import Cause, Complaint
from rag_eval_pipeline.models.retries import RequestError, Retrier, retry_after
from rag_eval_pipeline.models.throttle import Throttle
from rag_eval_pipeline.settings.endpoints import OPENAI, EndpointSettings

if TYPE_CHECKING:
    import httpx2
    import openai

_TIMEOUT_RETRIES = 2
_LONGEST_WAIT_SECONDS = 120


class ModelError(Exception):
    """One request failed for good. Others may succeed, so it fails a case and not the command."""


class BlankError(ModelError):
    """The model replied, and said nothing."""


class RejectedError(ModelError):
    """The server refused the request for something in it."""

    def __init__(self, reason: str, cause: Cause) -> None:
        super().__init__(reason)
        self.cause = cause


class Connection:
    """Safe to share between threads. `role` is the setting that messages tell the user to fix."""

    def __init__(self, settings: EndpointSettings, role: str, folder: Path) -> None:
        self._settings, self._role, self._folder = settings, role, folder
        self.address = settings.base_url or os.environ.get("OPENAI_BASE_URL") or OPENAI
        self._throttle = Throttle(settings.concurrency)
        self._client: openai.OpenAI | None = None
        self._opening = Lock()
        self._secret = ""
        self._accepted: openai.OpenAI | None = None  # the last client to get a reply
        self._retrier = Retrier(settings.retries)
        self._fatal: UserError | None = None

    def post(self, path: str, body: dict[str, Any]) -> tuple[bytes, float]:
        """The reply, and the seconds that the successful attempt took."""
        try:
            return self._retrier.send(lambda: self._post_once(path, body))
        except RequestError as error:
            raise (self.stop if error.unreachable else ModelError)(error.reason) from None

    def stop(self, problem: str) -> UserError:
        """The error for this request, and for all that follow."""
        address = re.sub(r"//[^/]*@", "//", self.address)
        self._fatal = UserError(f"The endpoint of `{self._role}`, {address}, {problem}")
        return self._fatal

    def _post_once(self, path: str, body: dict[str, Any]) -> tuple[bytes, float]:
        import httpx2
        import openai

        with self._throttle.slot():
            client, sent_at = self._open(), monotonic()
            try:
                response = client.post(path, body=body, cast_to=httpx2.Response)
            except openai.APIStatusError as error:
                response = error.response
            except openai.APIError as error:
                raise self._no_reply(error.__cause__ or error) from None
            if complaint := Complaint.of(response.status_code, response.text):
                if complaint.cause == "key" and self._renews(client):
                    raise RequestError("the token has expired", self._settings.retries)
                raise self._failure(complaint, response, sent_at)
            self._accepted = client
            self._throttle.widen()
            return response.content, monotonic() - sent_at

    def _no_reply(self, error: BaseException) -> RequestError:
        import httpx2

        role, retries = self._role, self._settings.retries
        if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
            fix = remedy(error, self.address) or f"Start the server, or correct `{role}.base_url`."
            reason = f"cannot be reached ({error}). {fix}"
            return RequestError(reason, retries if self._accepted else 0, unreachable=True)
        if isinstance(error, httpx2.TimeoutException):
            seconds = self._settings.timeout_seconds
            reason = f"no reply in {seconds:g} s; raise `{role}.timeout_seconds`"
            return RequestError(reason, _TIMEOUT_RETRIES)
        return RequestError("the connection broke", retries)

    def _failure(self, said: Complaint, response: "httpx2.Response", sent_at: float) -> Exception:
        role, retries = self._role, self._settings.retries
        # Some servers repeat the key that they were sent.
        words = said.words.replace(self._secret, "***") if self._secret else said.words
        reason = f"HTTP {said.status}: {words[:400]}"
        wait = retry_after(response.headers) or said.wait
        if said.status in FROM_PROXIES and (advice := proxy_advice(self.address)):
            reason += f" {advice}"
        forbidden = said.status == 403 and said.cause == "rejected" and not self._accepted
        match "key" if forbidden else said.cause:
            case "key":
                return self.stop(f"refused to sign us in ({reason}). {self._sign_in_advice()}.")
            case "credit":
                return self.stop(f"says that the account has no credit or quota left ({reason}).")
            case "model":
                embeds = response.url.path.endswith("/embeddings")
                return self.stop(
                    f"does not know that model or path ({reason}). Check "
                    f"`{role}.{'embedding_model' if embeds else 'model'}`, and "
                    f"`{role}.base_url`, which for most servers ends in /v1."
                )
            case "rate" | "passing" if wait > _LONGEST_WAIT_SECONDS:
                return self.stop(f"asks for a wait of {wait:.0f} s ({reason}). Run this later.")
            case "rate":
                self._throttle.back_off(sent_at, wait)
                return RequestError(reason, retries, wait, patience=5)  # most count by the minute
            case "passing":
                return RequestError(reason, retries, wait)
        return RejectedError(reason, said.cause)

    def _sign_in_advice(self) -> str:
        settings, role = self._settings, self._role
        if settings.token_command:
            return f"Check what `{role}.token_command` prints"
        if not (variable := settings.secret_variable):
            return f"Set `{role}.api_key_env`"
        if settings.entra_token_env or self._accepted:
            return f"The token in {variable} may have expired; `{role}.token_command` renews one"
        return f"Check the variable {variable}"

    def _renews(self, refused: "openai.OpenAI") -> bool:
        """A token that once worked is replaced, once for all the requests that carried it."""
        with self._opening:
            if self._settings.token_command and refused is self._client is self._accepted:
                self._client = None
            return refused is not self._client

    def _open(self) -> "openai.OpenAI":
        import openai

        settings = self._settings
        with self._opening:
            if self._fatal:
                raise self._fatal
            if self._client is None:
                self._secret, limit = self._read_secret(), settings.timeout_seconds
                timeout = openai.Timeout(limit, connect=min(limit, 10))
                options: dict[str, Any] = {"timeout": timeout, "max_retries": 0}
                with reading_environment():
                    options["http_client"] = openai.DefaultHttpxClient(mounts=DIRECT)
                if settings.api_version:
                    is_token = settings.entra_token_env or settings.token_command
                    options["azure_ad_token" if is_token else "api_key"] = self._secret
                    self._client = openai.AzureOpenAI(
                        azure_endpoint=re.sub(r"/openai(/.*)?$", "", self.address),
                        api_version=settings.api_version,
                        **options,
                    )
                else:
                    options["api_key"] = self._secret or "none"  # the SDK refuses an empty key
                    self._client = openai.OpenAI(base_url=self.address, **options)
            return self._client

    def _read_secret(self) -> str:
        settings, role = self._settings, self._role
        if settings.token_command:
            secret = self._print_token(settings.token_command)
            missing = f"`{role}.token_command` must print one, on a line and with nothing else."
        elif variable := settings.secret_variable:
            secret = os.environ.get(variable, "").strip()
            state = "holds characters that no key has" if secret else "is not set"
            missing = (
                f"the variable {variable} {state}. Set it, or name another in `{role}.api_key_env`."
            )
        else:
            return ""
        if not (secret and secret.isascii() and secret.isprintable()):
            raise self.stop(f"needs a key, and {missing}")
        return secret

    def _print_token(self, command: tuple[str, ...]) -> str:
        limit = self._settings.timeout_seconds
        try:
            printed = subprocess.check_output(
                command, cwd=self._folder, stdin=subprocess.DEVNULL, timeout=limit
            )
        except (OSError, subprocess.SubprocessError) as error:
            raise self.stop(f"needs a token, but `{self._role}.token_command`: {error}") from None
        return printed.decode(errors="replace").strip()
