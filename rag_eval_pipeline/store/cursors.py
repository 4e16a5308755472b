"""How far something has been read or checked."""

from typing import TypeVar

from pydantic import BaseModel

from rag_eval_pipeline.store.database import Store

ModelT = TypeVar("ModelT", bound=BaseModel)


def read_cursor(store: Store, name: str, model: type[ModelT]) -> ModelT | None:
    with store.transaction() as db:
        row = db.execute("SELECT record FROM cursors WHERE name = ?", [name]).fetchone()
    return model.model_validate_json(row[0]) if row else None


def write_cursor(store: Store, name: str, cursor: BaseModel) -> None:
    with store.transaction() as db:
        db.execute("INSERT OR REPLACE INTO cursors VALUES (?, ?)", [name, cursor.model_dump_json()])
