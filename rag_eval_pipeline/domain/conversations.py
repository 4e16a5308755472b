"""What was said before a question."""

from collections.abc import Mapping
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from rag_eval_pipeline.domain.base import Record

MAX_TURNS = 1000
_ROLES = {"human": "user", "customer": "user", "ai": "assistant", "bot": "assistant"}
_ROLES |= {"agent": "assistant", "model": "assistant", "developer": "system"}


class Turn(Record):
    role: Literal["user", "assistant", "system"]
    content: str


def _turn(said: object) -> object:
    """As OpenAI, LangChain, ShareGPT or a pair of role and text has it."""
    if isinstance(said, list | tuple) and len(said) == 2:
        said = {"role": said[0], "content": said[1]}
    if not isinstance(said, Mapping):
        if isinstance(said, Turn):
            return said
        raise ValueError("write each turn with its `role` (user or assistant) and its `content`")
    role = next((said[key] for key in ("role", "speaker", "from", "type") if key in said), None)
    content = next((said[key] for key in ("content", "text", "value") if key in said), None)
    if isinstance(content, list):
        content = "".join(p.get("text", "") if isinstance(p, Mapping) else str(p) for p in content)
    role = str(role).strip().lower()
    return {"role": _ROLES.get(role, role), "content": content}


def is_empty(value: object) -> bool:
    """A field that is left out when empty does not alter the hash of what was stored without it."""
    return not value


History = Annotated[
    tuple[Annotated[Turn, BeforeValidator(_turn)], ...],
    Field(max_length=MAX_TURNS, exclude_if=is_empty),
]
