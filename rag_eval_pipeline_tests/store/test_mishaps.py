"""A kill or a full disk leaves a project in its old state or its new one, never between."""

import random
import shutil

import pytest
from typer.testing import CliRunner

from rag_eval_pipeline.cli.app import app
from rag_eval_pipeline.engine import Engine
from rag_eval_pipeline.golden.draft import Draft
from rag_eval_pipeline.golden.versions import latest_version
from rag_eval_pipeline.store.baselines import load_baseline
from rag_eval_pipeline_tests.support import mishaps
from testbed.shop import Shop, case

COMMANDS = {
    "snapshot": ["snapshot"],
    "freeze": ["freeze"],
    "eval": ["eval", "app"],
    "promote": ["promote", "app", "--reason", "a test"],
    "deploy": ["deploy", "app"],
}
KILLS = 10
TABLES = "snapshots snapshot_documents documents runs results scores releases"


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    shop = Shop(tmp_path_factory.mktemp("mishaps") / "shop", size=4)
    shop.configure(deploy={"configs": ["app"], "command": ["true"]}).promoted()
    shop.add_cases([{**case(0), "id": "new", "question": "How dear is item0?"}], verified_by="test")
    shop.project.gate("app")
    return shop.root


@pytest.fixture(params=COMMANDS)
def trial(request, template, tmp_path):
    """A command, and a function that makes a project where it has work to do."""

    def fresh():
        root = tmp_path / "shop"
        shutil.rmtree(root, ignore_errors=True)
        shutil.copytree(template, root)
        if request.param == "snapshot":
            (root / "docs/new.md").write_text("A new page.")
        return root

    return COMMANDS[request.param], fresh


def state(root):
    workspace = Engine.open(root).workspace
    with workspace.store.transaction() as db:
        rows = {t: db.execute(f"SELECT count(*) FROM {t}").fetchone()[0] for t in TABLES.split()}
    return rows | {
        "golden": latest_version(workspace).manifest.name,
        "pending": len(Draft.load(workspace).candidates),
        "reason": load_baseline(workspace, "app").promotion.reason,
    }


def undisturbed(arguments, fresh):
    old, root = state(fresh()), fresh()
    whole = mishaps.run(root, arguments)
    assert whole["code"] == 0, whole["said"]
    new = state(root)
    assert new != old
    return old, new, whole


def assert_recovers(root, arguments, old, new):
    found = state(root)
    assert found in (old, new)
    again = CliRunner().invoke(app, [*arguments, "--project", str(root)])
    if found == old:
        assert (again.exit_code, state(root)) == (0, new), again.stderr
    else:
        assert again.exit_code == 0 or "Nothing has changed" in again.stderr


def test_a_kill_at_any_moment_or_a_disk_with_no_room(trial):
    arguments, fresh = trial
    old, new, whole = undisturbed(arguments, fresh)
    chance = random.Random(0)
    # The writes come last, and are too brief for a clock alone to hit.
    moments = [{"kill_at_step": step} for step in range(whole["steps"], 0, -1)][: KILLS - 3]
    while len(moments) < KILLS:
        moments.append({"kill_after": chance.uniform(0, whole["seconds"])})
    for moment in moments:
        root = fresh()
        assert mishaps.run(root, arguments, **moment) is None or "kill_after" in moment
        assert_recovers(root, arguments, old, new)

    for room in (0, 300):
        root = fresh()
        result = mishaps.run(root, arguments, room=room)
        assert result["code"] == 2
        assert "Free some space" in result["said"]
        assert_recovers(root, arguments, old, new)
