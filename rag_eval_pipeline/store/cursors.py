"""How far something has been read or checked."""

from typing import TypeVar

from pydantic import BaseModel

from rag_eval_pipeline.store.database import Store

ModelT = TypeVar("ModelT", bound=BaseModel)


def read_cursor(store: Store, name: str, model: type[ModelT]) -> ModelT | None:
    return store.record(model, "SELECT record FROM cursors WHERE name = ?", name)


def write_cursor(store: Store, name: str, cursor: BaseModel) -> None:
    store.rows("INSERT OR REPLACE INTO cursors VALUES (?, ?)", name, cursor.model_dump_json())
