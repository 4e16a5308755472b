import pytest
import yaml
from fastapi import FastAPI
from pydantic import BaseModel

from rag_eval_pipeline import Project, UserError
from testbed.servers import free_port
from testbed.service import Raw, ndjson, sse

SAID, TEXT = "The fee is ten euros.", "Every lamp costs a fee of ten euros."
HIT = {
    "score": 0.5,
    "title": "All about the fees for lamps",
    "snippet": TEXT,
    "meta": {"path": "fees.md"},
}
FOUND = [{"text": TEXT, "doc_id": "fees.md"}]
WORDS = ["The fee", " is ten", " euros."]

RESPONSES = {
    "own keys": ({"answer": SAID, "contexts": FOUND}, {"contexts": FOUND}),
    "nested": (
        {
            "request-id": "a1",
            "data": {"bot-reply": SAID, "follow_ups": ["And what about chairs?"], "hits": [HIT]},
        },
        {"contexts": FOUND},
    ),
    "unread contexts": ({"answer": SAID, "contexts": [HIT]}, {"contexts": FOUND}),
    "links": ({"text": SAID, "sources": ["fees.md"]}, {"contexts": [{"doc_id": "fees.md"}]}),
    "titled links": (
        {
            "output": SAID,
            "links": [{"title": "Fees of lamps and of chairs", "url": "https://shop.example/fees"}],
        },
        {"contexts": [{"doc_id": "https://shop.example/fees"}]},
    ),
    "a conversation": (
        {"messages": [{"role": "user", "content": "Why?"}, {"role": "bot", "content": SAID}]},
        {},
    ),
    "searches": (
        {"result": SAID, "trace": [{"tool": "plan"}, {"query": "fee", "results": [HIT]}]},
        {"steps": [{"contexts": []}, {"contexts": FOUND}]},
    ),
    "plain text": (Raw(text=SAID, headers={"content-type": "text/plain"}), {}),
    "typed lines": (
        ndjson(
            {"type": "status", "data": "Looking that up in the manual"},
            {"type": "docs", "data": [HIT]},
            *({"type": "token", "data": w} for w in WORDS),
        ),
        {"contexts": FOUND},
    ),
    "named words": (
        sse(*(("token", w) for w in WORDS), ("sources", [HIT]), "[DONE]"),
        {"contexts": FOUND},
    ),
}


def serve(service, respond, document=None):
    service.respond = lambda call: respond(call) if call.body else document or Raw(404)


@pytest.mark.parametrize(("response", "sources"), RESPONSES.values(), ids=RESPONSES)
def test_the_written_config_reads_the_reply(tmp_path, service, response, sources):
    serve(service, lambda call: response)
    found = Project(tmp_path).connect(service.url)
    assert [call.path for call in service.calls] == ["/openapi.json", "/ask"]
    read = Project(tmp_path).check("app").probes[0].result.attempt.reply
    assert read == found.reply
    assert read.model_dump(mode="json", exclude_none=True) == {"answer": SAID, **sources}


def test_without_a_schema_the_usual_keys_are_tried(tmp_path, service):
    serve(service, lambda call: {"answer": SAID} if "prompt" in call.body else Raw(422))
    assert Project(tmp_path).connect(service.url).settings["body"] == {"prompt": "{question}"}


class Turn(BaseModel):
    role: str
    content: str


class Stateless(BaseModel):
    user_query: str
    chat_history: list[Turn] = []
    tenant: int
    top_k: int = 3


class Stateful(BaseModel):
    text: str
    thread_id: str | None = None


def described(model, route="/v2/ask"):
    def endpoint(body: model): ...

    api = FastAPI()
    for path in ("/chat/feedback", "/documents", route):
        api.post(path)(endpoint)
    return api.openapi()


def test_the_route_and_the_body_come_from_the_schema(tmp_path, service):
    serve(service, lambda call: {"answer": SAID}, described(Stateless))
    found = Project(tmp_path).connect(origin := service.url.removesuffix("/ask"))
    assert found.settings == {
        "kind": "http",
        "url": f"{origin}/v2/ask",
        "body": {
            "user_query": "{question}",
            "chat_history": "{history}",
            "tenant": "{vars.tenant}",
        },
        "vars": {"tenant": 0},
    }
    assert "`tenant`" in found.notes[0]


