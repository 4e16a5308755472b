"""The project's own files: versioned JSON, replaced in one step."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar
from uuid import uuid4

from pydantic import BaseModel, ValidationError

from rag_eval_pipeline.domain import nesting
from rag_eval_pipeline.domain.base import SCHEMA_VERSION, explain
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.text import read_text

Json = dict[str, Any]
ModelT = TypeVar("ModelT", bound=BaseModel)


def write_atomically(path: Path, *parts: bytes, durable: bool = True) -> None:
    """Readers, and whoever comes after a crash, see the old content or the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid4().hex}.tmp")
    try:
        with draft.open("wb") as file:
            file.writelines(parts)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def drafts_in(folder: Path, name: str = "*") -> list[Path]:
    """What writers have begun: those that are at work, and those that were killed."""
    return list(folder.glob(f".{name}.{'[0-9a-f]' * 32}.tmp"))


def to_json(record: BaseModel) -> Json:
    return {"schema_version": SCHEMA_VERSION, **record.model_dump(mode="json", exclude_none=True)}


def write_lines(path: Path, records: Iterable[Json]) -> None:
    lines = (json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    write_atomically(path, "".join(lines).encode())


def read_lines(path: Path) -> list[Json]:
    return parse_lines(read_text(path), path)


def parse_lines(text: str, path: Path) -> list[Json]:
    lines = enumerate(text.split("\n"), 1)
    return [parse_json(line, f"{path}, line {number}") for number, line in lines if line.strip()]


def read_all(model: type[ModelT], path: Path) -> list[ModelT]:
    """Each line of a file of ours, which need not exist yet."""
    return [validate(model, line, path) for line in read_lines(path)] if path.exists() else []


def parse_json(text: str, where: str) -> Json:
    """One of our own records, unless a newer release wrote it."""
    try:
        record = nesting.loads(text)
    except ValueError as error:
        raise UserError(
            f"{where}: not valid JSON ({error}). Finish any merge, or restore it from git."
        ) from None
    if not isinstance(record, dict) or not isinstance(record.get("schema_version"), int):
        raise UserError(f"{where}: not written by rag-eval, since it has no schema_version.")
    if record["schema_version"] > SCHEMA_VERSION:
        raise UserError(f"{where}: written by a newer rag-eval. Upgrade to read it.")
    return record


def validate(model: type[ModelT], record: object, where: object) -> ModelT:
    try:
        return model.model_validate(record)
    except ValidationError as error:
        raise UserError(f"{where}: {explain(error)}.") from None


def validate_lines(model: type[ModelT], text: str, where: object) -> tuple[ModelT, ...]:
    """Of a text that `parse_lines` is known to accept."""
    try:
        return tuple(model.model_validate_json(line) for line in text.split("\n") if line.strip())
    except ValidationError as error:
        raise UserError(f"{where}: {explain(error)}.") from None
