"""The script that calls a user's function in a process of its own: a JSON line in, one out.

It imports nothing but the standard library, so it runs under any Python from 3.9 on.
"""

from __future__ import annotations

import asyncio
import dataclasses
import inspect
import json
import os
import pkgutil
import signal
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from typing import Any

STANDARD = os.path.dirname(os.path.realpath(os.__file__))
SCRATCH = os.path.realpath(tempfile.gettempdir())


def plain(value: Any) -> Any:
    """What `json` cannot write by itself."""
    if hasattr(value, "source_nodes"):
        # A LlamaIndex response that streams gives its text only to `str`.
        text = str(value) if hasattr(value, "response_txt") else getattr(value, "response", None)
        return {"response": text, "source_nodes": value.source_nodes}
    if hasattr(value, "node") and hasattr(value, "score"):
        return value.node
    if hasattr(value, "get_content") and hasattr(value, "node_id"):
        known = {name: getattr(value, name, None) for name in ("metadata", "ref_doc_id")}
        return {"text": value.get_content(), "id_": value.node_id, **known}
    if hasattr(value, "page_content"):
        return {name: getattr(value, name, None) for name in ("page_content", "metadata", "id")}
    if hasattr(value, "model_dump"):
        return value.model_dump()
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterator):
        return list(value)
    kind: Any = type(value)
    if kind.__str__ is object.__str__ and hasattr(value, "__dict__"):
        return {name: item for name, item in vars(value).items() if not name.startswith("_")}
    return str(value)


def load(target: str) -> Any:
    function = pkgutil.resolve_name(target)
    if not callable(function):
        methods = [name for name in ("invoke", "query", "retrieve") if hasattr(function, name)]
        hint = f"; try {target}.{methods[0]}" if methods else ""
        raise TypeError(f"it is a {type(function).__name__}, which cannot be called{hint}")
    return function


def keywords(function: Any) -> list[str]:
    """Those that it names. `**kwargs` does not count: a chain hands them on to its model."""
    try:
        parameters = list(inspect.signature(function).parameters.values())[1:]
    except (TypeError, ValueError):
        return []
    named = (p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY))
    return [name for name in named if name in ("history", "vars")]


def new_imports(seen: set[str], started: float) -> list[str]:
    """The files of the user's own modules that were loaded since the last call."""
    names = sys.modules.keys() - seen
    seen |= names
    modules = (sys.modules.get(n) for n in names if n.split(".")[0] != "rag_eval_pipeline")
    files = (getattr(module, "__dict__", {}).get("__file__") for module in modules)
    return [
        path
        for path in (os.path.realpath(file) for file in files if isinstance(file, str))
        if os.path.isfile(path)
        and not (path.startswith(STANDARD) or "site-packages" in path or "dist-packages" in path)
        # Some libraries write a module and import it, as torch does.
        and not (path.startswith(SCRATCH) and os.path.getmtime(path) > started)
    ]


def serve(target: str) -> None:
    # Keep the pipes for ourselves: what the user's code prints goes to standard error.
    requests = os.fdopen(os.dup(0), encoding="utf-8")
    responses = os.fdopen(os.dup(1), "w", encoding="utf-8", buffering=1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which ends us
    sys.path[:0] = [os.getcwd()]
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    seen, started = set(sys.modules), time.time()
    try:
        function = load(target)
    except Exception as error:
        print(json.dumps({"error": f"{type(error).__name__}: {error}"}), file=responses)
        return
    takes = keywords(function)
    print(json.dumps({"imports": new_imports(seen, started), "takes": takes}), file=responses)
    for request in map(json.loads, requests):
        try:
            start = time.perf_counter()
            reply = function(request["question"], **{name: request[name] for name in takes})
            if inspect.isawaitable(reply):
                reply = loop.run_until_complete(reply)
            # Written before the clock is read, since a reply that streams is not yet made.
            written = json.dumps(reply, default=plain, skipkeys=True)
            elapsed = (time.perf_counter() - start) * 1000
            response = f'"reply": {written}, "latency_ms": {elapsed}'
        except Exception as error:
            response = '"error": ' + json.dumps(f"{type(error).__name__}: {error}")
        imports = json.dumps(new_imports(seen, started))
        print(f'{{{response}, "imports": {imports}}}', file=responses)


if __name__ == "__main__":
    serve(sys.argv[1])
