"""The script that calls a user's function in a process of its own: a JSON line in, one out.

It imports nothing but the standard library, so it runs under any interpreter.
"""

from __future__ import annotations

import asyncio
import dataclasses
import inspect
import json
import os
import pkgutil
import sys
import time
from typing import Any


def plain(value: Any) -> Any:
    """What `json` cannot write by itself."""
    if hasattr(value, "model_dump"):
        return value.model_dump()
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    return str(value)


def serve(target: str) -> None:
    # Keep the pipes for ourselves: what the user's code prints goes to standard error.
    requests = os.fdopen(os.dup(0), encoding="utf-8")
    responses = os.fdopen(os.dup(1), "w", encoding="utf-8", buffering=1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.path[:0] = [os.getcwd()]
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    try:
        function = pkgutil.resolve_name(target)
    except Exception as error:
        print(json.dumps({"error": f"{type(error).__name__}: {error}"}), file=responses)
        return
    print("{}", file=responses)
    for request in requests:
        try:
            start = time.perf_counter()
            reply = function(json.loads(request))
            if inspect.isawaitable(reply):
                reply = loop.run_until_complete(reply)
            elapsed = (time.perf_counter() - start) * 1000
            response = json.dumps({"reply": reply, "latency_ms": elapsed}, default=plain)
        except Exception as error:
            response = json.dumps({"error": f"{type(error).__name__}: {error}"})
        print(response, file=responses)


if __name__ == "__main__":
    serve(sys.argv[1])
