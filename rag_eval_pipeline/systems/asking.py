"""Putting cases to a system, and turning whatever happens into attempts."""

import asyncio
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from copy import deepcopy
from functools import cache
from inspect import isawaitable
from time import perf_counter

from pydantic import ValidationError

from rag_eval_pipeline.domain.base import explain
from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.protocols import System
from rag_eval_pipeline.domain.replies import Attempt, Reply
from rag_eval_pipeline.models.parallel import in_parallel
from rag_eval_pipeline.store.cache import Cache
from rag_eval_pipeline.systems.shapes import as_reply
from rag_eval_pipeline.systems.worker import keywords, plain

MAX_REPLY_BYTES = 20_000_000
TOO_LARGE = f"the reply is over the limit of {MAX_REPLY_BYTES:,} bytes"


class Respondent(ABC):
    """A config, ready to be asked. A fault in its set-up is a `UserError`, not an attempt."""

    imports: Mapping[str, str] = {}
    """The hash of each file of the user's that it was seen to load, by path."""

    @abstractmethod
    def ask(self, cases: Sequence[Case], *, fresh: bool) -> Iterator[Attempt]:
        """One attempt for each case, as they arrive. With `fresh`, none comes from a cache."""

    def doubts(self, cases: Sequence[Case]) -> list[str]:
        """What `check` should warn of, once it has been asked."""
        return []

    def close(self) -> None:  # noqa: B027
        """Most hold nothing open."""


class FunctionRespondent(Respondent):
    """A `System` in this process, which is made only if the cache lacks a reply."""

    def __init__(self, connect: Callable[[], System], replies: Cache | None) -> None:
        self._connect, self._cache = cache(connect), replies
        self._loop = asyncio.Runner()

    def ask(self, cases: Sequence[Case], *, fresh: bool) -> Iterator[Attempt]:
        for case in cases:
            key = case.identity
            if self._cache and not fresh and (attempt := self._cache.get(key, Attempt)):
                yield attempt.model_copy(update={"case_id": case.id, "cached": True})
                continue
            attempt = self._call(self._connect(), case)
            if self._cache and attempt.reply:
                self._cache.put(key, attempt)
            yield attempt

    def doubts(self, cases: Sequence[Case]) -> list[str]:
        return untaken(cases, keywords(self._connect()))

    def close(self) -> None:
        self._loop.close()

    def _call(self, system: System, case: Case) -> Attempt:
        start = perf_counter()
        try:
            given = {name: extras(case)[name] for name in keywords(system)}
            if isawaitable(reply := system(case.question, **given)):
                reply = self._loop.get_loop().run_until_complete(reply)
            elapsed = (perf_counter() - start) * 1000
            return read_reply(case, json.loads(json.dumps(reply, default=plain)), elapsed)
        except UserError:
            raise
        except Exception as error:
            return Attempt(case_id=case.id, error=f"{type(error).__name__}: {error}")


def extras(case: Case) -> dict[str, object]:
    """What a function gets by keyword, if it takes it. Copies, since it may change them."""
    return {"history": case.messages[:-1], "vars": deepcopy(case.vars)}


def untaken(cases: Sequence[Case], taken: Collection[str]) -> list[str]:
    names = (name for name in ("history", "vars") if name not in taken)
    return unsent(cases, {name: f"A function gets it as its parameter `{name}`." for name in names})


def unsent(cases: Sequence[Case], fixes: Mapping[str, str | None]) -> list[str]:
    """`fixes` names each field of a case that the system is not given, and how it could be."""
    return [
        f"{count} of {len(cases)} cases have `{name}`, which the system is not given. {fix}"
        for name, fix in fixes.items()
        if fix and (count := sum(bool(getattr(case, name)) for case in cases))
    ]


def read_reply(case: Case, reply: object, latency_ms: float | None) -> Attempt:
    try:
        read = Reply.model_validate(as_reply(reply))
        return Attempt(case_id=case.id, reply=read, latency_ms=latency_ms)
    except ValidationError as error:
        fault = explain(error)
        if not error.errors()[0]["loc"] and "limit" not in fault:
            fault = f"it needs `answer`, `contexts` or `steps`, but is {outline(reply)}"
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
