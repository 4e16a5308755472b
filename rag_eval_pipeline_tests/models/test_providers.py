"""Replies in the shapes that providers document, or that their users have reported."""

import json
import sys
import time

import pytest

from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.spending import Meter
from rag_eval_pipeline.models.connection import ModelError
from rag_eval_pipeline.models.providers import Complaint, prompt_was_cut
from rag_eval_pipeline_tests.support.endpoints import PRICE, Answer, complete_all
from testbed.model_server import Response, failure

PROSE = "A parcel that is returned within thirty days is refunded to the original card. "


def completion(content="Forty euros.", usage=None, **choice):
    choice = {"message": {"content": content}, "finish_reason": "stop"} | choice
    return Response(body={"choices": [choice], "usage": usage})


def gemini(status, name, message, *details):
    error = {"code": status, "message": message, "status": name, "details": details}
    return Response(status=status, body=[{"error": error}])


def gemini_quota(period, delay):
    quota = {"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel-FreeTier"}
    return gemini(
        429,
        "RESOURCE_EXHAUSTED",
        "You exceeded your current quota, please check your plan and billing details.",
        {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [quota]},
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay},
    )


def openrouter(code, raw, status=200):
    metadata = {"raw": json.dumps({"error": raw}), "provider_name": "OpenAI"}
    error = {"code": code, "message": "Provider returned error", "metadata": metadata}
    return Response(status=status, body={"error": error, "user_id": "user_1"})


def in_turn(server, *replies):
    """These replies, and after them good ones."""
    waiting = list(replies)
    server.respond = lambda request: waiting.pop(0) if waiting else '{"euros": 40}'


@pytest.mark.parametrize(
    ("ending", "named"),
    [
        ({"finish_reason": "error"}, '"error"'),
        ({"finish_reason": "error", "error": {"code": 502, "message": "Overloaded"}}, "Overloaded"),
        ({"error": {"code": 502, "message": "Overloaded"}}, "Overloaded"),
        ({"finish_reason": "abort"}, "abort"),
        ({"finish_reason": "insufficient_system_resource"}, "insufficient"),
        ({"finish_reason": "tool_calls"}, "tool_calls"),
        ({"finish_reason": "model_length"}, "max_tokens"),
        ({"finish_reason": "content_filter: RECITATION"}, "content filter"),
    ],
)
def test_only_a_reply_that_ended_well_is_used_or_kept(endpoint, server, ending, named):
    server.respond = lambda request: completion('{"euros": 4}', **ending)
    with pytest.raises(ModelError, match=named):
        endpoint().ask("Fee?", Answer)
    in_turn(server)
    assert endpoint().ask("Fee?", Answer)[0].euros == 40


def test_without_an_ending_only_json_is_known_to_be_whole(endpoint, server):
    server.respond = lambda request: completion('{"euros": 40}', finish_reason=None)
    assert endpoint().ask("Fee?", Answer)[0].euros == 40
    with pytest.raises(ModelError, match="finish_reason: null"):
        endpoint().complete("Fee?")
    server.respond = lambda request: Response(body={"choices": [{"message": {"content": "40"}}]})
    assert endpoint().complete("Fee?").text == "40"


def test_a_prompt_that_ollama_cut_is_an_error_that_names_its_setting(endpoint, server):
    usage = {"prompt_tokens": 2050, "completion_tokens": 3, "total_tokens": 2053}
    server.respond = lambda request: completion(usage=usage)
    with pytest.raises(ModelError, match=r"only 2,050 tokens.*OLLAMA_CONTEXT_LENGTH"):
        endpoint().complete(PROSE * 600)
    in_turn(server)
    assert not endpoint().complete(PROSE * 600).cached


@pytest.mark.parametrize(
    ("prompt", "read", "cut"),
    [
        (PROSE * 280, 2050, True),  # 15 tokens a sentence, so just over a window of 4,096
        (PROSE * 700, 5002, True),
        (PROSE * 700, 3000, True),
        ("退货期限是三十天运费由买家承担" * 450, 2050, True),
        (PROSE * 136, 2050, False),
        ("| Fee" + " " * 200 + "|" + "-" * 20_000 + PROSE * 100, 1600, False),
        (PROSE * 700, 10, False),
    ],
    ids=["half", "own window", "other server", "Chinese", "fits", "padding", "placeholder"],
)
def test_a_cut_is_told_from_a_thrifty_tokeniser(prompt, read, cut):
    assert prompt_was_cut(prompt, read) == cut


def test_an_error_under_200_is_read_by_the_status_in_it(endpoint, server):
    in_turn(server, openrouter(429, {"message": "Slow down"}), openrouter(502, "Overloaded"))
    assert endpoint().ask("Fee?", Answer)[0].euros == 40
    server.respond = lambda request: openrouter(502, {"message": "Deadline exceeded"})
    with pytest.raises(ModelError, match="502: Provider returned error: Deadline exceeded"):
        endpoint(retries=0).complete("?")


