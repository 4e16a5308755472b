"""An app behind a chat-completions route."""

from collections.abc import Sequence
from typing import Literal

from pydantic import JsonValue

from rag_eval_pipeline.domain.base import Text
from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.settings.endpoints import Variable
from rag_eval_pipeline.systems.adapter import Setup
from rag_eval_pipeline.systems.asking import Respondent
from rag_eval_pipeline.systems.http import HttpConfig, ServiceConfig, Url

ROUTE = "/chat/completions"


class ChatConfig(ServiceConfig):
    """A running service that speaks OpenAI's chat completions, streaming or not."""

    kind: Literal["openai"]
    base_url: Url
    """Such as http://localhost:8000/v1."""
    model: Text = "default"
    """The name under which the service knows your app."""
    api_key_env: Variable | None = None
    """The variable that holds its key. Without one, no key is sent."""
    stream: bool = False
    """Ask for a stream, which gives `first_token_p50_ms` a value."""
    body: dict[str, JsonValue] = {}
    """More keys for the request, such as `temperature` or `user: "{vars.tenant}"`."""

    @property
    def as_http(self) -> HttpConfig:
        address, mark, query = self.base_url.partition("?")
        key = {"Authorization": f"Bearer ${{{self.api_key_env}}}"} if self.api_key_env else {}
        own = {
            "kind": "http",
            "url": f"{address.rstrip('/').removesuffix(ROUTE)}{ROUTE}{mark}{query}",
            "headers": key | self.headers,
            "body": {"model": self.model, "messages": "{messages}", "stream": self.stream}
            | self.body,
        }
        shared = {name: getattr(self, name) for name in ServiceConfig.model_fields}
        return HttpConfig.model_construct(None, **shared | own)

    def open(self, setup: Setup) -> Respondent:
        return self.as_http.open(setup)

    def mistakes(self, cases: Sequence[Case]) -> list[str]:
        return self.as_http.mistakes(cases)

    @property
    def secrets(self) -> list[str]:
        return self.as_http.secrets

    @property
    def promises_answers(self) -> bool:
        return True
