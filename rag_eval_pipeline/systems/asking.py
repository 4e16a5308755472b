"""Putting cases to a system, and turning whatever happens into attempts."""

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

from pydantic import ValidationError

from rag_eval_pipeline.domain.base import explain
from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.replies import Attempt, Reply
from rag_eval_pipeline.models.parallel import in_parallel
from rag_eval_pipeline.systems.shapes import as_reply

MAX_REPLY_BYTES = 20_000_000
TOO_LARGE = f"the reply is over the limit of {MAX_REPLY_BYTES:,} bytes"


class Respondent(Protocol):
    """A config, ready to be asked. A fault in its set-up is a `UserError`, not an attempt."""

    def ask(self, cases: Sequence[Case], *, fresh: bool) -> Iterator[Attempt]:
        """One attempt for each case, as they arrive. With `fresh`, none comes from a cache."""

    def close(self) -> None: ...


def read_reply(case: Case, reply: object, latency_ms: float | None) -> Attempt:
    reply = as_reply(reply)
    try:
        return Attempt(case_id=case.id, reply=Reply.model_validate(reply), latency_ms=latency_ms)
    except ValidationError as error:
        fault = explain(error)
        if not isinstance(reply, dict) or reply.get("contexts") is None:
            fault = f"it needs `contexts`, but is {outline(reply)}"
        return Attempt(case_id=case.id, error=f"not a valid reply: {fault}")


def outline(value: object, depth: int = 3) -> str:
    """The structure of a JSON value without its content, which is the same from case to case."""
    if isinstance(value, dict | list) and not depth:
        return "..."
    if isinstance(value, dict):
        keys = list(value)[:12]
        return "{" + ", ".join(f"{key}: {outline(value[key], depth - 1)}" for key in keys) + "}"
    if isinstance(value, list):
        return f"[{outline(value[0], depth - 1) if value else ''}]"
    return {str: "text", bool: "flag", type(None): "null"}.get(type(value), "number")


def ask_concurrently(
    ask_one: Callable[[Case], Attempt], cases: Sequence[Case], concurrency: int
) -> Iterator[Attempt]:
    return (attempt for _, attempt in in_parallel(ask_one, cases, concurrency))
