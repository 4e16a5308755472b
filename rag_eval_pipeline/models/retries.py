"""Sending a request again, to a model's endpoint or to a user's service."""

import random
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from email.utils import parsedate_to_datetime
from threading import Event
from typing import Any, TypeVar

from rag_eval_pipeline.domain.base import now

T = TypeVar("T")
_FIRST_WAIT_SECONDS, _LONGEST_BACKOFF_SECONDS = 0.1, 4.0
_OUTAGE = 5
"""After so many requests in a row have failed for good, none is retried until one succeeds."""


@dataclass
class RequestError(Exception):
    reason: str
    retries: int = 0
    """How often a request that fails in this way is worth repeating."""
    wait: float = 0
    """The seconds that the server asked for."""
    patience: float = 1
    """Times the usual backoff."""
    unreachable: bool = False
    remedy: str = ""
    """For one that is unreachable, where starting the server would not help."""


class Retrier:
    """Safe to share between threads. Setting `closed` ends every wait."""

    def __init__(self, retries: int) -> None:
        self._retries = retries
        self._given_up = 0
        self.closed = Event()

    def send(self, request: Callable[[], T]) -> T:
        """The result of `request`, or its last `RequestError`."""
        alike = Counter[int]()
        while True:
            try:
                result, self._given_up = request(), 0
                return result
            except RequestError as error:
                tried = alike.total()
                alike[error.retries] += 1
                spent = tried >= self._retries or alike[error.retries] > error.retries
                hopeless = self._given_up >= _OUTAGE and not error.wait
                backoff = min(_LONGEST_BACKOFF_SECONDS, _FIRST_WAIT_SECONDS * 2**tried)
                wait = error.wait or backoff * error.patience * random.uniform(0.5, 1.5)
                if spent or hopeless or self.closed.wait(wait):
                    self._given_up += 1
                    raise


def retry_after(headers: Any) -> float:
    """The seconds that the server asks us to wait, or 0."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(ValueError):
            return max(0.0, float(headers.get(name, "")) * unit)
    with suppress(ValueError, TypeError):
        moment: datetime = parsedate_to_datetime(headers.get("retry-after", ""))
        return max(0.0, (moment - now()).total_seconds())
    return 0.0
