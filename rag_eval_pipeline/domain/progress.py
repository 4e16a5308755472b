"""How long work tells a front that it is moving."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

Advance = Callable[[int], None]
Progress = Callable[[str, int], AbstractContextManager[Advance]]
"""Called with a label and a total; gives a function to call with each amount done."""


@contextmanager
def silent(label: str, total: int) -> Iterator[Advance]:
    yield lambda done: None
