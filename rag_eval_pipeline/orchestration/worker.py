"""The Celery app of a worker: `celery --app rag_eval_pipeline.orchestration.worker worker`.

It serves the project that RAG_EVAL_PROJECT names.
"""

import logging
import os
import time
from importlib import import_module
from pathlib import Path
from typing import Any

from celery import bootsteps
from celery.worker import state
from dagster_celery.make_app import make_app
from dagster_celery.tasks import create_task

from rag_eval_pipeline.engine import Engine
from rag_eval_pipeline.orchestration.executors import celery_arguments

_settings = Engine.open(Path(os.environ.get("RAG_EVAL_PROJECT", "."))).settings.execution


class _Lease(bootsteps.StartStopStep):  # type: ignore[misc]
    """Keeps a living worker's steps from being given to another.

    Celery on Redis hands a step on after a fixed time, whether its worker is dead or only busy. So
    that time would have to exceed the longest shard, and a run would wait as long for a lost one.
    """

    requires = ("celery.worker.consumer.tasks:Tasks",)
    _timer = None

    def start(self, consumer: Any) -> None:
        channel = consumer.task_consumer.channel
        self._timer = consumer.timer.call_repeatedly(_settings.lease_seconds / 4, _renew, [channel])

    def stop(self, consumer: Any) -> None:
        if self._timer:
            self._timer.cancel()


def _renew(channel: Any) -> None:
    if held := {request.message.delivery_tag: time.time() for request in state.reserved_requests}:
        with channel.conn_or_acquire() as redis:
            redis.zadd(channel.unacked_index_key, held, xx=True)


# Loaded here once, and not again in the process that each step gets.
import_module("rag_eval_pipeline.orchestration.definitions")
# It logs each request's address, which may hold a secret.
logging.getLogger("httpx2").setLevel(logging.WARNING)

app = make_app(celery_arguments(_settings))
app.steps["consumer"].add(_Lease)
create_task(app)