@pytest.mark.parametrize("status", [200, 400])
def test_a_parameter_refused_behind_a_gateway_is_dropped(endpoint, server, status):
    in_turn(server, openrouter(400, {"message": "Unsupported", "param": "temperature"}, status))
    assert endpoint().complete("?").served.parameters.temperature is None


def test_the_wait_in_geminis_body_is_kept(endpoint, server):
    assert Complaint.of(429, json.dumps(gemini_quota("Minute", "34s").body)).wait == 35
    lifted = []

    def limited(request):
        lifted.append(request.at + 0.9)
        return "Yes." if time.monotonic() > lifted[0] else gemini_quota("Minute", "0s")

    server.respond = limited
    assert len(complete_all(endpoint(retries=1), 20)) == 20
    assert len(server.requests) == 21


def test_thinking_that_shows_only_in_the_total_is_paid_for(endpoint, server):
    usage = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 1120}
    server.respond, meter = lambda request: completion(usage=usage), Meter()
    assert endpoint(meter, price=PRICE).complete("?").usage.output_tokens == 1020
    assert meter.total.cost_usd == pytest.approx(0.1 + 2.04)


@pytest.mark.parametrize(
    ("reply", "named", "requests"),
    [
        (gemini(400, "INVALID_ARGUMENT", "Please pass a valid API key"), "sign us in", 1),
        (gemini_quota("Day", "3s"), "no credit or quota", 1),
        (failure(400, "Your credit balance is too low to access the Anthropic API."), "credit", 1),
        (Response(body={"error": {"code": 402, "message": "Insufficient credits"}}), "credit", 1),
        (failure(400, "This organization has been disabled."), "every request.*disabled", 2),
        (gemini(400, "FAILED_PRECONDITION", "User location is not supported"), "location", 2),
        (failure(400, "Budget has been exceeded!"), "every request.*Budget", 3),
    ],
)
def test_what_no_case_can_get_past_stops_at_once(endpoint, server, reply, named, requests):
    server.respond = lambda request: reply
    with pytest.raises(UserError, match=named):
        complete_all(endpoint(), 8)
    assert len(server.requests) == requests


def test_moderation_of_the_first_prompt_is_no_bad_key(endpoint, server):
    flagged = {"reasons": ["violence"], "flagged_input": "How do I kill a process?"}
    in_turn(server, failure(403, "Your input was flagged", code=403, metadata=flagged))
    with pytest.raises(ModelError, match="content filter"):
        endpoint().complete("?")


def test_mistrals_parts_are_read_without_the_thinking(endpoint, server):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": '{"euros": 4}'}]}
    parts = [thinking, {"type": "text", "text": '{"euros"'}, {"type": "text", "text": ": 40}"}]
    in_turn(server, completion(parts))
    assert endpoint().complete("?").text == '{"euros": 40}'


def test_running_out_of_tokens_as_a_400_gets_more_room(endpoint, server):
    words = (
        "Could not finish the message because max_tokens or model output limit was reached. "
        "Please try again with higher max_tokens."
    )
    in_turn(server, failure(400, words, type="invalid_request_error", param=None, code=None))
    endpoint().complete("?")
    assert [request.body["max_tokens"] for request in server.requests] == [2048, 8192]


COUNTER = "import os; n = len(os.listdir('tokens')); open(f'tokens/{n}', 'w'); print(f'token{n}')"


def test_a_token_that_expires_is_renewed_once_for_all_requests(endpoint, server, tmp_path):
    (tokens := tmp_path / "shop" / "tokens").mkdir()
    expired = Response(status=401, body={"statusCode": 401, "message": "Token has expired."})

    def respond(request):
        valid = "Bearer token0" if len(server.requests) < 10 else "Bearer token1"
        return "Yes." if request.headers["authorization"] == valid else expired

    server.respond = respond
    azure = {"base_url": server.url.removesuffix("/v1"), "api_version": "2024-10-21"}
    client = endpoint(**azure, token_command=[sys.executable, "-c", COUNTER])
    assert len(complete_all(client, 30)) == 30
    assert len(list(tokens.iterdir())) == 2
    server.respond = lambda request: expired
    with pytest.raises(UserError, match=r"judge\.token_command"):
        client.complete("Is it revoked?")
    assert len(list(tokens.iterdir())) == 3


@pytest.mark.parametrize("command", [["no-such-program"], ["false"], ["true"]])
def test_a_command_that_gives_no_token_is_named(endpoint, server, command):
    with pytest.raises(UserError, match=r"judge\.token_command"):
        endpoint(token_command=command).complete("?")
    assert not server.requests


def test_a_token_from_the_environment_cannot_be_renewed(endpoint, server, monkeypatch):
    monkeypatch.setenv("TOKEN", "sesame")
    in_turn(server, "Yes.", failure(401))
    client = endpoint(entra_token_env="TOKEN")
    client.complete("first")
    with pytest.raises(UserError, match=r"TOKEN may have expired; `judge\.token_command`"):
        client.complete("second")
