"""`prune` gives room back and loses nothing that matters; killed writers' files are cleared."""

import json
import os
import shutil
from uuid import uuid4

import pytest

from rag_eval_pipeline import Project, Refused
from rag_eval_pipeline.calibration.labels import save_label
from rag_eval_pipeline.domain.base import now
from rag_eval_pipeline.domain.rulings import Ruling, content_of
from rag_eval_pipeline.store.history import past_runs
from rag_eval_pipeline.store.rulings import save_ruling
from rag_eval_pipeline.store.runs import load_run
from testbed.shop import Shop, fact, good_reply, missed_reply


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    return Shop(tmp_path_factory.mktemp("pruning") / "shop").configure(retention="0s").promoted()


@pytest.fixture
def shop(template, shop):
    shutil.copytree(template.root, shop.root, dirs_exist_ok=True)
    return shop.configure(retention="0s")


def runs(shop):
    return [run.info.id for run in past_runs(shop.engine().store)]


def gate(shop, word, **options):
    """A pass whose replies are its own."""
    shop.reply(lambda n: good_reply(n) | {"answer": fact(n) + word}, 1)
    return shop.project.gate("app", **options)


def test_only_runs_that_nothing_rests_on_are_removed(shop):
    spare, engine = [gate(shop, "").run_id], shop.engine()
    gate(shop, ".")
    shop.project.deploy("app")
    gate(shop, "..")
    drawn = shop.project.sample_answers("app")[0]
    save_label(engine.workspace, drawn.sample, drawn.id, faithful=True, reviewer="ann")
    spare.append(gate(shop, "..").run_id)  # the same replies, but nobody looked at this run
    gate(shop, "...")
    reply = load_run(engine.store, engine.latest_run("app")).results[0].attempt.reply
    content = content_of(engine.golden("app").cases[0], reply)
    said = {"metric": "faithfulness", "good": True, "reviewer": "ann", "at": now()}
    save_ruling(engine.workspace, Ruling(case_id="c0", content=content, **said))
    gate(shop, "", repeat=2)
    before, status = runs(shop), shop.project.status()

    assert shop.configure(retention="1h").project.prune().runs == ()
    shop.configure(retention="0s")
    assert json.loads(shop.cli("prune", "--dry-run", "--json").stdout)["runs"] == spare
    assert runs(shop) == before
    assert f"Runs removed: 2 ({spare[0]}" in shop.cli("prune").output
    assert runs(shop) == [run for run in before if run not in spare]
    assert shop.project.status() == status
    assert shop.project.show("c0").result.baseline
    assert shop.cli("report", "--out", shop.root / "report.html").exit_code == 0
    shop.project.deploy("app")


def test_a_pass_that_a_later_run_withdrew_does_not_come_back(shop):
    shop.project.gate("app")
    assert not shop.reply(missed_reply, 30).project.gate("app", fast=True).passed
    assert shop.reply().project.gate("app", fast=True).passed
    shop.project.prune()
    with pytest.raises(Refused, match="was blocked"):
        shop.project.deploy("app")


def test_the_file_shrinks_and_keeps_its_schema(shop):
    noise = os.urandom(10**6).hex()
    shop.reply(lambda n: good_reply(n) | {"contexts": [noise]}, 1).project.eval("app")
    shop.reply().project.eval("app")
    query = "SELECT table_name, comment, sql FROM duckdb_tables() ORDER BY ALL"
    tables = shop.engine().store.rows(query)
    done = shop.project.prune()
    assert done.bytes_after < done.bytes_before - 10**6
    assert done.bytes_after == (shop.root / ".rag-eval/store.duckdb").stat().st_size
    assert shop.engine().store.rows(query) == tables


def test_a_killed_writers_files_are_cleared_but_not_a_live_ones(shop):
    names = ["golden/.v2.jsonl", "baselines/.app.jsonl", ".labels.jsonl", ".old.html", ".new.html"]
    *dead, old, new = drafts = [shop.root / f"{name}.{uuid4().hex}.tmp" for name in names]
    users = shop.root / "golden/.notes.tmp"
    for path in (*drafts, users):
        path.write_text("half")
    os.utime(old, (0, 0))
    with shop.engine().workspace.records_lock:
        for path in dead:
            path.write_text("half")
        Project(shop.root).snapshot()
        assert all(path.exists() for path in dead)
    shop.project.snapshot()
    assert {*shop.root.rglob(".*.tmp")} == {new, users}
