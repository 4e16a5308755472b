import threading
from collections import Counter
from contextlib import closing
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.models import retries
from rag_eval_pipeline.systems.http import HttpConfig
from rag_eval_pipeline.systems.http_client import HttpRespondent
from testbed.servers import free_port
from testbed.service import Raw, Service
from testbed.shop import case, good_reply

AWKWARD = 'item1 "quoted" & a/b?c#d \\ 退货 ${TOKEN} {question}\nnext line'
TOKEN = "sk-a-secret-token"


@pytest.fixture(autouse=True)
def _quick_and_signed_in(monkeypatch):
    monkeypatch.setattr(retries, "_FIRST_WAIT_SECONDS", 0.001)
    monkeypatch.setenv("TOKEN", TOKEN)


def ask(service, questions=("item1",), **settings):
    cases = [Case(id=str(n), question=question) for n, question in enumerate(questions)]
    with closing(HttpRespondent(HttpConfig(**service.config(**settings)))) as system:
        return sorted(system.ask(cases, fresh=False), key=lambda attempt: int(attempt.case_id))


def test_a_teams_own_json_is_read_by_paths(service):
    service.respond = lambda call: {
        "answer": "not this one",
        "data": {"text": "No idea.", "state": "no_answer", "index": 1234567, "usd": 0.002},
        "hits": [{"body": "One.", "meta": {"file": "a.md"}}, {"body": "Two.", "meta": {}}],
        "usage": {"prompt_tokens": 9, "completion_tokens": 2},
    }
    paths = {
        "answer": "data.text",
        "contexts": "hits[].{text: body, doc_id: meta.file}",
        "abstained": "data.state == 'no_answer'",
        "corpus_version": "data.index",
        "cost_usd": "data.usd",
    }
    assert ask(service, paths=paths)[0].reply.model_dump(mode="json", exclude_none=True) == {
        "answer": "No idea.",
        "contexts": [{"text": "One.", "doc_id": "a.md"}, {"text": "Two."}],
        "abstained": True,
        "corpus_version": "1234567",
        "usage": {"input_tokens": 9, "output_tokens": 2},
        "cost_usd": 0.002,
    }
    assert service.calls[0].body == {"question": "item1"}


@pytest.mark.parametrize("placeholder", ["{question}", "{{ question }}", "${question}"])
def test_a_question_stays_text_in_the_body(service, placeholder):
    ask(service, [AWKWARD], body={"messages": [{"content": f"Q: {placeholder}"}], "k": 5})
    assert service.calls[0].body == {"messages": [{"content": f"Q: {AWKWARD}"}], "k": 5}


def test_a_question_stays_text_in_the_address(service):
    ask(
        service, [AWKWARD], method="get", url=f"{service.url}?v=2", body={"q": "{question}", "k": 5}
    )
    ask(service, [AWKWARD], method="GET", url=f"{service.url}/{{question}}")
    query, path = service.calls
    assert parse_qs(urlsplit(query.path).query) == {"v": ["2"], "q": [AWKWARD], "k": ["5"]}
    assert [unquote(part) for part in path.path.split("/")] == ["", "ask", AWKWARD]


