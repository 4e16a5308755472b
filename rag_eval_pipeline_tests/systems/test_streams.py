import json
from contextlib import closing

import pytest

from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.models import retries
from rag_eval_pipeline.systems.http import HttpConfig
from rag_eval_pipeline.systems.http_client import HttpRespondent
from testbed.service import Raw, ndjson, sse
from testbed.shop import case, fact, page

PIECES = ["It is", " 30", " days\u2028", "[1]"]
ANSWER = "".join(PIECES)


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setattr(retries, "_FIRST_WAIT_SECONDS", 0.001)


def ask(service, count=1, **settings):
    cases = [Case(id=str(n), question=f"item{n}") for n in range(count)]
    with closing(HttpRespondent(HttpConfig(**service.config(**settings)))) as system:
        return sorted(system.ask(cases, fresh=False), key=lambda attempt: int(attempt.case_id))


def chunk(text, finish=None, **rest):
    return {"choices": [{"delta": {"content": text}, "finish_reason": finish}], **rest}


OWN = [*({"answer": piece} for piece in PIECES), {"contexts": ["A.", "B."]}]
STREAMS = {
    "own keys": (sse(*OWN, "[DONE]"), {}),
    "lines": (ndjson(*OWN), {}),
    "CRLF and comments": (
        Raw(text=": hi\n\n" + sse(*OWN).text.replace("\n", "\r\n"), headers=sse().headers),
        {},
    ),
    "plain words": (sse(*PIECES, ("contexts", ["A.", "B."])), {}),
    "the whole once more": (sse(*OWN, {"answer": ANSWER, "contexts": ["A.", "B."]}), {}),
    "all so far": (sse(*({"answer": "".join(PIECES[:n])} for n in range(1, 5)), OWN[-1]), {}),
    "completions": (
        sse(*(chunk(p, citations=["A.", "B."]) for p in PIECES), chunk(None, "stop")),
        {},
    ),
    "named events": (
        sse(
            ("status", {"t": "Searching"}),
            *(("token", {"t": p}) for p in PIECES),
            ("hit", {"t": "A."}),
            ("hit", {"t": "B."}),
        ),
        {"answer": "event == 'token' && t", "contexts": "event == 'hit' && {text: t}"},
    ),
}


@pytest.mark.parametrize(("response", "paths"), STREAMS.values(), ids=STREAMS)
def test_the_events_of_a_stream_make_one_reply(service, response, paths):
    service.respond = lambda call: response
    (attempt,) = ask(service, paths=paths)
    assert (attempt.reply.answer, attempt.reply.passages) == (ANSWER, ("A.", "B."))
    assert 0 < attempt.first_token_ms <= attempt.latency_ms


def test_the_first_token_is_the_answers_and_not_the_first_or_last_event(service):
    text = sse(
        {"contexts": []}, {"answer": "Ten"}, {"answer": " euros, which is not very much."}
    ).text
    service.respond = lambda call: Raw(text=text, headers=sse().headers, seconds_a_byte=0.002)
    (attempt,) = ask(service)
    assert attempt.first_token_ms >= 2 * text.index("Ten")
    assert attempt.first_token_ms < attempt.latency_ms


WHOLE = sse(*OWN, "[DONE]")
BROKEN = {
    "broke off: peer closed": Raw(
        text=sse(*OWN).text, headers=WHOLE.headers | {"content-length": 9999}
    ),
    "broke off in the middle": Raw(text=WHOLE.text[:40], headers=WHOLE.headers),
    "broke off before its closing event": sse(*OWN),
    'is not JSON: {"answer":': sse(OWN[0], '{"answer": ', "[DONE]"),
    "reported an error: overloaded": sse(OWN[0], {"error": "overloaded"}, "[DONE]"),
    "must lead to a list in the events {token: text}": sse({"token": "Ten"}, "[DONE]"),
}


@pytest.mark.parametrize(("error", "response"), BROKEN.items(), ids=range(len(BROKEN)))
def test_a_stream_that_is_not_whole_costs_its_case(service, error, response):
    service.respond = lambda call: WHOLE if call.item else response
    failed, good = ask(service, 2, retries=1, concurrency=1)
    assert error in failed.error
    assert (failed.reply, good.reply.answer) == (None, ANSWER)


@pytest.mark.parametrize("response", [sse(chunk("Ten")), ndjson({"answer": "Ten", "done": False})])
def test_a_stream_that_promises_an_end_needs_one(service, response):
    service.respond = lambda call: response
    assert "broke off" in ask(service, retries=0)[0].error


def test_a_service_that_never_marks_the_end_is_believed(service):
    service.respond = lambda call: sse(*OWN)
    assert [attempt.reply.answer for attempt in ask(service, 12)] == [ANSWER] * 12


@pytest.mark.parametrize("stream", [False, True])
def test_an_app_behind_chat_completions_is_gated(shop, service, monkeypatch, stream):
    def respond(call):
        said, cited = fact(call.item), {"citations": [{"content": page(call.item)}]}
        if not call.body["stream"]:
            return {"choices": [{"message": {"content": said, "context": cited}}]}
        return sse(
            {"choices": [{"delta": {"context": cited}}]},
            chunk(said[:9]),
            chunk(said[9:], "stop"),
            "[DONE]",
        )

    monkeypatch.setenv("APP_KEY", "a-key-of-the-app")
    service.respond, history = respond, [{"role": "user", "content": "Hello."}]
    config = {"kind": "openai", "base_url": f"{service.url}/v1", "model": "bot", "stream": stream}
    shop.configure(
        configs={"app": config | {"api_key_env": "APP_KEY"}}, metrics=["first_token_p50_ms"]
    )
    metrics = shop.frozen([case(1) | {"history": history}]).project.eval("app").metrics
    assert metrics["recall@5"].value == metrics["correctness"].value == 1
    assert metrics["first_token_p50_ms"].scored == stream
    (call,) = service.calls
    assert (call.path, call.headers["Authorization"]) == (
        "/ask/v1/chat/completions",
        "Bearer a-key-of-the-app",
    )
    messages = [*history, {"role": "user", "content": case(1)["question"]}]
    assert json.dumps(call.body) == json.dumps(
        {"model": "bot", "messages": messages, "stream": stream}
    )
