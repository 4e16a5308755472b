"""Each limit in docs/limits.md, from just inside it and from past it."""

import json

import pytest

from rag_eval_pipeline import Case
from rag_eval_pipeline.corpus.readers import MAX_DOCUMENT_CHARS
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.nesting import MAX_NESTING
from rag_eval_pipeline.domain.replies import MAX_CONTEXTS
from rag_eval_pipeline.settings import loading
from rag_eval_pipeline.systems.adapter import Setup
from rag_eval_pipeline.systems.asking import MAX_REPLY_BYTES
from testbed.service import Raw, Service
from testbed.shop import case, write_jsonl

TOO_DEEP = f"nested deeper than the limit of {MAX_NESTING}"


def nested(depth):
    """A reply whose deepest list is `depth` levels down."""
    return f'{{"id": "c0", "contexts": [], "debug": {"[" * (depth - 1)}{"]" * (depth - 1)}}}'


def ask(shop):
    engine, cases = shop.engine(), [Case.model_validate(case(0))]
    system = engine.workspace.config("app").open(
        Setup(engine.workspace, "app", engine.corpus, cases)
    )
    try:
        return next(system.ask(cases, fresh=True))
    finally:
        system.close()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (lambda: "#" * (loading.MAX_BYTES + 1), "over the limit of 1,000,000 bytes"),
        (lambda: "x: " + "[" * 100_000, "nested deeper than the limit of 30"),
        # Never closed, so that only a refusal on the way gives this message.
        (lambda: "x: [" + "1," * 400_000, "more than the limit of 20,000"),
        (
            lambda: (
                "a0: &a0 [1]\n"
                + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(20))
            ),
            "more than the limit of 20,000",
        ),
        (lambda: "x: " + "9" * 5000, "not valid YAML"),
    ],
    ids=["bytes", "depth", "values", "aliases", "digits"],
)
def test_settings_past_a_limit_are_refused(shop, text, message):
    (shop.root / "rag-eval.yaml").write_text(text())
    with pytest.raises(UserError, match=message):
        shop.project.status()


def test_a_document_past_the_limit_is_left_out_and_named(shop):
    huge = "a" * (MAX_DOCUMENT_CHARS + 1)
    reason = "over the limit of 20,000,000 characters of text"
    (shop.root / "docs/huge.txt").write_text(huge)
    snapshot = shop.project.snapshot()
    assert (snapshot.documents, snapshot.skipped) == (shop.size, {"huge.txt": reason})
    write_jsonl(
        shop.root / "docs.jsonl", [{"id": "a", "text": "Short."}, {"id": "b", "text": huge}]
    )
    snapshot = shop.configure(corpus="docs.jsonl").project.snapshot()
    assert (snapshot.documents, snapshot.skipped) == (1, {"b": reason})


@pytest.mark.parametrize("depth", [MAX_NESTING + 1, 100_000])
def test_a_line_nested_too_deeply_is_refused_with_its_number(shop, depth):
    (shop.root / "replies.jsonl").write_text(nested(MAX_NESTING))
    assert ask(shop).reply
    (shop.root / "replies.jsonl").write_text(f"\n{nested(depth)}")
    for read in (
        lambda: ask(shop),
        lambda: shop.project.import_cases(shop.root / "replies.jsonl"),
        lambda: shop.configure(corpus="replies.jsonl").project.snapshot(),
    ):
        with pytest.raises(UserError, match=f"replies.jsonl, line 2: {TOO_DEEP}"):
            read()


def test_a_recorded_reply_that_is_too_large_is_the_systems_error(shop):
    write_jsonl(shop.root / "replies.jsonl", [{"id": "c0", "contexts": ["a" * MAX_REPLY_BYTES]}])
    assert "over the limit of 20,000,000 bytes" in ask(shop).error


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (nested(MAX_NESTING + 1), TOO_DEEP),
        (nested(100_000), TOO_DEEP),
        (json.dumps({"contexts": ["a"] * (MAX_CONTEXTS + 1)}), "at most 10000 items"),
    ],
    ids=["deep", "far too deep", "contexts"],
)
def test_a_response_past_a_limit_is_the_services_error(shop, body, message):
    with Service(lambda call: Raw(text=body)) as service:
        assert message in ask(shop.configure(configs={"app": service.config()})).error
        assert len(service.calls) == 1


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (f"json.loads({nested(MAX_NESTING + 1)!r})", TOO_DEEP),
        (f"{{'contexts': ['a' * {MAX_REPLY_BYTES}]}}", "over the limit of 20,000,000 bytes"),
    ],
    ids=["deep", "large"],
)
def test_a_return_value_past_a_limit_is_the_functions_error(shop, reply, message):
    (shop.root / "app.py").write_text(f"import json\ndef answer(question): return {reply}\n")
    shop.configure(configs={"app": {"kind": "python", "target": "app:answer"}})
    assert message in ask(shop).error
