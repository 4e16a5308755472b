import dagster as dg
import pytest

from rag_eval_pipeline.orchestration import build_definitions
from rag_eval_pipeline_tests.support.receivers import Webhook
from rag_eval_pipeline_tests.support.traffic import import_traces, trace
from testbed.shop import missed_reply, write_jsonl

BY_SENSOR = {"dagster/sensor_name": "corpus_changed"}


@pytest.fixture
def webhook(shop, monkeypatch):
    with Webhook() as server:
        monkeypatch.setenv("ALERT_HOOK", server.url)
        alerts = {"webhook_env": "ALERT_HOOK"}
        shop.configure(production={"files": ["logs/*.jsonl"], "alerts": alerts})
        yield server


@pytest.fixture
def run_and_notify(shop, instance):
    """Run a job, and then the sensor that watches how runs end."""

    def run(job, tags, partition=None):
        definitions = build_definitions(shop.project)
        result = definitions.resolve_job_def(job).execute_in_process(
            instance=instance, partition_key=partition, tags=tags, raise_on_error=False
        )
        name = f"notify_on_{'success' if result.success else 'failure'}"
        context = dg.build_run_status_sensor_context(
            name,
            result.all_events[-1],
            instance,
            result.dagster_run,
            resources=definitions.resources,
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


def test_a_sensors_blocked_verdict_or_warning_is_posted(shop, webhook, run_and_notify):
    gates = {"recall@5": {"tolerance": 0.02}}
    shop.configure(gates=gates).promoted().reply(missed_reply, 20)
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
