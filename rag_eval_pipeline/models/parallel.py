"""Blocking calls side by side."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from queue import SimpleQueue
from threading import Thread
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_parallel(
    work: Callable[[Item], Result], items: Iterable[Item], workers: int
) -> Iterator[tuple[Item, Result]]:
    """Each item with its result, as they are ready.

    After a failure nothing more is begun, and what is under way is finished before the failure is
    raised, since it has been paid for. The threads are daemons, unlike those of the standard pool,
    so Ctrl-C does not wait for a slow server.
    """
    waiting = deque(items)
    done: SimpleQueue[tuple[Item, Result] | None] = SimpleQueue()
    failures: list[BaseException] = []

    def serve() -> None:
        try:
            while not failures:
                try:
                    item = waiting.popleft()
                except IndexError:
                    return
                done.put((item, work(item)))
        except BaseException as error:
            failures.append(error)
        finally:
            done.put(None)

    running = min(workers, len(waiting))
    for _ in range(running):
        Thread(target=serve, daemon=True).start()
    try:
        while running:
            if (pair := done.get()) is None:
                running -= 1
            else:
                yield pair
    finally:
        waiting.clear()
    if failures:
        raise failures[0]
