import gzip
import json
from datetime import UTC, datetime

import pytest

from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.production import files, intake
from rag_eval_pipeline.production.payloads import answer_in, contexts_in, question_in, rating_in
from rag_eval_pipeline_tests.support.traffic import START, import_traces, trace
from testbed.shop import write_jsonl

AWKWARD = "'); DROP TABLE traces; -- <img src=x onerror=alert(1)> [/bold] \x1b[2J\x00 $1 ? ‮שלום"


def counts(received):
    return received.added, received.updated, received.ratings, received.malformed


def test_importing_twice_adds_nothing(shop):
    records = [trace(1, rating=-1), trace(2), trace(2)]
    assert counts(import_traces(shop, records)) == (2, 0, 1, 0)
    assert counts(import_traces(shop, records)) == (0, 0, 0, 0)


def test_the_latest_rating_counts_whenever_it_arrives(shop):
    import_traces(shop, [{"id": "t2", "rating": "down"}, trace(1, rating=1)])
    import_traces(shop, [{"id": "t1", "rating": False, "comment": "wrong"}, trace(2)])
    import_traces(shop, [trace(1, rating=1)])  # the old file again
    rated = [(row.id, row.comment) for row in shop.project.traces.find(rating="down")]
    assert rated == [("t2", None), ("t1", "wrong")]


def test_a_trace_that_changes_is_scored_again(shop):
    for faithful in (True, False):
        import_traces(shop, [trace(1, faithful=faithful)])
        shop.project.traces.score()
        assert [row.faithfulness.value for row in shop.project.traces.find()] == [faithful]


def test_malformed_records_are_counted_and_skipped(shop, monkeypatch):
    monkeypatch.setattr(files, "MAX_RECORD", 20_000)
    monkeypatch.setattr(intake, "MAX_TRACE_BYTES", 10_000)
    wrong = [
        {"time": "yesterday"},
        {"time": "0001-01-01T00:00:00+05:00"},
        {"question": " "},
        {"contexts": [{}]},
        {"contexts": 4},
        {"cost_usd": float("nan")},
        {"cost_usd": 1e308},
        {"latency_ms": {"total": -1}},
        {"rating": "meh"},
        {"id": "x" * 201},
        {"answer": "long " * 3000},
        {"answer": "long " * 12_000},
    ]
    lines = [json.dumps(trace(9, **fields)).encode() for fields in wrong]
    lines += [b'{"id": "cut', b"null", b'"text"', b"[" * 5000, b'{"id": "\xe9"}']
    good = [json.dumps(trace(n)).encode() for n in (1, 2)]
    (file := shop.root / "mixed.jsonl").write_bytes(b"\n".join([good[0], *lines, b"", good[1]]))
    received = shop.project.traces.import_files(file)
    assert counts(received) == (2, 0, 0, len(lines))
    assert received.faults[0].startswith(f"{file}, line 2: time:")


def test_a_file_without_any_trace_is_a_mistake(shop):
    (file := shop.root / "traces.csv").write_text("id,question\n1,Why?\n")
    with pytest.raises(UserError, match=r"(?s)Found no trace.*line 1: not valid JSON"):
        shop.project.traces.import_files(file)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("windows.jsonl", lambda rows: "\r\n".join(map(json.dumps, rows)).encode("utf-8-sig")),
        ("powershell.jsonl", lambda rows: "\r\n".join(map(json.dumps, rows)).encode("utf-16")),
        ("rotated.jsonl.gz", lambda rows: gzip.compress("\n".join(map(json.dumps, rows)).encode())),
        ("array.json", lambda rows: json.dumps(rows, indent=2).encode()),
    ],
)
def test_files_as_they_are_saved(shop, name, save):
    spellings = [START.timestamp(), START.timestamp() * 1000, "2025-03-03 01:00:00+01:00"]
    rows = [{k.title(): v for k, v in trace(n, time=t).items()} for n, t in enumerate(spellings)]
    (file := shop.root / name).write_bytes(save(rows))
    shop.project.traces.import_files(file)
    assert [row.time for row in shop.project.traces.find()] == [START] * 3


