import json
import sys
from datetime import timedelta

import pytest

from examples.tracing import langfuse_app
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.store.traces import load_traces
from rag_eval_pipeline_tests.support.langfuse_server import SECRET, USD_PER_TOKEN
from rag_eval_pipeline_tests.support.traffic import CarelessRag, import_traces, trace
from testbed.shop import fact, page


@pytest.fixture
def ask(shop, langfuse):
    def run(*items):
        rag = CarelessRag(shop.root / "docs", "4f2a9c1")
        questions = (f"What is the fee for item{n}?" for n in items)
        ids = [langfuse_app.answer(langfuse, rag, question, "s1")[1] for question in questions]
        langfuse.flush()
        return ids

    return run


@pytest.fixture
def waits(monkeypatch):
    """What the SDK would have slept between attempts."""
    from langfuse.api.core import http_client

    clock = type("Clock", (), {"waits": []})
    clock.sleep = clock.waits.append
    monkeypatch.setattr(http_client, "time", clock)
    return clock.waits


def test_traces_arrive_whole_across_full_and_empty_pages(shop, langfuse_server, ask):
    ids = ask(0, 1, 2, 3, 4)
    assert shop.project.traces.pull().added == 5
    pages = [query for path, query, _ in langfuse_server.requests if path.endswith("observations")]
    assert len(pages) == 8  # 15 observations, 4 a page, and an empty page before each
    [got] = load_traces(shop.engine().workspace.store, [ids[3]])
    assert (got.question, got.answer) == ("What is the fee for item3?", fact(3))
    assert (got.contexts[0].doc_id, got.contexts[0].text) == ("item3.md", page(3))
    assert (got.session, got.corpus_version) == ("s1", "4f2a9c1")
    assert set(got.latency_ms) == {"retrieval", "generation", "total"}
    tokens = got.usage.input_tokens + got.usage.output_tokens
    assert got.cost_usd == pytest.approx(tokens * USD_PER_TOKEN)
    assert tokens > 0


def test_pulling_twice_adds_nothing_and_late_ratings_count(shop, langfuse_server, langfuse, ask):
    [asked] = ask(7)
    shop.project.traces.pull()
    first = langfuse_server.requests[-1][1]["fromTimestamp"]
    for helpful, sign in ((False, -1), (True, 1)):
        langfuse_app.rate(langfuse, asked, helpful, "a word")
        langfuse.flush()
        received = shop.project.traces.pull()
        assert (received.added, received.updated, received.ratings) == (0, 0, 1)
        assert [(row.rating, row.comment) for row in shop.project.traces.find()] == [
            (sign, "a word")
        ]
    assert shop.project.traces.pull().ratings == 0
    assert langfuse_server.requests[-1][1]["fromTimestamp"] > first


def test_stars_are_read_around_their_neutral_value(shop, langfuse_server, langfuse, ask):
    stars = {"base_url": langfuse_server.url, "history": "1h", "neutral_rating": 3}
    shop.configure(production={"langfuse": {**stars, "rating_name": "stars"}})
    low, high = ask(1, 2)
    for trace_id, name, value in ((low, "stars", 2), (high, "stars", 5), (high, "other", -9)):
        langfuse.create_score(trace_id=trace_id, name=name, value=value)
    langfuse.flush()
    shop.project.traces.pull()
    assert {row.id: row.rating for row in shop.project.traces.find()} == {low: -1, high: 2}


def test_a_rate_limit_is_waited_out_or_reported_with_nothing_lost(
    shop, langfuse_server, ask, waits
):
    ask(1, 2)
    langfuse_server.failures = [None, None, *[429] * 5]
    with pytest.raises(UserError, match=r"429.*pull again"):
        shop.project.traces.pull()
    waits.clear()
    langfuse_server.failures = [429, 429]
    assert shop.project.traces.pull().added == 2
    assert waits == [1, 1]


def test_a_query_that_times_out_is_narrowed(shop, langfuse_server, ask):
    ask(1)
    langfuse_server.widest_query = timedelta(minutes=70)
    assert shop.project.traces.pull().added == 1


def test_a_partly_rejected_push_is_known_and_retried(shop, langfuse_server, ask, waits):
    ids = ask(5, 6, 7, 8)
    shop.project.traces.pull()
    import_traces(shop, [trace(1)])  # Langfuse has no such trace
    shop.project.traces.score()

    langfuse_server.failures = [503] * 5
    [down] = shop.project.traces.push()
    assert (down.sent, down.failed) == (0, 4)

    langfuse_server.rejected_traces = {ids[2]}
    result = shop.cli("traces", "push", "--json")
    assert result.exit_code == 2
    assert json.loads(result.stdout)["errors"] == {"Langfuse rejected it: Invalid score": 1}

    langfuse_server.rejected_traces = set()
    assert [(p.sent, p.failed) for p in shop.project.traces.push()] == [(1, 0)]
    assert [(p.sent, p.failed) for p in shop.project.traces.push()] == [(0, 0)]
    pushed = [
        (s["subject"]["id"], s["value"]) for s in langfuse_server.scores_named("faithfulness")
    ]
    assert sorted(pushed) == sorted(zip(ids, [1, 1, 0, 1], strict=True))


def test_a_new_store_makes_no_duplicate_scores(shop, langfuse_server, ask):
    ask(1)
    for _ in range(2):
        shop.engine().workspace.store.path.unlink(missing_ok=True)
        shop.project.traces.pull()
        shop.project.traces.score()
        assert shop.project.traces.push()[0].sent == 1
    assert len(langfuse_server.scores) == 1


def test_mistakes_in_the_set_up_name_their_fix(shop, langfuse_server, monkeypatch):
    def message():
        result = shop.cli("traces", "pull")
        assert result.exit_code == 2
        assert SECRET not in result.output
        return result.output

    monkeypatch.setenv("LANGFUSE_SECRET_KEY", f"{SECRET}-old")
    assert "401. Check LANGFUSE_PUBLIC_KEY and LANGFUSE_SECRET_KEY" in message()
    monkeypatch.delenv("LANGFUSE_SECRET_KEY")
    assert "Set the environment variable LANGFUSE_SECRET_KEY" in message()
    monkeypatch.setitem(sys.modules, "langfuse", None)
    assert 'pip install ".[langfuse]"' in message()
    shop.configure(production={"langfuse": {}})
    assert "`base_url` is required" in message()


def test_the_example_runs_as_a_program(shop, langfuse_server, langfuse, capsys):
    langfuse_app.main(langfuse_server.url, str(shop.root / "docs"), "What is the fee for item3?")
    said, trace_id = capsys.readouterr().out.splitlines()
    shop.project.traces.pull()
    assert [(row.id, row.answer) for row in shop.project.traces.find()] == [(trace_id, said)]
