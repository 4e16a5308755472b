"""LangChain's classes are the real ones. LlamaIndex is no dependency, so its shapes stand in."""

import json
import venv
from types import SimpleNamespace

import pytest
from langchain_core.documents import Document
from langchain_core.messages import AIMessage

from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.systems.asking import read_reply
from rag_eval_pipeline.systems.worker import plain

DOCUMENT = Document("Ten euros.", id="7", metadata={"source": "fees.md", "loader": object()})
NODE = SimpleNamespace(
    get_content=lambda: "Ten euros.", node_id="7", metadata={}, ref_doc_id="fees.md"
)
SCORED = SimpleNamespace(node=NODE, score=0.5)
USAGE = {"input_tokens": 9, "output_tokens": 2}


def read(value):
    attempt = read_reply(
        Case(id="c", question="?"), json.loads(json.dumps(value, default=plain)), 1
    )
    return (
        attempt.reply.model_dump(mode="json", exclude_none=True) if attempt.reply else attempt.error
    )


@pytest.mark.parametrize(
    ("value", "rest"),
    [
        ([DOCUMENT], {}),
        ([(DOCUMENT, 0.5)], {}),
        (iter([SCORED]), {}),
        (("Ten.", [NODE]), {"answer": "Ten."}),
        ({"input": "?", "context": [DOCUMENT], "answer": "Ten."}, {"answer": "Ten."}),
        ({"result": "Ten.", "source_documents": [DOCUMENT]}, {"answer": "Ten."}),
        (SimpleNamespace(response="Ten.", source_nodes=[SCORED]), {"answer": "Ten."}),
        (
            {
                "contexts": [DOCUMENT],
                "answer": AIMessage(
                    [{"type": "reasoning", "reasoning": "Hm."}, {"type": "text", "text": "Ten."}],
                    usage_metadata={**USAGE, "total_tokens": 11},
                ),
            },
            {"answer": "Ten.", "usage": USAGE},
        ),
    ],
)
def test_a_frameworks_result_is_read_as_it_is(value, rest):
    contexts = [{"text": "Ten euros.", "doc_id": "fees.md", "id": "7"}]
    assert read(value) == {"contexts": contexts, **rest}


def test_only_this_turns_tool_messages_are_an_agents_steps():
    def turn(found):
        tool = {"type": "tool", "name": "search", "content": found, "artifact": None}
        return [{"type": "human", "content": "Fee?"}, tool, {"type": "ai", "content": "Ten."}]

    state = {"messages": [*turn("Earlier."), *turn("Ten euros.")]}
    contexts = [{"text": "Ten euros."}]
    assert read(state) == {"answer": "Ten.", "steps": [{"name": "search", "contexts": contexts}]}
    assert read(state | {"context": contexts}) == {"answer": "Ten.", "contexts": contexts}


def test_a_key_called_steps_that_is_not_ours_is_passed_over():
    assert (
        read({"answer": "Ten.", "steps": ["plan", "write"]}) == read("Ten.") == {"answer": "Ten."}
    )


def test_an_unknown_object_is_an_error_and_not_a_passage():
    class Hit:
        def __init__(self):
            self.body = "Ten euros."

    assert "a context needs `text`" in read([Hit()])
    assert "`contexts` or `steps`, but is {output: text}" in read({"output": "Ten."})


def test_an_app_runs_under_its_own_interpreter(shop, monkeypatch):
    monkeypatch.delenv("PYTHONPATH")
    venv.create(shop.root / ".venv", symlinks=True)
    packages = next((shop.root / ".venv/lib").glob("python*/site-packages"))
    (packages / "pydantic.py").write_text("VERSION = 'one that we could not run with'")
    (shop.root / "app.py").write_text("import pydantic\nask = lambda q: (pydantic.VERSION, [])")
    for interpreter in (".venv/bin/python", ".venv"):
        config = {"kind": "python", "target": "app:ask", "interpreter": interpreter}
        probe = shop.configure(configs={"app": config}).project.check("app").probes[0]
        assert probe.result.attempt.reply.answer == "one that we could not run with"
    shop.configure(configs={"app": {**config, "interpreter": "env/bin/python"}})
    with pytest.raises(UserError, match=r"no Python at .*env/bin/python"):
        shop.project.check("app")


def test_a_chain_that_cannot_be_called_names_its_method(shop):
    (shop.root / "app.py").write_text("class Chain:\n    def invoke(self, q): ...\nchain = Chain()")
    shop.configure(configs={"app": {"kind": "python", "target": "app:chain"}})
    with pytest.raises(UserError, match=r"try app:chain\.invoke"):
        shop.project.check("app")
