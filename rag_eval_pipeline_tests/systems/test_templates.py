"""What a service or a function is told of a case: its history, its vars and its id."""

from contextlib import closing
from urllib.parse import unquote

import pytest

from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.systems.http import HttpConfig
from rag_eval_pipeline.systems.http_client import HttpRespondent
from testbed.service import Raw
from testbed.shop import case, good_reply

HISTORY = [
    {"role": "user", "content": "What is item1?"},
    {"role": "assistant", "content": "A lamp."},
    {"role": "user", "content": "Is it in stock?"},
    {"role": "assistant", "content": "Yes."},
]
FOLLOW_UP = Case(
    id="f", question="And its fee?", history=HISTORY, vars={"tenant": 7, "tags": ["a"]}
)


def ask(service, *cases, **settings):
    with closing(HttpRespondent(HttpConfig(**service.config(**settings)))) as system:
        return list(system.ask(cases, fresh=False))


@pytest.fixture(autouse=True)
def _answers_anything(service):
    service.respond = lambda call: {"answer": f"Reply {len(service.calls)}."}


def test_a_placeholder_that_fills_a_string_keeps_its_type(service):
    body = {
        "all": "{messages}",
        "old": "{{ history }}",
        "t": "{vars.tenant}",
        "tags": "{vars.tags}",
    }
    ask(
        service,
        FOLLOW_UP,
        body=body | {"label": "{id} of {vars.tenant}", "k": "{vars.k}"},
        vars={"k": None},
    )
    assert service.calls[0].body == {
        "all": [*HISTORY, {"role": "user", "content": "And its fee?"}],
        "old": HISTORY,
        "t": 7,
        "tags": ["a"],
        "label": "f of 7",
        "k": None,
    }


@pytest.mark.parametrize("value", ["..", "a/b?c#d {id} ${HOME}", "退货\r\nX-Other: 1"])
def test_a_var_stays_text_in_an_address_and_a_header(service, value):
    asked = Case(id="1", question="Why?", vars={"t": value})
    ask(service, asked, url=f"{service.url}/{{vars.t}}", headers={"X-Tenant-Key": "{vars.t}"})
    (call,) = service.calls
    assert [unquote(part) for part in call.path.split("/")] == ["", "ask", value]
    assert unquote(call.headers["X-Tenant-Key"]) == value
    assert "X-Other" not in call.headers


def test_a_missing_var_is_named_before_anything_is_sent(service):
    with pytest.raises(UserError, match=r"\{vars.tenant\}, but these cases have no such var: bare"):
        ask(
            service, FOLLOW_UP, Case(id="bare", question="Why?"), url=service.url + "/{vars.tenant}"
        )
    assert service.calls == []


def test_earlier_turns_are_replayed_in_a_conversation_that_is_new_each_time(service):
    settings = {"body": {"s": "{conversation}", "q": "{question}"}, "replay": True}
    first, second = (ask(service, FOLLOW_UP, **settings)[0] for _ in range(2))
    assert [c.body["q"] for c in service.calls] == [
        "What is item1?",
        "Is it in stock?",
        "And its fee?",
    ] * 2
    sessions = [call.body["s"] for call in service.calls]
    assert sessions == [sessions[0]] * 3 + [sessions[3]] * 3 != [sessions[0]] * 6
    assert (first.reply.answer, second.reply.answer) == ("Reply 3.", "Reply 6.")


def test_a_retry_starts_the_conversation_again(service):
    service.respond = lambda call: Raw(503) if len(service.calls) == 3 else {"answer": "Ten."}
    (attempt,) = ask(
        service, FOLLOW_UP, body={"s": "{conversation}", "q": "{question}"}, replay=True
    )
    assert (attempt.retries, len(service.calls)) == (1, 6)
    assert service.calls[0].body["s"] != service.calls[5].body["s"]


def test_the_services_own_id_and_cookie_stay_within_their_conversation(service):
    service.respond = lambda call: Raw(
        text='{"answer": "Ten.", "thread": 41}', headers={"set-cookie": "s=1"}
    )
    settings = {
        "body": {"t": "{conversation}", "q": "{question}"},
        "paths": {"conversation": "thread"},
    }
    ask(service, FOLLOW_UP, FOLLOW_UP, replay=True, concurrency=1, **settings)
    sent = [(call.body["t"], call.headers.get("Cookie")) for call in service.calls]
    assert sent == [(None, None), (41, "s=1"), (41, "s=1")] * 2


def test_replaying_under_the_cases_id_is_refused(shop, service):
    shop.configure(
        configs={"app": service.config(body={"s": "{id}", "q": "{question}"}, replay=True)}
    )
    with pytest.raises(UserError, match="would remember the last one"):
        shop.project.check("app")


def test_check_reports_what_is_sent_as_it_stands_or_not_at_all(shop, service):
    service.respond = lambda call: good_reply(call.item)
    shop.add_cases(
        [case(n) | {"vars": {"section": "fees"}, "history": HISTORY[2:]} for n in range(5)]
    )
    body = {
        "q": "{question}",
        "section": "{section}",
        "t": {"vars.tenant": None},
        "p": "Use {context}.",
    }
    checkup = shop.configure(configs={"app": service.config(body=body)}).project.check("app")
    assert checkup.problems == (
        "Put {vars.tenant} in quotes: YAML reads it as a mapping.",
        "{section} is no placeholder, and is sent as it stands. Did you mean {vars.section}?",
    )
    for said, warning in zip(["{context}", "`history`", "`vars`"], checkup.warnings, strict=False):
        assert said in warning


@pytest.mark.parametrize(
    ("function", "answer"),
    [
        (
            "lambda q, history, *, vars: f\"{history[1]['content']} {vars['tenant']}\"",
            "A lamp. 7",
        ),
        ("lambda q, **others: str(others)", "{}"),
    ],
)
def test_a_function_gets_the_keywords_that_it_names(shop, function, answer):
    (shop.root / "app.py").write_text(f"ask = {function}")
    shop.add_cases([FOLLOW_UP.model_dump() | {"reference": "Ten."}])
    checkup = shop.configure(
        configs={"app": {"kind": "python", "target": "app:ask"}}
    ).project.check("app")
    assert checkup.probes[0].result.attempt.reply.answer == answer
    assert any("parameter `history`" in text for text in checkup.warnings) == (answer == "{}")
