"""Results that can be made again, kept by content."""

import hashlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from rag_eval_pipeline.domain.base import digest
from rag_eval_pipeline.store.files import write_atomically

ModelT = TypeVar("ModelT", bound=BaseModel)


class Cache:
    """A file for each key. Readers need no lock, and the folder can be copied or deleted."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def section(self, name: str) -> "Cache":
        return Cache(self.folder / name)

    def turn(self, key: str) -> FileLock:
        """Held around slow work, so that a process which needs the same waits for the result."""
        return FileLock(self.folder / f"{key}.lock")

    def get_bytes(self, key: str) -> bytes | None:
        try:
            return self.path(key).read_bytes()
        except FileNotFoundError:
            return None

    def put_bytes(self, key: str, data: bytes) -> None:
        write_atomically(self.path(key), data, durable=False)

    def get(self, key: str, model: type[ModelT]) -> ModelT | None:
        """The value under `key`. A damaged entry is a miss."""
        data = self.get_bytes(key)
        try:
            return model.model_validate_json(data) if data else None
        except ValidationError:
            return None

    def put(self, key: str, value: BaseModel) -> None:
        self.put_bytes(key, value.model_dump_json(exclude_none=True).encode())

    def kept(
        self, name: str, sources: Iterable[str], model: type[ModelT], make: Callable[[], ModelT]
    ) -> ModelT:
        """The value that this code made from these `sources`; else a new one in its place."""
        cache, key = self.section("derived"), digest(name)
        hashes = [hashlib.sha256(source.encode()).hexdigest() for source in sources]
        label = digest(code_id(), hashes).encode()
        if (data := cache.get_bytes(key) or b"").startswith(label):
            with suppress(ValidationError):
                return model.model_validate_json(data.removeprefix(label))
        value = make()
        with suppress(OSError):  # a full disk is no reason to fail a reading
            cache.put_bytes(key, label + value.model_dump_json().encode())
        return value

    def path(self, key: str) -> Path:
        return self.folder / key[:2] / key


@cache
def code_id() -> str:
    """Of this package's source, so that no result outlives the code that worked it out."""
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:16]
