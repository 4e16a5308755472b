"""The DuckDB file: short transactions behind one file lock, and numbered migrations."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from time import monotonic, sleep
from typing import Any, TypeVar

import duckdb
from duckdb import DuckDBPyConnection as Connection
from filelock import FileLock, Timeout
from pydantic import BaseModel

from rag_eval_pipeline.domain.errors import NO_ROOM, UserError

ModelT = TypeVar("ModelT", bound=BaseModel)
MIGRATIONS = Path(__file__).parent / "migrations"

# Our own processes queue on the lock and soon let go. Another program's hold may never end.
LOCK_WAIT_SECONDS = 120.0
HOLDER_WAIT_SECONDS = 10.0
_BATCH_CHARS = 2_000_000
_STREAMED_ROWS = 2048
_ROW_GROUP = 4096
"""Rows that DuckDB holds in memory before it writes them. Its default would be a whole corpus."""


class Store:
    """DuckDB admits one process at a time, so never keep a transaction open across slow work."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = FileLock(path.with_suffix(".lock"))
        self._idle: list[Connection] = []
        """Without the file. Starting DuckDB takes longer than most transactions."""

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """A connection whose writes all land, or none of them."""
        with self._turn(), ExitStack() as on_failure:
            db = on_failure.enter_context(self._idle.pop() if self._idle else self._connect())
            self._attach(db)
            self._migrate(db)
            db.begin()
            yield db
            db.commit()
            db.execute("USE memory; DETACH store; RESET memory_limit; RESET threads")
            on_failure.pop_all()
            self._idle.append(db)

    def compact(self) -> None:
        """DuckDB never gives back the room of deleted rows, so copy the rest to a new file."""
        new = self.path.with_suffix(".compacted")
        with self._turn():
            try:
                for left in (new, new.with_suffix(".compacted.wal")):
                    left.unlink(missing_ok=True)
                with self._connect() as db:
                    self._attach(db)
                    db.execute(f"CHECKPOINT; {_attaching(new, 'compacted')}")
                    db.execute("COPY FROM DATABASE store TO compacted; CHECKPOINT compacted")
                new.replace(self.path)
            finally:
                new.unlink(missing_ok=True)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        try:
            with self._lock.acquire(LOCK_WAIT_SECONDS, poll_interval=0.02):
                yield
        except duckdb.Error as error:
            _raise_if_full(error, self.path)
            raise
        except Timeout:
            raise UserError(
                f"Another rag-eval process has held {self.path} for {LOCK_WAIT_SECONDS:.0f} "
                "seconds. Let it finish, or stop it, and run this again."
            ) from None

    def rows(self, query: str, *parameters: object, **named: object) -> list[tuple[Any, ...]]:
        """One statement, in a transaction of its own."""
        with self.transaction() as db:
            return db.execute(query, named or list(parameters)).fetchall()

    def record(self, model: type[ModelT], query: str, *parameters: object) -> ModelT | None:
        """The JSON in the first row of a query's result."""
        rows = self.rows(query, *parameters)
        return model.model_validate_json(rows[0][0]) if rows else None

    def add(self, table: str, *values: object) -> None:
        with self.transaction() as db:
            add(db, table, *values)

    def _connect(self) -> Connection:
        return duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                # Users query the store with whichever DuckDB shell they have.
                "storage_compatibility_version": "v1.4.0",
                "temp_directory": f"{self.path}.tmp",
            }
        )

    def _attach(self, db: Connection) -> None:
        deadline = monotonic() + HOLDER_WAIT_SECONDS
        while True:
            try:
                db.execute(f"{_attaching(self.path, 'store')}; USE store")
                return
            except (duckdb.IOException, duckdb.ResourceInUseException) as error:
                _raise_if_full(error, self.path)
                held = "lock" in str(error) or isinstance(error, duckdb.ResourceInUseException)
                if not held or monotonic() > deadline:
                    fix = "Close the program that holds it" if held else "Move it aside"
                    raise UserError(
                        f"Cannot open the store. {error}\n{fix}, and run this again."
                    ) from None
                sleep(0.2)

    def _migrate(self, db: Connection) -> None:
        db.execute("CREATE TABLE IF NOT EXISTS migrations (version INTEGER PRIMARY KEY, name TEXT)")
        applied = {
            version for (version,) in db.execute("SELECT version FROM migrations").fetchall()
        }
        known = {int(file.name[:4]): file for file in sorted(MIGRATIONS.glob("*.sql"))}
        if applied - known.keys():
            raise UserError(f"{self.path} was written by a newer rag-eval. Upgrade to open it.")
        for version, file in known.items():
            if version not in applied:
                db.begin()
                db.execute(file.read_text(encoding="utf-8"))
                add(db, "migrations", version, file.stem)
                db.commit()


def _attaching(path: Path, name: str) -> str:
    """Only `ATTACH` can set the size of a row group, and it takes no parameters."""
    quoted = str(path).replace("'", "''")
    return f"ATTACH '{quoted}' AS {name} (ROW_GROUP_SIZE {_ROW_GROUP})"


def _raise_if_full(error: duckdb.Error, path: Path) -> None:
    """DuckDB passes on the system's words, but not its error number."""
    for number in NO_ROOM:
        if os.strerror(number) in str(error):
            raise OSError(number, os.strerror(number), str(path)) from None


def add(db: Connection, table: str, *values: object) -> None:
    """Append one row, in the order of the table's columns."""
    db.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(values))})", values)


def insert(db: Connection, table: str, rows: Sequence[Mapping[str, object]]) -> None:
    """Append rows by column name, in batches: some forty times as fast as a row at a time.

    They go as JSON, since Arrow would import pandas, which takes a third of a second.
    """
    batch, size = list[str](), 0
    for number, row in enumerate(rows, 1):
        batch.append(json.dumps(row, default=str, ensure_ascii=False))
        size += len(batch[-1])
        if size > _BATCH_CHARS or number == len(rows):
            shape = json.dumps([dict.fromkeys(row, "VARCHAR")])
            read = f"SELECT unnest(from_json_strict(?, '{shape}'), recursive := true)"
            db.execute(f"INSERT INTO {table} BY NAME {read}", [f"[{','.join(batch)}]"])
            batch, size = [], 0


def stream(
    db: Connection, table: str, columns: Sequence[str], rows: Iterable[Mapping[str, object]]
) -> None:
    """`insert` for much text, a few rows at a time. They are stored in no particular order."""
    import pyarrow as pa

    schema, waiting = pa.schema((name, pa.string()) for name in columns), iter(rows)
    parts = iter(lambda: list(islice(waiting, _STREAMED_ROWS)), [])
    batches = (pa.RecordBatch.from_pylist(part, schema) for part in parts)
    db.register("batch", pa.RecordBatchReader.from_batches(schema, batches))
    db.execute("SET preserve_insertion_order = false")  # so that all cores compress
    db.execute(f"INSERT INTO {table} BY NAME SELECT * FROM batch")
    db.execute("RESET preserve_insertion_order")
    db.unregister("batch")


def among(column: str) -> str:
    """A condition: the column is in the second parameter, which `listed` makes."""
    return f"""($2 = 'null' OR {column} IN (SELECT unnest(from_json($2, '["TEXT"]'))))"""


def listed(names: Iterable[str] | None) -> str:
    """None is for all. As JSON, a long list is bound far faster."""
    return json.dumps(None if names is None else [*names])


def utc(moment: datetime) -> datetime:
    """Timestamps are stored in UTC without a zone, which every DuckDB client can read."""
    return moment.astimezone(UTC).replace(tzinfo=None)
