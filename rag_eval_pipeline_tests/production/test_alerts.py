import random
from datetime import timedelta

import pytest

from rag_eval_pipeline.production.alerts import Alerts
from rag_eval_pipeline.production.scoring import TraceScorer
from rag_eval_pipeline_tests.support.traffic import START, import_traces, trace
from testbed.servers import free_port

HOUR, DAY = 60, 1440


@pytest.fixture
def watched(shop, webhook):
    return shop.configure(production={"alerts": {"webhook_env": "ALERT_HOOK"}})


def check(shop):
    """The rules on scores and costs alone, since by the clock these traces stopped long ago."""
    workspace = shop.engine().workspace
    raised = Alerts(workspace).check_quality(TraceScorer(workspace))
    assert Alerts(workspace).post() is None
    return raised


def fortnight(drop):
    """Office hours of a trace a minute, and quiet nights. 92% of answers are faithful."""
    chance, days = random.Random(7), []
    for day in range(14):
        minutes = [*range(0, 9 * HOUR, 30), *range(9 * HOUR, 17 * HOUR), *range(17 * HOUR, DAY, 30)]
        days.append([])
        for minute in (day * DAY + minute for minute in minutes):
            rate = 0.35 if drop and 9 * DAY + 11 * HOUR <= minute < 10 * DAY + 13 * HOUR else 0.92
            faithful, cost = chance.random() < rate, chance.lognormvariate(-6, 0.5)
            days[-1].append(trace(minute, faithful=faithful, cost_usd=cost))
    return days


def replay(shop, days):
    """The first eight days as a backlog, and then as they would come, two days at a time."""
    for part in (days[:8], days[8:10], days[10:12], days[12:]):
        import_traces(shop, [record for day in part for record in day])
        check(shop)


def test_a_webhook_on_loopback_is_not_sent_to_a_proxy(watched, webhook, monkeypatch):
    proxy = f"http://127.0.0.1:{free_port()}"
    monkeypatch.setenv("http_proxy", proxy)
    monkeypatch.setenv("no_proxy", "")
    import_traces(watched, [trace(n, faithful=False) for n in range(25)])
    assert len(check(watched)) == len(webhook.texts) == 1


def test_a_drop_raises_p0_and_p1_once_each(watched, webhook):
    replay(watched, fortnight(drop=True))
    assert [text.split()[0] for text in webhook.texts] == ["[P0]", "[P1]"]
    p0, p1 = watched.project.traces.trends().alerts
    began = START + timedelta(days=9, hours=11)
    assert began < p0.started_at < began + timedelta(hours=1)
    assert began < p1.started_at < began + timedelta(hours=6)
    assert all(alert.ended_at > began + timedelta(hours=26) for alert in (p0, p1))


def test_the_same_fortnight_without_it_raises_nothing(watched, webhook):
    replay(watched, fortnight(drop=False))
    assert (webhook.texts, watched.project.traces.trends().alerts) == ([], ())


def test_a_second_incident_is_a_second_episode(watched, webhook):
    def bad(minute):
        return minute % (12 * HOUR) < HOUR

    watched.configure(production={**watched.settings["production"], "sample_rate": "20%"})
    import_traces(watched, [trace(n, faithful=not bad(n)) for n in range(14 * HOUR)])
    assert [alert.rule for alert in check(watched)] == ["P0", "P0"]
    assert check(watched) == []
    assert len(webhook.texts) == 2


def test_a_log_that_comes_late_raises_its_drop_once(watched, webhook):
    def log(name, began):
        return [trace(n, began + n / 5, faithful=False, id=f"{name}{n}") for n in range(100)]

    watched.configure(production={**watched.settings["production"], "sample_rate": "20%"})
    import_traces(watched, [*map(trace, range(0, DAY, 2)), *log("known", 2 * HOUR)])
    assert [alert.rule for alert in check(watched)] == ["P0"]
    import_traces(watched, [*log("more", 2 * HOUR), *log("late", 13 * HOUR)])
    [late] = check(watched)
    assert timedelta(hours=13) < late.started_at - START < timedelta(hours=13, minutes=20)
    assert late.ended_at
    import_traces(watched, [trace(1), *log("later", 13 * HOUR)])
    assert (check(watched), len(webhook.texts)) == ([], 2)


