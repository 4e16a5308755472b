"""Requests to an endpoint: signing in, waiting out what will pass, and naming what will not."""

import os
import re
from threading import Lock
from time import monotonic
from typing import TYPE_CHECKING, Any

from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.models.retries import RequestError, Retrier, retry_after
from rag_eval_pipeline.models.throttle import Throttle
from rag_eval_pipeline.settings.endpoints import OPENAI, EndpointSettings

if TYPE_CHECKING:
    import openai

_TIMEOUT_RETRIES = 2
_LONGEST_WAIT_SECONDS = 120
_UNKNOWN_MODEL = re.compile(
    r"model_not_found|DeploymentNotFound|(invalid|unknown|no such) model"
    r"|model\b.{0,100}(not found|does not exist)",
    re.IGNORECASE,
)


class ModelError(Exception):
    """One request failed for good. Others may succeed, so it fails a case and not the command."""


class BlankError(ModelError):
    """The model replied, and said nothing."""


class RejectedError(ModelError):
    """The server refused the request for something in it."""


class Connection:
    """Safe to share between threads. `role` is the setting that messages tell the user to fix."""

    def __init__(self, settings: EndpointSettings, role: str) -> None:
        self._settings = settings
        self._role = role
        self.address = settings.base_url or os.environ.get("OPENAI_BASE_URL") or OPENAI
        self._throttle = Throttle(settings.concurrency)
        self._client: openai.OpenAI | None = None
        self._opening = Lock()
        self._reached = False
        self._retrier = Retrier(settings.retries)
        self._fatal: UserError | None = None

    def post(self, path: str, body: dict[str, Any]) -> tuple[bytes, float]:
        """The reply, and the seconds that the successful attempt took."""
        try:
            return self._retrier.send(lambda: self._post_once(path, body))
        except RequestError as error:
            raise (self._stop if error.unreachable else ModelError)(error.reason) from None

    def _post_once(self, path: str, body: dict[str, Any]) -> tuple[bytes, float]:
        import openai

        with self._throttle.slot():
            if self._fatal:
                raise self._fatal
            client, sent_at = self._open(), monotonic()
            try:
                reply = client.post(path, body=body, cast_to=bytes)
            except openai.APIError as error:
                raise self._failure(error, path, sent_at) from None
            self._reached = True
            self._throttle.widen()
            return reply, monotonic() - sent_at

    def _failure(self, error: "openai.APIError", path: str, sent_at: float) -> Exception:
        import httpx2
        import openai

        role, retries = self._role, self._settings.retries
        if isinstance(error, openai.APIStatusError):
            reason = f"HTTP {error.status_code}: {self._words(error)}"
            self._check_status(error, path, reason)
            asked = retry_after(error.response.headers)
            if asked > _LONGEST_WAIT_SECONDS:
                return self._stop(f"asks for a wait of {asked:.0f} s ({reason}). Run this later.")
            if limited := error.status_code == 429:
                self._throttle.back_off(sent_at, asked)
            # Rate limits are mostly counted by the minute.
            return RequestError(reason, retries, asked, patience=5 if limited else 1)
        if isinstance(cause := error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
            reason = f"cannot be reached ({cause}). Start the server, or correct `{role}.base_url`."
            return RequestError(reason, retries if self._reached else 0, unreachable=True)
        if isinstance(error, openai.APITimeoutError):
            seconds = self._settings.timeout_seconds
            reason = f"no reply in {seconds:g} s; raise `{role}.timeout_seconds`"
            return RequestError(reason, _TIMEOUT_RETRIES)
        return RequestError("the connection broke", retries)

    def _check_status(self, error: "openai.APIStatusError", path: str, reason: str) -> None:
        """Raise unless the same request may yet succeed."""
        status, role = error.status_code, self._role
        if status == 401 or (status == 403 and not self._reached):
            variable = self._settings.secret_variable
            fix = f"Check the variable {variable}" if variable else f"Set `{role}.api_key_env`"
            raise self._stop(f"refused to sign us in ({reason}). {fix}.")
        if status in (404, 405) or (status < 429 and _UNKNOWN_MODEL.search(str(error.body))):
            model = "embedding_model" if path == "/embeddings" else "model"
            raise self._stop(
                f"does not know that model or path ({reason}). Check `{role}.{model}`, and "
                f"`{role}.base_url`, which for most servers ends in /v1."
            )
        if status == 402 or error.code == "insufficient_quota":
            raise self._stop(f"says that the account has no credit left ({reason}).")
        if status < 500 and status not in (408, 409, 429):
            raise RejectedError(reason)

    def _stop(self, problem: str) -> UserError:
        address = re.sub(r"//[^/]*@", "//", self.address)
        self._fatal = UserError(f"The endpoint of `{self._role}`, {address}, {problem}")
        return self._fatal

    def _words(self, error: "openai.APIStatusError") -> str:
        """What the server said, in one line. Some servers repeat the key that they were sent."""
        said = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
        text = " ".join(str(said or "no message").split())
        text += "".join(f" [{tag}]" for tag in (error.code, error.param) if tag and tag not in text)
        secret = os.environ.get(self._settings.secret_variable or "", "").strip()
        return (text.replace(secret, "***") if secret else text)[:400]

    def _secret(self) -> str:
        if (variable := self._settings.secret_variable) is None:
            return "none"  # the SDK refuses an empty key
        secret = os.environ.get(variable, "").strip()
        if not (secret and secret.isascii() and secret.isprintable()):
            state = "holds characters that no key has" if secret else "is not set"
            raise self._stop(
                f"needs a key, and the variable {variable} {state}. Set it, or name another in "
                f"`{self._role}.api_key_env`."
            )
        return secret

    def _open(self) -> "openai.OpenAI":
        import openai

        settings = self._settings
        with self._opening:
            if self._client is None:
                limit = settings.timeout_seconds
                timeout = openai.Timeout(limit, connect=min(limit, 10))
                options: dict[str, Any] = {"timeout": timeout, "max_retries": 0}
                if settings.api_version:
                    credential = "azure_ad_token" if settings.entra_token_env else "api_key"
                    options[credential] = self._secret()
                    self._client = openai.AzureOpenAI(
                        azure_endpoint=re.sub(r"/openai(/.*)?$", "", self.address),
                        api_version=settings.api_version,
                        **options,
                    )
                else:
                    options["api_key"] = self._secret()
                    self._client = openai.OpenAI(base_url=self.address, **options)
            return self._client
