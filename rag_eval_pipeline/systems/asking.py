"""Putting cases to a system, and turning whatever happens into attempts."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Protocol

from pydantic import ValidationError

from rag_eval_pipeline.domain.base import explain
from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.replies import Attempt, Reply


class Respondent(Protocol):
    """A config, ready to be asked. A fault in its set-up is a `UserError`, not an attempt."""

    def ask(self, cases: Sequence[Case], *, fresh: bool) -> Iterator[Attempt]:
        """One attempt for each case, as they arrive. With `fresh`, none comes from a cache."""

    def close(self) -> None: ...


def read_reply(case: Case, reply: object, latency_ms: float | None) -> Attempt:
    try:
        return Attempt(case_id=case.id, reply=Reply.model_validate(reply), latency_ms=latency_ms)
    except ValidationError as error:
        return Attempt(case_id=case.id, error=f"not a valid reply: {explain(error)}")


def ask_concurrently(
    ask_one: Callable[[Case], Attempt], cases: Sequence[Case], concurrency: int
) -> Iterator[Attempt]:
    pool = ThreadPoolExecutor(concurrency)
    try:
        for future in as_completed([pool.submit(ask_one, case) for case in cases]):
            yield future.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
