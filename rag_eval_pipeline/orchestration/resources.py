"""How a step reaches the project."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from time import monotonic
from typing import Any, cast

import dagster as dg

from rag_eval_pipeline.domain.errors import Refused, UserError
from rag_eval_pipeline.domain.progress import Advance, Progress
from rag_eval_pipeline.domain.spending import Meter
from rag_eval_pipeline.orchestration.last_good import LastingEngine

MAX_COST_TAG = "rag-eval/max_cost"
"""On a run: the US dollars that it may spend. Sensors set it, and so can a person."""

_LOG_EVERY_SECONDS = 10
_RagEval = dg.ResourceParam[Callable[..., LastingEngine]]


@contextmanager
def log_progress(label: str, total: int) -> Iterator[Advance]:
    done, logged = 0, monotonic()

    def advance(amount: int) -> None:
        nonlocal done, logged
        done += amount
        if monotonic() - logged > _LOG_EVERY_SECONDS:
            logged = monotonic()
            dg.get_dagster_logger().info(f"{label}: {done} of {total}")

    yield advance


def project_resource(root: Path, progress: Progress = log_progress) -> dg.ResourceDefinition:
    @dg.resource(description="The rag-eval project, with one spending cap for the whole run.")
    def rag_eval(context: dg.InitResourceContext) -> Callable[..., LastingEngine]:
        cap = context.run.tags.get(MAX_COST_TAG) if context.run else None
        meter = Meter(None if cap is None else float(cap))

        def engine(last_good: bool = False) -> LastingEngine:
            opening = LastingEngine.last_good if last_good else LastingEngine.open
            return opening(root, progress, meter)

        return engine

    return rag_eval


def with_last_good(step: Callable[..., Any]) -> Callable[..., Any]:
    """`with_engine`, for a step that must outlive a mistake in the settings."""
    return with_engine(step, last_good=True)


def with_engine(step: Callable[..., Any], *, last_good: bool = False) -> Callable[..., Any]:
    """Give a step's `engine` the project as it stands now, through the resource `rag_eval`.

    A mistake or a refusal fails the step with its message.
    """

    def call(*context: Any, rag_eval: _RagEval, **inputs: Any) -> Any:
        try:
            result = step(*context, engine=rag_eval(last_good), **inputs)
            return list(result) if inspect.isgenerator(result) else result
        except (UserError, Refused) as error:
            raise dg.Failure(str(error), allow_retries=False) from None

    def generate(*context: Any, **inputs: Any) -> Iterator[Any]:
        yield from call(*context, **inputs)

    # Dagster reads a step's resources, and whether it yields, off the function.
    opened: Any = wraps(step)(generate if inspect.isgeneratorfunction(step) else call)
    own = inspect.signature(step)
    resource = own.parameters["engine"].replace(name="rag_eval", annotation=_RagEval)
    parameters = [resource if p.name == "engine" else p for p in own.parameters.values()]
    opened.__signature__ = own.replace(parameters=parameters)
    opened.__annotations__ = {**step.__annotations__, "rag_eval": _RagEval}
    return cast(Callable[..., Any], opened)
