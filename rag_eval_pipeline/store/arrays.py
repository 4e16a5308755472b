"""NumPy arrays in the cache."""

from collections.abc import Callable
from contextlib import suppress
from io import BytesIO
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from rag_eval_pipeline.store.cache import Cache

Arrays = dict[str, NDArray[Any]]


def kept_arrays(cache: Cache, key: str, source: str, make: Callable[[], Arrays]) -> Arrays:
    """The arrays under `key` if they were made from `source`; else new ones, in their place."""
    with cache.turn(key):
        with suppress(BadZipFile, EOFError, KeyError, ValueError):  # missing or damaged
            saved = np.load(BytesIO(cache.get_bytes(key) or b""))
            if saved["source"] == source:
                return {name: saved[name] for name in saved if name != "source"}
        arrays, file = make(), BytesIO()
        np.savez(file, allow_pickle=False, source=source, **arrays)
        cache.put_bytes(key, file.getvalue())
        return arrays
