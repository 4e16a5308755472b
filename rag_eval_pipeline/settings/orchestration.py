"""The `sensors` and `execution` sections, which only Dagster reads."""

from datetime import timedelta
from typing import Literal

from pydantic import Field

from rag_eval_pipeline.settings.base import Duration, Section
from rag_eval_pipeline.settings.endpoints import Variable


class SensorSettings(Section):
    """The runs that sensors start."""

    max_cost: float | None = Field(default=None, ge=0)
    """US dollars that one such run may spend, as `--max-cost` does for a command."""
    reindex_wait: Duration = timedelta(minutes=30)
    """How long a system with a stale index is tried again, at growing intervals. `0s` for never."""


class ExecutionSettings(Section):
    """Where Dagster runs its steps."""

    executor: Literal["in_process", "multiprocess", "celery"] = "in_process"
    """With any but `in_process`, an evaluation is split into shards that run side by side."""
    shards: int = Field(default=4, ge=1, le=1000)
    """How many parts an evaluation is split into."""
    storage: str = ".rag-eval"
    """A folder that every worker can write. The corpus and results pass through its `shards/`."""
    broker_env: Variable = "RAG_EVAL_BROKER"
    """For `celery`: the variable that holds Redis's address, such as redis://HOST:6379/0."""
    lease_seconds: int = Field(default=60, ge=4)
    """For `celery`: how long a worker may be silent before its step is given to another."""
