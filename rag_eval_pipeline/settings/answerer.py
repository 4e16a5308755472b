"""The builtin system's answerer, where it is a model behind an endpoint."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, model_validator

from rag_eval_pipeline.settings.endpoints import EndpointSettings

PLACEHOLDER = re.compile(r"\{\{\s*(question|context)s?\s*\}\}|\{(question|context)s?\}")


def check_prompt(template: str) -> str:
    held = {"".join(names) for names in PLACEHOLDER.findall(template)}
    for name, written in (("question", "{question}"), ("context", "{contexts}")):
        if name not in held:
            raise ValueError(f"a prompt must hold {written}")
    return template


class AnswererSettings(EndpointSettings):
    """A model that answers from the retrieved chunks, so that prompts can be compared."""

    kind: Literal["openai"]
    prompt: Annotated[str, AfterValidator(check_prompt)] | None = None
    """A template with `{question}` and `{contexts}`. By default, a plain one that may refuse."""
    prompt_file: str | None = None
    """A file that holds the template. It is watched."""
    system_prompt: str = ""
    """Sent before the prompt, as it is."""

    @model_validator(mode="after")
    def _has_one_prompt(self) -> Self:
        if self.prompt and self.prompt_file:
            raise ValueError("set `prompt` or `prompt_file`, not both")
        return self
