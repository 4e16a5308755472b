"""How to reach a model behind an OpenAI-compatible endpoint."""

import re
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from rag_eval_pipeline.domain.base import Text
from rag_eval_pipeline.settings.base import Command, Section

OPENAI = "https://api.openai.com/v1"


def _variable(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w{0,63}", name) or re.search(r"[a-zA-Z0-9]{30}", name):
        raise ValueError("write the name of an environment variable, never the secret itself")
    return name


def _address(url: str) -> str:
    parts = urlsplit(url.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("write a whole address, such as http://localhost:11434/v1")
    if parts.username or parts.password or parts.query:
        raise ValueError("leave keys and `?...` out; use `api_key_env` and `api_version`")
    return url.strip().rstrip("/").removesuffix("/chat/completions")


Variable = Annotated[str, AfterValidator(_variable)]
Address = Annotated[str, AfterValidator(_address)]
# YAML reads 2024-10-21 as a date.
ApiVersion = Annotated[Text, BeforeValidator(str)]


class Price(Section):
    """US dollars for a million tokens."""

    input: float = Field(ge=0)
    """Of the prompt."""
    output: float = Field(ge=0)
    """Of the reply, reasoning included."""
    embedding: float | None = Field(default=None, ge=0)
    """Of the judge's `embedding_model`. By default, the price of input."""

    def of(self, input_tokens: int, output_tokens: int, *, embedding: bool = False) -> float:
        rate = self.embedding if embedding and self.embedding is not None else self.input
        return (input_tokens * rate + output_tokens * self.output) / 1e6


class EndpointSettings(Section):
    """A model at OpenAI, Azure OpenAI or a compatible server."""

    model: Text
    """The model's name; on Azure, the deployment's."""
    base_url: Address | None = None
    """Such as http://localhost:11434/v1. By default, OPENAI_BASE_URL or else OpenAI."""
    api_key_env: Variable | None = None
    """The variable that holds the key. By default OPENAI_API_KEY, or AZURE_OPENAI_API_KEY on
    Azure; another `base_url` is sent no key unless you name one."""
    api_version: ApiVersion | None = None
    """Azure's API version. Setting it selects Azure, with `base_url` as the resource's address."""
    entra_token_env: Variable | None = None
    """The variable that holds a Microsoft Entra ID token, in place of a key."""
    token_command: Command | None = None
    """Prints a bearer token, such as Entra ID's, and is run again when that expires."""
    price: Price | None = None
    """Without it, cost is shown as unknown and no spending cap can be set."""
    temperature: float = Field(default=0, ge=0, le=2)
    """Left out if the server refuses it."""
    seed: int = 0
    """Left out if the server refuses it."""
    max_tokens: int = Field(default=2048, ge=1)
    """Room for a reply. One that is cut off is asked for again with more."""
    concurrency: int = Field(default=16, ge=1, le=256)
    """The most requests in flight. Fewer are sent while the server answers 429."""
    timeout_seconds: float = Field(default=120, gt=0)
    """For one request."""
    retries: int = Field(default=8, ge=0, le=100)
    """After a 429, a server error or a broken connection. A time-out gets at most two."""

    @property
    def secret_variable(self) -> str | None:
        """The variable with the secret. A key for OpenAI is never sent elsewhere unasked."""
        if self.token_command:
            return None
        if named := self.entra_token_env or self.api_key_env:
            return named
        if self.api_version:
            return "AZURE_OPENAI_API_KEY"
        return "OPENAI_API_KEY" if self.base_url in (None, OPENAI) else None

    @model_validator(mode="after")
    def _signs_in_one_way(self) -> Self:
        if sum(map(bool, (self.api_key_env, self.entra_token_env, self.token_command))) > 1:
            raise ValueError("set only one of `api_key_env`, `entra_token_env` and `token_command`")
        if (self.api_version or self.entra_token_env) and not self.base_url:
            raise ValueError("Azure needs `base_url`, such as https://NAME.openai.azure.com")
        return self
