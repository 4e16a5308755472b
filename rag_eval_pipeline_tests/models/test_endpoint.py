"""The client, against a server on loopback."""

import time

import pytest
from pydantic import ValidationError

from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.protocols import Prompt
from rag_eval_pipeline.domain.spending import Meter, OverBudgetError
from rag_eval_pipeline.models.connection import ModelError
from rag_eval_pipeline.models.generators import EndpointGenerator
from rag_eval_pipeline.settings.endpoints import EndpointSettings
from rag_eval_pipeline_tests.support.endpoints import PRICE, Answer, complete_all
from testbed.model_server import Response, failure


@pytest.mark.parametrize(
    ("setting", "header", "value"),
    [("api_key_env", "api-key", "sesame"), ("entra_token_env", "authorization", "Bearer sesame")],
)
def test_azure_takes_a_key_or_a_token(endpoint, server, monkeypatch, setting, header, value):
    monkeypatch.setenv("SHOP_SECRET", "sesame\n")
    resource = server.url.removesuffix("/v1")
    endpoint(base_url=resource, api_version="2024-10-21", **{setting: "SHOP_SECRET"}).complete("?")
    [request] = server.requests
    assert request.path == "/openai/deployments/test-model/chat/completions?api-version=2024-10-21"
    assert {k: v for k, v in request.headers.items() if "sesame" in v} == {header: value}


def test_a_key_goes_only_where_it_was_meant_and_is_never_stored(
    endpoint, server, monkeypatch, tmp_path
):
    monkeypatch.setenv("OPENAI_API_KEY", "sesame")
    endpoint().complete("first")
    endpoint(api_key_env="OPENAI_API_KEY").complete("second")
    assert ["sesame" in str(request.headers) for request in server.requests] == [False, True]
    assert not [f for f in tmp_path.rglob("*") if f.is_file() and b"sesame" in f.read_bytes()]
    monkeypatch.delenv("OPENAI_API_KEY")
    assert endpoint(api_key_env="OPENAI_API_KEY").complete("second").cached
    with pytest.raises(UserError, match="OPENAI_API_KEY is not set"):
        endpoint(api_key_env="OPENAI_API_KEY").complete("third")


@pytest.mark.parametrize(
    "settings",
    [
        {"api_key_env": "sk-abc123"},
        {"base_url": "localhost:8000"},
        {"base_url": "http://me:secret@localhost/v1"},
        {"api_version": "2024-10-21"},
    ],
)
def test_settings_that_cannot_work_are_refused(settings):
    with pytest.raises(ValidationError):
        EndpointSettings(model="m", **settings)


@pytest.mark.parametrize(
    "change", [{"model": "other"}, {"temperature": 1}, {"seed": 1}, {"max_tokens": 99}]
)
def test_the_cache_is_keyed_on_what_affects_the_reply(endpoint, change):
    endpoint().complete("?")
    assert endpoint(concurrency=2, price=PRICE).complete("?").cached
    assert not endpoint().complete("?", system="Be brief.").cached
    assert not endpoint(**change).complete("?").cached


def test_requests_in_flight_are_bounded(endpoint, server):
    server.latency = 0.03
    complete_all(endpoint(concurrency=3), 12)
    assert 1 < server.most_in_flight <= 3


def test_it_slows_down_to_what_a_server_admits(endpoint, server):
    admitted = []

    def two_at_a_time(request):
        if len(admitted) >= 2:
            return failure(429, headers={"retry-after-ms": "20"})
        admitted.append(request)
        time.sleep(0.02)
        admitted.pop()
        return "Yes."

    server.respond = two_at_a_time
    assert len(complete_all(endpoint(), 30)) == 30
    assert len(server.requests) < 80


def test_a_time_out_is_retried_twice_and_named(endpoint, server):
    server.latency = 1
    with pytest.raises(ModelError, match=r"judge\.timeout_seconds"):
        endpoint(timeout_seconds=0.1).complete("?")
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    "reply",
    [failure(429, code="insufficient_quota"), failure(429, headers={"Retry-After": "3600"})],
)
def test_a_limit_that_waiting_will_not_lift_stops_the_command(endpoint, server, reply):
    server.respond = lambda request: reply
    with pytest.raises(UserError):
        complete_all(endpoint(), 8)
    assert len(server.requests) == 1


def test_a_page_that_is_no_completion_is_named(endpoint, server):
    server.respond = lambda request: Response(body=b"<html>Sign in</html>")
    with pytest.raises(ModelError, match=r"judge\.base_url"):
        endpoint().complete("?")
    assert len(server.requests) == 3


def test_structured_output_falls_back_step_by_step(endpoint, server):
    refusal = failure(400, "response_format is not supported")
    server.respond = lambda request: refusal if "response_format" in request.body else {"euros": 40}
    assert endpoint().ask("Fee?", Answer)[0].euros == 40
    endpoint().ask("And now?", Answer)
    formats = [request.body.get("response_format", {}).get("type") for request in server.requests]
    assert formats == ["json_schema", "json_object", None, None]


def test_an_error_that_only_repeats_the_request_teaches_nothing(endpoint, server):
    client = endpoint()
    server.respond = lambda r: failure(422, f"bad text in {r.body}") if r.prompt == "!" else "Yes."
    with pytest.raises(ModelError):
        client.complete("!")
    assert client.complete("?").served.parameters.temperature == 0


def test_room_that_does_not_fit_is_left_to_the_server(endpoint, server):
    too_much = failure(400, "'max_tokens' is too large: the maximum context length is 2048")
    server.respond = lambda request: too_much if "max_tokens" in request.body else "Yes."
    assert endpoint().complete("?").served.parameters.max_tokens == 2048


def test_tokens_and_cost_are_counted_and_an_unknown_price_stays_unknown(endpoint):
    meter = Meter()
    made = endpoint(meter, price=PRICE).complete("x" * 400)
    assert (made.usage.input_tokens, made.usage.output_tokens) == (100, 3)
    assert meter.total.cost_usd == made.cost_usd == pytest.approx(0.106)
    endpoint(meter).complete("?")
    assert (meter.total.calls, meter.total.cost_usd) == (2, None)


def test_the_cap_holds_with_calls_in_flight_and_nothing_paid_for_is_lost(endpoint, server):
    server.latency, meter = 0.01, Meter(max_cost=0.5)
    with pytest.raises(OverBudgetError):
        complete_all(endpoint(meter, price=PRICE, max_tokens=10), 80)
    assert 0.3 < meter.total.cost_usd <= 0.5
    complete_all(endpoint(max_tokens=10), 80)
    assert len(server.requests) == 80


def test_a_cap_needs_a_price(endpoint, server):
    with pytest.raises(UserError, match=r"judge\.price"):
        endpoint(Meter(max_cost=1)).complete("?")
    assert not server.requests


def test_a_generator_keeps_order_and_survives_one_failure(endpoint, server):
    server.respond = lambda r: failure(400) if r.prompt == "2" else f"<think>Hm.</think>{r.prompt}?"
    prompts = [Prompt(instruction="Ask.", text=str(n), examples=[("x", "x?")]) for n in range(5)]
    generator = EndpointGenerator(endpoint())
    assert generator.complete(prompts) == ["0?", "1?", "", "3?", "4?"]
    sent = [request.body["messages"] for request in server.requests]
    assert all(prompt.messages in sent for prompt in prompts)
    server.respond = lambda request: failure(400, "no chat template")
    with pytest.raises(UserError, match="no chat template"):
        EndpointGenerator(endpoint(model="base")).complete(prompts)