def test_a_route_without_a_usable_schema_is_still_found(tmp_path, service):
    paths = {"/health": {"get": {}}, "/query": {"post": {"requestBody": 7}}, "/odd": {"get": [1]}}
    serve(service, lambda call: {"answer": SAID}, {"paths": paths})
    assert (
        Project(tmp_path)
        .connect(service.url.removesuffix("/ask"))
        .settings["url"]
        .endswith("/query")
    )


def test_a_route_that_is_not_named_for_asking_is_sent_nothing(tmp_path, service):
    serve(service, lambda call: {"answer": SAID}, described(Stateful, "/notes"))
    with pytest.raises(UserError, match=r"Add the route that answers.*/notes"):
        Project(tmp_path).connect(service.url.removesuffix("/ask"))
    assert [call.method for call in service.calls] == ["GET"]


def test_a_service_that_makes_its_own_conversation_ids(tmp_path, service):
    reply = {"answer": SAID, "thread_id": "t-1"}
    serve(
        service,
        lambda call: Raw(404) if call.body["thread_id"] else reply,
        described(Stateful, "/ask"),
    )
    settings = Project(tmp_path).connect(service.url).settings
    assert (settings["replay"], settings["paths"]) == (True, {"conversation": "thread_id"})


def test_a_chat_completions_route_is_of_kind_openai(tmp_path, service):
    serve(
        service,
        lambda call: {"choices": [{"message": {"content": SAID}}]},
        {"data": [{"id": "bot"}]},
    )
    found = Project(tmp_path).connect(f"{service.url}/v1/chat/completions")
    assert found.settings == {"kind": "openai", "base_url": f"{service.url}/v1", "model": "bot"}


def test_a_config_is_added_and_comments_stay(shop, service, monkeypatch):
    monkeypatch.setenv("TOKEN", "a-secret-token")
    serve(service, lambda call: {"answer": SAID})
    (path := shop.root / "rag-eval.yaml").unlink()
    before = shop.project.init(shop.root / "docs").read_text()
    result = shop.cli("connect", service.url, "--header", "Authorization: Bearer ${TOKEN}")
    assert result.exit_code == 0, result.output
    assert service.calls[-1].headers["Authorization"] == "Bearer a-secret-token"
    assert "item" in service.calls[-1].body["question"]
    assert set(before.splitlines()) < set(path.read_text().splitlines())
    configs = yaml.safe_load(path.read_text())["configs"]
    assert (list(configs), configs["app"]["headers"]) == (
        ["prod", "app"],
        {"Authorization": "Bearer ${TOKEN}"},
    )
    assert "Choose another with --name" in shop.cli("connect", service.url).output


@pytest.mark.parametrize(
    ("response", "options", "message"),
    [
        (Raw(401, "who?"), {}, "HTTP 401: who.*\n.*--header"),
        (Raw(422, "needs a tenant"), {}, "needs a tenant\n.*--body"),
        (Raw(text="<html>"), {}, "not JSON: <html>"),
        ({"ok": True}, {}, r"cannot be read.*\{ok: flag\}"),
        ({"answer": "No idea.", "sources": []}, {}, "empty `sources`.*--question"),
        ({"answer": SAID}, {"headers": {"X-Api-Key": "typed-in"}}, "from the environment"),
        ({"answer": SAID}, {"name": "a/b"}, "cannot name a config"),
        ({"answer": SAID}, {"corpus": "nowhere"}, "no corpus at"),
    ],
)
def test_a_failure_is_named_and_writes_nothing(tmp_path, service, response, options, message):
    serve(service, lambda call: response)
    with pytest.raises(UserError, match=message):
        Project(tmp_path).connect(service.url, **options)
    assert list(tmp_path.iterdir()) == []


def test_a_service_that_is_down_is_named(tmp_path):
    with pytest.raises(UserError, match="Start it"):
        Project(tmp_path).connect(f"http://127.0.0.1:{free_port()}/ask")
