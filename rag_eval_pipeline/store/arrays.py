"""Arrays and bytes in the cache, read only as far as they are used."""

import json
import mmap
import os
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np

from rag_eval_pipeline.store.cache import Cache
from rag_eval_pipeline.store.files import drafts_in, write_atomically

Arrays = dict[str, Any]
"""Each is a flat NumPy array, or bytes that are only ever sliced."""


class FileBytes:
    """Bytes of a file. Unlike the pages of a mapping, what was read does not stay in memory."""

    def __init__(self, file: int, start: int, size: int) -> None:
        self._file, self._start, self._size = os.dup(file), start, size
        weakref.finalize(self, os.close, self._file)

    def __getitem__(self, part: slice) -> bytes:
        start, stop, _ = part.indices(self._size)
        return os.pread(self._file, max(0, stop - start), self._start + start)


def kept_arrays(
    cache: Cache, key: str, serves: Callable[[Arrays], bool], make: Callable[[], Arrays]
) -> Arrays:
    """The arrays under `key` if they still serve; else new ones, in their place."""
    path = cache.path(key)
    with cache.turn(key):
        with suppress(FileNotFoundError, ValueError):  # missing or damaged
            if serves(arrays := _load(path)):
                return arrays
            del arrays
        for draft in drafts_in(path.parent, key):  # it is our turn, so their writers are dead
            draft.unlink()
        _save(path, make())
        return _load(path)


def _save(path: Path, arrays: Arrays) -> None:
    """A line with a checksum and a line of contents, then each array, aligned to 8 bytes."""
    parts, contents, at = list[Any](), {}, 0
    for name, value in arrays.items():
        size = memoryview(value).nbytes
        contents[name] = value.dtype.str if isinstance(value, np.ndarray) else None, at, size
        parts += [value, bytes(-size % 8)]
        at += size + -size % 8
    header = json.dumps(contents).encode()
    parts.insert(0, header + b" " * (7 - len(header) % 8) + b"\n")
    checksum = reduce(lambda so_far, part: crc32(part, so_far), parts, 0)
    write_atomically(path, b"%15d\n" % checksum, *parts, durable=False)


def _load(path: Path) -> Arrays:
    with path.open("rb") as file:
        expected, header = int(file.readline(16)), file.readline()
        start, checksum = file.tell(), crc32(header)
        while block := file.read(2**20):
            checksum = crc32(block, checksum)
        if checksum != expected:
            raise ValueError(f"{path} is damaged")
        mapped = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))[start:]
        arrays: Arrays = {}
        for name, (kind, at, size) in json.loads(header).items():
            if kind:
                arrays[name] = np.frombuffer(mapped[at : at + size], kind)
            elif hasattr(os, "pread"):  # Windows lacks it
                arrays[name] = FileBytes(file.fileno(), start + at, size)
            else:
                arrays[name] = bytes(mapped[at : at + size])
        return arrays
