"""From the `execution` settings to a Dagster executor."""

import os
from typing import Any

import dagster as dg

from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.extras import require_extra
from rag_eval_pipeline.settings.orchestration import ExecutionSettings

STORE_QUEUE = "store"


def executor_for(settings: ExecutionSettings) -> dg.ExecutorDefinition:
    match settings.executor:
        case "in_process":
            # A process for each step would cost seconds apiece, and load each model again.
            return dg.in_process_executor
        case "multiprocess":
            return dg.multiprocess_executor.configured({"max_concurrent": settings.shards})
        case "celery":
            require_extra("cluster", "`execution.executor: celery`")
            from dagster_celery import celery_executor

            # By the variable's name, so that Dagster stores no password with a run.
            redis = {"env": settings.broker_env}
            config = {"broker": redis, "backend": redis, "config_source": _options(settings)}
            executor: dg.ExecutorDefinition = celery_executor.configured(config)
            return executor


def celery_arguments(settings: ExecutionSettings) -> dict[str, Any]:
    """For a worker's app, which must agree with the executor's."""
    require_extra("cluster", "`execution.executor: celery`")
    redis = os.environ.get(settings.broker_env, "")
    if not redis.startswith(("redis://", "rediss://")):
        raise UserError(f"Set {settings.broker_env} to Redis's address: redis://HOST:6379/0.")
    return {"broker": redis, "backend": redis, "config_source": _options(settings)}


def _options(settings: ExecutionSettings) -> dict[str, Any]:
    lease = settings.lease_seconds
    return {
        "task_default_queue": STORE_QUEUE,
        # A step leaves the queue only when it is done, so another worker takes over a lost one.
        "task_acks_late": True,
        "task_reject_on_worker_lost": True,
        "broker_transport_options": {
            "visibility_timeout": lease,
            "unacked_mutex_expire": lease,
            "unacked_restore_interval": max(1, lease // 4),
            "unacked_restore_throttle": 1,
            "max_retries": 3,
        },
        "worker_prefetch_multiplier": 1,
        # A new process for each step, which loads today's settings and the user's own judge.
        "worker_max_tasks_per_child": 1,
        "worker_redirect_stdouts": False,
    }