def test_a_figure_that_is_not_known_does_not_cost_the_trace(shop):
    assert import_traces(shop, [trace(1, cost_usd="n/a", latency_ms="")]).added == 1


def test_batches_are_bounded(shop, monkeypatch):
    sizes, add = [], intake.stored.add_traces
    monkeypatch.setattr(intake, "BATCH_BYTES", 10_000)
    monkeypatch.setattr(intake.stored, "add_traces", lambda *a: (sizes.append(len(a[1])), add(*a)))
    assert import_traces(shop, [trace(n, answer="x" * 3500) for n in range(7)]).added == 7
    assert sizes == [3, 3, 1]


def test_a_followed_file_is_read_as_it_grows_and_after_rotation(shop):
    shop.configure(production={"files": ["logs/*.jsonl"]})
    assert shop.project.traces.pull().unmatched == ("logs/*.jsonl",)
    log = write_jsonl(shop.root / "logs/app.jsonl", [trace(1), {"id": "malformed"}])
    line, pull = json.dumps(trace(2)) + "\n", shop.project.traces.pull
    assert counts(pull()) == (1, 0, 0, 1)
    for part, added in ((line[:30], 0), (line[30:], 1), ("", 0)):
        with log.open("a") as file:
            file.write(part)
        assert counts(pull()) == (added, 0, 0, 0)
    write_jsonl(log, [trace(n) for n in range(3, 8)])
    assert pull().added == 5


def test_old_traces_are_deleted_on_request(shop):
    shop.configure(production={"keep": "30d"})
    import_traces(shop, [trace(1, rating=-1), trace(2, time=datetime.now(UTC).isoformat())])
    assert [row.id for row in shop.project.traces.find()] == ["t2"]


def test_any_text_stays_text(shop):
    fields = dict.fromkeys(("id", "answer", "session", "corpus_version", "comment"), AWKWARD)
    record = trace(1, **fields, question=f"{AWKWARD} \ud83d", latency_ms={AWKWARD: 3}, rating=-1)
    assert counts(import_traces(shop, [record])) == (1, 0, 1, 0)
    for command in ("score", "list", "trends", "alerts"):
        result = shop.cli("traces", command)
        assert (result.exit_code, "\x1b" in result.output) == (0, False), result.output
    [row] = shop.project.traces.find(corpus_version=AWKWARD)
    assert (row.id, row.question, row.comment) == (AWKWARD, f"{AWKWARD} ?", AWKWARD)
    assert shop.engine().workspace.root.joinpath("golden/pending.jsonl").exists()


@pytest.mark.parametrize(
    "payload",
    [
        "Why?",
        '"Why?"',
        '{"chat_history": ["Hi"], "input": "Why?"}',
        '{"args": ["Why?", "session-1"], "kwargs": {}}',
        '{"args": [], "kwargs": {"user": "u1", "question": "Why?"}}',
        '[{"role": "user", "content": "Hi"}, {"role": "user", "content": "Why?"}]',
        '{"messages": [{"type": "human", "content": "Why?"}, {"type": "ai", "content": "So."}]}',
        [
            {"role": "system", "parts": []},
            {"role": "user", "parts": [{"type": "text", "content": "Why?"}]},
        ],
    ],
)
def test_the_question_in_a_span(payload):
    assert question_in(payload) == "Why?"


def test_the_answer_and_passages_in_a_span():
    parts = [{"type": "reasoning", "content": "Hm."}, {"type": "text", "content": "So."}]
    assert answer_in([{"role": "assistant", "parts": parts}]) == "So."
    assert answer_in({"choices": [{"message": {"role": "assistant", "content": "So."}}]}) == "So."
    assert answer_in("[1] says so.") == "[1] says so."
    assert answer_in({"status": "ok"}) is None
    scored = [[{"page_content": "A", "metadata": {"source": "a.md"}}, 0.9], {"node": {"text": "B"}}]
    assert [(c.text, c.doc_id) for c in contexts_in(scored)] == [("A", "a.md"), ("B", None)]


def test_ratings_as_apps_write_them():
    written = [False, "Thumbs_Down", "-1", 0, True, "up"]
    assert [rating_in(value) for value in written] == [-1, -1, -1, 0, 1, 1]
