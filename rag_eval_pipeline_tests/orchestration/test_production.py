import sys

import dagster as dg
import pytest

from examples.tracing import langfuse_app
from rag_eval_pipeline.orchestration import build_definitions
from rag_eval_pipeline_tests.support.traffic import CarelessRag, import_traces, trace
from testbed.shop import missed_reply, write_jsonl

DAY = 1440
BY_SENSOR = {"dagster/sensor_name": "corpus_changed"}


@pytest.fixture
def webhook(shop, webhook):
    shop.configure(production={"files": ["logs/*.jsonl"], "alerts": {"webhook_env": "ALERT_HOOK"}})
    return webhook


@pytest.fixture
def run_and_notify(shop, instance, materialize):
    """Run a job, and then the sensor that watches how runs end."""

    def run(job, tags, partition=None):
        result = materialize(job=job, partition=partition, tags=tags)
        name = f"notify_on_{'success' if result.success else 'failure'}"
        definitions, ended = build_definitions(shop.project), instance.get_run_by_id(result.run_id)
        context = dg.build_run_status_sensor_context(
            name, result.all_events[-1], instance, ended, resources=definitions.resources
        )
        definitions.resolve_sensor_def(name)(context)
        return result

    return run


def parts(shop):
    definitions = build_definitions(shop.project)
    assets = {key.to_user_string() for key in definitions.resolve_all_asset_keys()}
    return assets | {part.name for part in (*definitions.sensors, *(definitions.schedules or ()))}


def test_it_is_present_only_when_configured(shop):
    without = parts(shop)
    shop.configure(production={"schedules": {"trends": None}})
    dg.Definitions.validate_loadable(build_definitions(shop.project))
    assert parts(shop) - without == {
        *("traces", "trace_scores", "feedback_queue", "trace_alerts", "pushed_scores"),
        *("trace_trends", "calibration_sample"),
        *("traces_schedule", "evaluation_schedule", "calibration_schedule"),
        *("traces_stopped", "notify_on_success", "notify_on_failure"),
    }


def test_the_loop_runs_from_a_file_to_the_queue_and_the_webhook(shop, webhook, materialize):
    records = [trace(n, faithful=False, rating=-1 if n == 3 else None) for n in range(25)]
    write_jsonl(shop.root / "logs/app.jsonl", records)
    result = materialize(job="watch_production", partition=None)
    assert result.asset_materializations_for_node("feedback_queue")[0].metadata["queued"].value == 1
    assert [text.split()[0] for text in webhook.texts] == ["[P0]", "[silence]"]
    result = materialize(job="update_trends", partition=None)
    [trends] = result.asset_materializations_for_node("trace_trends")
    assert trends.metadata["faithfulness"].value == 0
    assert materialize(job="draw_for_calibration", partition=None).success


def test_a_slide_in_faithfulness_and_a_rise_in_cost_are_posted(shop, webhook, materialize):
    def worse(n):
        return trace(n, faithful=n % 120 > 0, cost_usd=1.5)

    before = [trace(n, cost_usd=1) for n in range(0, 3 * DAY, 40)]
    after = map(worse, range(3 * DAY, 4 * DAY, 30))
    write_jsonl(shop.root / "logs/app.jsonl", [*before, *after])
    assert materialize(job="watch_production", partition=None).success
    assert sorted(text.split()[0] for text in webhook.texts) == ["[P1]", "[P2]", "[silence]"]


def test_the_loop_pulls_from_langfuse_and_pushes_each_score_once_to_both_targets(
    shop, langfuse_server, langfuse, collector, materialize
):
    otlp = {"logs_url": f"{collector.url}/v1/logs"}
    shop.configure(production={**shop.settings["production"], "otlp": otlp})
    rag = CarelessRag(shop.root / "docs", "v1")
    good, bad = (langfuse_app.answer(langfuse, rag, f"Fee of item{n}?", "s")[1] for n in (1, 7))
    langfuse.flush()
    collector.failures = [503]
    ends = [materialize(job="watch_production", partition=None).success for _ in range(2)]
    assert ends == [False, True]
    scores = langfuse_server.scores_named("faithfulness")
    assert {score["subject"]["id"]: score["value"] for score in scores} == {good: 1, bad: 0}
    assert sum(path.endswith("public/scores") for path, *_ in langfuse_server.requests) == 1
    assert sorted(event.trace_id.hex() for event in collector.events) == sorted([good, bad])