def test_a_late_drop_that_still_lasts_is_one_episode(shop):
    import_traces(shop, [trace(30)])
    assert check(shop) == []
    import_traces(shop, [trace(n, faithful=False) for n in range(25)])
    assert [(alert.rule, alert.ended_at) for alert in check(shop)] == [("P0", None)]
    import_traces(shop, [trace(n, faithful=False) for n in range(31, 45)])
    assert check(shop) == []


def test_too_few_traces_raise_nothing(watched):
    import_traces(watched, [trace(n, faithful=False) for n in range(19)])
    assert check(watched) == []
    import_traces(watched, [trace(19, faithful=False)])
    assert [alert.rule for alert in check(watched)] == ["P0"]


def test_a_small_sample_that_looks_bad_is_enlarged_but_not_for_trends(shop):
    shop.configure(production={"min_per_day": 3, "sample_rate": 0})
    import_traces(shop, [trace(n, minute=n / 10, faithful=False) for n in range(200)])
    assert [alert.rule for alert in check(shop)] == ["P0"]
    assert shop.project.traces.trends().by_day[0].metrics["faithfulness"].count == 3


@pytest.mark.parametrize(("cost", "rules"), [(1.19, []), (1.21, ["P2"])])
def test_a_rise_in_cost(shop, cost, rules):
    shop.configure(production={"min_per_day": 0})
    minutes = range(0, 9 * DAY, 40)
    import_traces(shop, [trace(n, cost_usd=cost if n >= 7 * DAY else 1) for n in minutes])
    assert [alert.rule for alert in check(shop)] == rules


def test_a_judge_that_fails_is_an_alert_and_not_silence(shop):
    import_traces(shop, [trace(n, answer="JUDGE_FAILS") for n in range(25)])
    assert [alert.rule for alert in check(shop)] == ["unscored"]


def test_silence_but_not_a_quiet_night(shop):
    office = [day * DAY + minute for day in range(2) for minute in range(9 * HOUR, 17 * HOUR, 2)]
    import_traces(shop, [trace(n) for n in office])

    def raised(hour):
        return len(
            Alerts(shop.engine().workspace).check_silence(START + timedelta(days=2, hours=hour))
        )

    assert [raised(hour) for hour in (3, 9, 10, 11)] == [0, 0, 1, 0]
    import_traces(shop, [trace(2 * DAY + 12 * HOUR)])
    assert [raised(hour) for hour in (12.1, 14)] == [0, 1]


def test_a_post_that_fails_is_made_again_and_hides_the_address(watched, webhook, caplog):
    import_traces(watched, [trace(n, faithful=False) for n in range(25)])
    webhook.failures = [500]
    failed = watched.cli("traces", "alerts")
    assert (failed.exit_code, webhook.texts) == (2, [])
    assert "ALERT_HOOK answered 500" in failed.output
    assert "secret-path" not in failed.output
    assert "[P0] Faithfulness is 0.00 " in caplog.text
    assert [watched.cli("traces", "alerts").exit_code for _ in range(2)] == [0, 0]
    assert [text.split()[0] for text in webhook.texts] == ["[P0]", "[silence]"]


def test_slacks_errors_are_named_and_its_rate_limit_is_waited_out(watched, webhook):
    alerts = Alerts(watched.engine().workspace)
    alerts.announce("verdict", "blocked", START)
    errors = [
        (400, "invalid_payload"),
        (403, "action_prohibited"),
        (404, "channel_not_found"),
        (410, "channel_is_archived"),
        (500, "rollup_error"),
    ]
    webhook.failures = [*errors, (404, "Cannot POST /secret-path"), (429, "rate_limited")]
    for status, word in errors:
        assert alerts.post() == f"The webhook in ALERT_HOOK answered {status} ({word})."
    assert alerts.post() == "The webhook in ALERT_HOOK answered 404."
    assert alerts.post() is None
    assert webhook.texts == ["[verdict] shop, 2025-03-03 00:00 UTC: blocked"]


def test_text_in_an_alert_calls_nobody(watched, webhook):
    alerts = Alerts(watched.engine().workspace)
    alerts.announce("verdict", "recall@5 of <!channel> & @here", START)
    alerts.post()
    assert webhook.texts[0].endswith("recall@5 of &lt;!channel&gt; &amp; @\u200bhere")
