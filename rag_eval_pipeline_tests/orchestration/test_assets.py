from pathlib import Path
from types import SimpleNamespace

import pytest

from rag_eval_pipeline.orchestration import build_definitions, golden_assets
from rag_eval_pipeline_tests.support.moody import promote_moody
from testbed.shop import case, missed_reply

GATES = ["abstention_gate", "budget_gate", "coverage_gate", "generation_gate", "retrieval_gate"]


def made(result):
    return {event.asset_key.to_user_string() for event in result.get_asset_materialization_events()}


def stopped_by(result):
    checks = result.get_asset_check_evaluations()
    return [c.check_name for c in checks if not c.passed and c.severity.value == "ERROR"]


def records(shop):
    paths = [*shop.root.glob("golden/*"), *shop.root.glob("baselines/*")]
    return {path: path.read_bytes() for path in paths}


def test_the_graph(shop):
    graph = build_definitions(shop.project).resolve_asset_graph()
    nodes = {node.key.to_user_string(): node for node in graph.asset_nodes}
    assert {
        n: sorted(k.to_user_string() for k in node.parent_keys) for n, node in nodes.items()
    } == {
        "corpus_snapshot": [],
        "candidates": ["corpus_snapshot"],
        "review_sample": ["candidates"],
        "golden_version": ["review_sample"],
        "eval_results": ["corpus_snapshot", "golden_version"],
        "baseline": [],
        "verdict": ["baseline", "eval_results"],
        "deployment": ["verdict"],
    }
    assert all(node.description for node in nodes.values())
    blocking = sorted(
        key.name for key in graph.asset_check_keys if graph.get_check_spec(key).blocking
    )
    assert blocking == sorted([*GATES, "corpus_expectations", "golden_expectations"])


def test_materialize_all_twice_changes_no_record_and_deploys_once(shop, promoted, materialize):
    shop.add_cases([{**case(0), "id": "waits-for-review"}])
    before = records(shop)
    assert all("deployment" in made(materialize()) for _ in range(2))
    assert records(shop) == before
    with shop.engine().workspace.store.transaction() as db:
        assert db.execute("SELECT count(*) FROM releases").fetchone() == (1,)


def test_a_first_run_ends_green_and_waits_for_review(shop, materialize):
    shop.add_cases()
    result = materialize()
    assert result.success
    assert made(result) == {"corpus_snapshot", "candidates", "review_sample", "baseline"}


def test_a_failed_gate_stops_deployment(shop, promoted, materialize):
    shop.reply(missed_reply, 10)
    result = materialize()
    assert (result.success, stopped_by(result)) == (False, ["retrieval_gate"])
    assert "deployment" not in made(result)


def test_the_lucky_last_repeat_of_a_blocked_gate_is_not_deployed(shop, materialize):
    promote_moody(shop)(10)
    assert shop.project.gate("app", repeat=2).verdict == "blocked"
    result = materialize("verdict", "deployment")
    assert stopped_by(result) == ["retrieval_gate"]
    assert "deployment" not in made(result)


def test_a_missing_baseline_fails_coverage_until_the_promote_job(shop, materialize):
    shop.frozen()
    assert stopped_by(materialize()) == ["coverage_gate"]
    assert not (shop.root / "baselines").exists()
    assert materialize(job="promote").success
    assert materialize().success


def test_the_promote_job_takes_a_reason_from_the_launchpad(shop, promoted, materialize):
    old = shop.reply(missed_reply, 10).engine().baseline("app")
    refusal = materialize(job="promote").failure_data_for_node("baseline").error.message
    assert "set `ops.baseline.config.reason` in the run's Config" in refusal
    assert not materialize("baseline", baseline={"reason": "not in that job"}).success
    assert shop.engine().baseline("app") == old
    assert materialize(job="promote", baseline={"reason": "cheaper"}).success
    assert shop.engine().baseline("app").promotion.reason == "cheaper"


def test_a_count_from_the_launchpad_still_writes_cases(shop, materialize, monkeypatch):
    asked, made = [], SimpleNamespace(model="a stand-in", written=0, wanted=3)
    monkeypatch.setattr(golden_assets, "generate", lambda *given: asked.append(given[-1]) or made)
    shop.add_cases()
    assert materialize(job="new_golden_version", partition=None, candidates={"count": 3}).success
    assert asked == [3]


@pytest.mark.parametrize("history", ["no gate", "failed gate", "edited after a pass"])
def test_deployment_alone_is_refused(shop, promoted, materialize, history):
    if history != "no gate":
        shop.reply(missed_reply, 10 if history == "failed gate" else 0).project.gate("app")
    if history == "edited after a pass":
        shop.reply(missed_reply, 1)
    result = materialize("deployment")
    assert (result.success, made(result)) == (False, set())
    assert "was not deployed" in result.failure_data_for_node("deployment").error.message


@pytest.mark.parametrize(("misses", "warmed"), [(0, True), (10, False)])
def test_the_manuals_asset_runs_only_below_a_deploy(shop, promoted, misses, warmed):
    shop.reply(missed_reply, misses)
    manual = (Path(__file__).parents[2] / "docs/dagster.md").read_text()
    example, names = manual.split("```python")[1].split("```")[0], {}
    exec(example.replace("path/to/project", str(shop.root)), names)
    job = names["defs"].resolve_job_def("__ASSET_JOB")
    result = job.execute_in_process(partition_key="app", raise_on_error=False)
    assert ("warm_cache" in made(result)) == warmed


def test_a_project_without_a_corpus_reaches_a_deploy(shop, materialize):
    del shop.settings["corpus"]
    shop.configure().promoted([case(n) | {"evidence": []} for n in range(5)])
    result = materialize()
    assert (result.success, "deployment" in made(result)) == (True, True)
