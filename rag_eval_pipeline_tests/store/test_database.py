import subprocess
import sys
from datetime import datetime

import duckdb
import pytest

from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.store import database
from testbed.shop import case

HOLD = "import duckdb, sys; db = duckdb.connect(sys.argv[1]); print(flush=True); input()"


def test_four_processes_evaluate_while_decisions_are_saved(shop):
    names = ["app", "b", "c", "d"]
    shop.configure(configs={name: {"kind": "builtin"} for name in names}).frozen()
    command = [sys.executable, "-m", "rag_eval_pipeline", "eval", "--project", shop.root]
    processes = [subprocess.Popen([*command, name], stdout=subprocess.DEVNULL) for name in names]
    saved = 0
    while any(process.poll() is None for process in processes):
        saved += shop.add_cases([{**case(0), "id": f"new{saved}"}]).added
    assert [process.returncode for process in processes] == [0] * 4
    assert shop.project.status().candidates == saved
    with shop.engine().workspace.store.transaction() as db:
        assert db.execute("SELECT count(*) FROM results").fetchone() == (4 * shop.size,)


def test_a_shell_that_holds_the_store_is_named(shop, monkeypatch):
    monkeypatch.setattr(database, "HOLDER_WAIT_SECONDS", 0.3)
    shop.project.snapshot()
    command = [sys.executable, "-c", HOLD, shop.root / ".rag-eval/store.duckdb"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        with pytest.raises(UserError, match=f"PID {holder.pid}"):
            shop.project.snapshot()
        holder.communicate(b"\n")


def test_a_connection_in_the_same_program_is_not_written_over(shop, monkeypatch):
    monkeypatch.setattr(database, "HOLDER_WAIT_SECONDS", 0.3)
    shop.project.snapshot()
    with (
        duckdb.connect(shop.root / ".rag-eval/store.duckdb"),
        pytest.raises(UserError, match="Close the program that holds it"),
    ):
        shop.project.snapshot()


def test_a_store_that_duckdb_wrote_with_its_defaults_grows_whole(tmp_path):
    (folder := tmp_path / "Ann's; größe").mkdir()
    store = database.Store(folder / "store.duckdb")
    add = "INSERT INTO documents SELECT range::TEXT, '', 'text' FROM range(?, ?)"
    with store.transaction() as db:
        db.execute(add, [0, 10])
    with duckdb.connect(store.path) as db:
        db.execute(add, [10, 20_000])
    with store.transaction() as db:
        db.execute(add, [20_000, 40_000])
    with duckdb.connect(store.path) as db:
        assert db.execute("SELECT count(DISTINCT digest) FROM documents").fetchone() == (40_000,)
        tags = db.execute("SELECT tags FROM duckdb_databases() WHERE database_name = 'store'")
        assert tags.fetchone() == ({"storage_version": "v1.4.0+"},)


def test_a_failed_transaction_leaves_nothing(tmp_path):
    store = database.Store(tmp_path / "store.duckdb")

    def write_and_fail():
        with store.transaction() as db:
            db.execute("INSERT INTO documents VALUES ('a', 'b', 'c')")
            raise KeyError

    with pytest.raises(KeyError):
        write_and_fail()
    with store.transaction() as db:
        assert db.execute("SELECT count(*) FROM documents").fetchone() == (0,)


def test_a_store_from_a_newer_release_is_left_alone(shop):
    with shop.engine().workspace.store.transaction() as db:
        db.execute("INSERT INTO migrations VALUES (9999, 'future')")
    with pytest.raises(UserError, match="newer rag-eval"):
        shop.project.snapshot()


def test_every_table_says_what_its_rows_are(tmp_path):
    with database.Store(tmp_path / "store.duckdb").transaction() as db:
        bare = db.execute("SELECT table_name FROM duckdb_tables() WHERE comment IS NULL").fetchall()
    assert bare == [("migrations",)]


def test_rows_come_back_as_they_were_inserted(monkeypatch):
    monkeypatch.setattr(database, "_BATCH_CHARS", 100)
    moment = datetime(2026, 1, 2, 3, 4, 5, 678901)
    rows = [
        {"n": n, "text": text, "x": 0.1 + n / 3, "flag": n == 1, "moment": moment}
        for n, text in enumerate(['it\'s "é"\n\0 🙂', "null", "", '{"a": [1]}', None])
    ]
    db = duckdb.connect()
    db.execute("CREATE TABLE t (n INT, text TEXT, x DOUBLE, flag BOOL, moment TIMESTAMP)")
    database.insert(db, "t", rows)
    assert db.execute("FROM t ORDER BY n").fetchall() == [tuple(row.values()) for row in rows]
