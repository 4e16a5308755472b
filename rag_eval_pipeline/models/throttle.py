"""How many requests may be in flight."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Condition
from time import monotonic

_GROWTH = 0.25


class Throttle:
    """A window that halves when the server pushes back, and creeps open again with each success."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._window = float(limit)
        self._in_flight = 0
        self._halved_at = 0.0
        self._paused_until = 0.0
        self._changed = Condition()

    @contextmanager
    def slot(self) -> Iterator[None]:
        with self._changed:
            while (pause := self._paused_until - monotonic()) > 0 or self._is_full():
                self._changed.wait(pause if pause > 0 else None)
            self._in_flight += 1
        try:
            yield
        finally:
            with self._changed:
                self._in_flight -= 1
                self._changed.notify_all()

    def widen(self) -> None:
        with self._changed:
            self._window = min(self._limit, self._window + _GROWTH)

    def back_off(self, sent_at: float, pause: float) -> None:
        """A request got a 429. Those that were sent together halve the window only once."""
        with self._changed:
            self._paused_until = max(self._paused_until, monotonic() + pause)
            if sent_at >= self._halved_at:
                self._window, self._halved_at = max(1.0, self._window / 2), monotonic()

    def _is_full(self) -> bool:
        return self._in_flight >= int(self._window)
