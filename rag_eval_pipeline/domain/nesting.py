"""JSON from outside, held to a depth that all code after it can walk."""

import json
from contextlib import suppress
from typing import Any

MAX_NESTING = 100


class NestingError(ValueError):
    def __init__(self) -> None:
        super().__init__(f"nested deeper than the limit of {MAX_NESTING}")


def loads(text: str | bytes | bytearray) -> Any:
    with suppress(RecursionError):
        value = json.loads(text)
        if isinstance(text, str) and text.count("[") + text.count("{") <= MAX_NESTING:
            return value
        level = [value]
        for _ in range(MAX_NESTING + 1):
            lists = [item for item in level if isinstance(item, list)]
            objects = [item.values() for item in level if isinstance(item, dict)]
            if not (lists or objects):
                return value
            level = [item for items in (*lists, *objects) for item in items]
    raise NestingError