@pytest.fixture
def lasting_instance():
    """A schedule reaches its instance by reference, so it must be on disk."""
    with dg.instance_for_test({"telemetry": {"enabled": False}}) as instance:
        yield instance


def test_the_schedules_and_the_silence_sensor(shop, webhook, lasting_instance):
    instance = lasting_instance

    def requests(name):
        definitions = build_definitions(shop.project)
        context = dg.build_schedule_context(
            instance,
            resources=definitions.resources,
            repository_def=definitions.get_repository_def(),
        )
        return definitions.resolve_schedule_def(name).evaluate_tick(context).run_requests

    assert requests("evaluation_schedule") == []
    shop.frozen()
    assert [request.partition_key for request in requests("evaluation_schedule")] == ["app"]
    assert len(requests("traces_schedule")) == 1
    definitions = build_definitions(shop.project)
    instance.create_run_for_job(definitions.resolve_job_def("watch_production"))
    assert requests("traces_schedule") == []

    import_traces(shop, [trace(n) for n in range(25)])
    for _ in range(2):
        context = dg.build_sensor_context(instance, resources=definitions.resources)
        definitions.resolve_sensor_def("traces_stopped").evaluate_tick(context)
    assert [text.split()[0] for text in webhook.texts] == ["[silence]"]


def test_a_sensors_blocked_verdict_or_warning_is_posted(shop, promoted, webhook, run_and_notify):
    gates = {"recall@5": {"tolerance": 0.02}}
    shop.configure(gates=gates).reply(missed_reply, 20)
    run_and_notify("evaluate", {}, "app")
    assert webhook.texts == []
    run_and_notify("evaluate", BY_SENSOR, "app")
    shop.configure(gates={"recall@5": {"tolerance": 0.02, "severity": "warn"}, "mrr": {"floor": 0}})
    run_and_notify("evaluate", BY_SENSOR, "app")
    blocked, warned = webhook.texts
    assert "Verdict: blocked.\nretrieval_gate (stop): recall@5" in blocked
    assert "Verdict: pass.\nretrieval_gate (warning): recall@5" in warned


def test_a_job_that_keeps_failing_is_posted_once(shop, webhook, run_and_notify):
    langfuse = {"base_url": webhook.url, "public_key_env": "A_KEY_THAT_IS_NOT_SET"}
    shop.configure(production={**shop.settings["production"], "langfuse": langfuse})
    for _ in range(2):
        run_and_notify("watch_production", {"dagster/schedule_name": "traces_schedule"})
    [text] = webhook.texts
    assert "traces: Set the environment variable A_KEY_THAT_IS_NOT_SET" in text


def test_a_failed_deploy_is_posted_without_the_scripts_output(
    shop, promoted, webhook, run_and_notify
):
    (shop.root / "ship.py").write_text("raise SystemExit('token abc123 has expired')")
    shop.configure(deploy={"configs": ["app"], "command": [sys.executable, "ship.py"]})
    run_and_notify("release", BY_SENSOR, "app")
    [text] = webhook.texts
    assert text.endswith("ship.py) ended with status 1, so no release was recorded.")


def test_a_run_that_was_cut_off_is_posted_whoever_launched_it(shop, webhook, instance):
    definitions = build_definitions(shop.project)
    job = definitions.resolve_job_def("evaluate")
    run = instance.create_run_for_job(job, tags={"dagster/will_retry": "true"})
    context = dg.build_run_status_sensor_context(
        "", instance.report_run_failed(run), instance, run, resources=definitions.resources
    )
    definitions.resolve_sensor_def("notify_on_failure")(context)
    [text] = webhook.texts
    assert text.endswith(f"Run {run.run_id[:8]} was cut off, and is tried again.")