def test_a_secret_is_sent_but_never_stored(shop, service):
    echo = Raw(400, f"bad request from Bearer {TOKEN}")
    service.respond = lambda call: good_reply(call.item) if call.item else echo
    config = service.config(headers={"Authorization": "Bearer ${TOKEN}"})
    shop.configure(configs={"app": config}, max_error_rate=0.5).promoted([case(0), case(1)])
    assert service.calls[0].headers["Authorization"] == f"Bearer {TOKEN}"
    assert "from Bearer ${TOKEN}" in (shop.root / "baselines/app.jsonl").read_text()
    files = [path for path in shop.root.rglob("*") if path.is_file()]
    assert not any(TOKEN.encode() in path.read_bytes() for path in files)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"headers": {"X-Api-Key": TOKEN}}, r"line \d+ \(configs.app.headers\).*the environment"),
        ({"url": f"http://me:{TOKEN}@127.0.0.1/"}, "write the password as"),
        ({"url": "localhost:8000/ask"}, "the whole address"),
        ({"body": {"query": {"question": None}}}, "in quotes, where the question goes"),
        ({"paths": {"answer": "$.data.text"}}, "is not JMESPath"),
        ({"paths": {"context": "hits"}}, "Did you mean 'contexts'"),
        ({"headers": {"Authorization": "${UNSET_TOKEN}"}}, "Set UNSET_TOKEN in the environment"),
        ({"url": "${TOKEN}/ask"}, "does not come to an http"),
    ],
)
def test_a_mistake_in_the_settings_is_named(shop, service, settings, message):
    shop.configure(configs={"app": service.config(**settings)})
    with pytest.raises(UserError, match=message) as caught:
        shop.project.check("app")
    assert TOKEN not in str(caught.value)


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (Raw(401, "who are you?"), "HTTP 401: who are you\\? Check `headers`"),
        (Raw(405), "Check `method`"),
        (Raw(307, headers={"location": "/ask/"}), "redirects to /ask/"),
    ],
)
def test_a_fault_that_no_question_causes_stops_the_run_at_once(service, response, message):
    service.respond = lambda call: response
    with pytest.raises(UserError, match=message):
        ask(service, ["item1"] * 20, concurrency=1)
    assert len(service.calls) == 1


def test_a_service_that_is_down_is_no_score(service):
    with pytest.raises(UserError, match=r"Cannot reach the service.*Start it, or fix `url`"):
        ask(service, url=f"http://127.0.0.1:{free_port()}/ask")


def test_a_service_that_goes_down_midway_leaves_a_run_to_resume():
    with Service() as service:
        system = HttpRespondent(HttpConfig(**service.config()))
        assert next(system.ask([Case(id="1", question="item1")], fresh=False)).reply
    with closing(system), pytest.raises(UserError, match="add --resume"):
        next(system.ask([Case(id="2", question="item2")], fresh=False))


@pytest.mark.parametrize(
    ("response", "error", "requests"),
    [
        (Raw(500, "boom"), "HTTP 500: boom", 4),
        (Raw(0), "the connection failed", 4),
        (Raw(422, "field required"), "HTTP 422: field required Check `body`", 1),
        (Raw(text="data: {}\n\n"), "not JSON: data: {}", 1),
        (Raw(text="[" * 100_000), "nested deeper", 1),
        (Raw(text=" " * 20_000_001), "over the limit", 1),
        (Raw(text=" " * 1000, seconds_a_byte=0.05), "no reply within 1 seconds", 2),
        ({"hits": [{"body": "x"}]}, "`paths.contexts` must lead to a list in {hits: [{body:", 1),
        ({"contexts": [{"body": "x"}]}, "a context needs `text`", 1),
    ],
)
def test_each_kind_of_failure_costs_one_case(service, response, error, requests):
    service.respond = lambda call: good_reply(call.item) if call.item else response
    failed, good = ask(service, ["item0", "item1"], retries=3, timeout_seconds=1)
    assert error in failed.error
    assert good.reply
    assert Counter(call.item for call in service.calls) == {0: requests, 1: 1}


def test_retry_after_is_waited_out_but_a_slow_failure_counts_as_latency(service):
    script = iter([Raw(429, headers={"retry-after": "0.3"}), Raw(503, "..", seconds_a_byte=0.05)])
    service.respond = lambda call: next(script, good_reply(1))
    (attempt,) = ask(service)
    assert attempt.retries == 2
    assert attempt.latency_ms >= 100
    assert service.calls[1].at - service.calls[0].at >= 0.3


def test_a_service_that_always_fails_is_not_retried_for_every_case(service):
    service.respond = lambda call: Raw(500)
    assert all(attempt.error for attempt in ask(service, ["item1"] * 20, concurrency=1, retries=2))
    assert len(service.calls) == 5 * 3 + 15


def test_questions_are_asked_side_by_side(service):
    together = threading.Barrier(3, timeout=60)
    service.respond = lambda call: good_reply(together.wait())
    assert all(attempt.reply for attempt in ask(service, ["item1"] * 6, concurrency=3, retries=0))
