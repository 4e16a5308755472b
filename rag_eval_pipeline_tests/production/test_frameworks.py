"""What real instrumentation emitted from real apps, read as a file and pulled from Langfuse."""

import gzip
import json
import random
import time

import pytest

from rag_eval_pipeline.production.assembly import assemble
from rag_eval_pipeline.production.spans import read_span
from rag_eval_pipeline.store.traces import load_traces
from rag_eval_pipeline_tests.production.recordings.apps import ANSWER, EARLIER, PAGES, QUESTION
from rag_eval_pipeline_tests.production.recordings.record import FOLDER, NAMES
from rag_eval_pipeline_tests.support.langfuse_server import USD_PER_TOKEN, LangfuseServer
from rag_eval_pipeline_tests.support.receivers import spans_of
from testbed.shop import Shop

# The model's calls, and whether the question is a follow-up.
APPS = {
    "langchain_chain": (1, False),
    "langchain_agent": (2, True),
    "langchain_memory": (2, True),
    "langgraph_graph": (1, True),
    "langgraph_tools": (2, True),
    "llamaindex_query": (1, False),
    "llamaindex_chat": (1, True),
    "llamaindex_agent": (3, False),
    "haystack_pipeline": (1, False),
    "haystack_ranked": (1, False),
}


def recorded(name):
    """Its spans, as if they had ended a minute ago."""
    spans = spans_of(json.loads(gzip.decompress((FOLDER / f"{name}.json.gz").read_bytes())))
    late = time.time_ns() - 60 * 10**9 - int(spans[-1]["endTimeUnixNano"])
    times = ("startTimeUnixNano", "endTimeUnixNano")
    return [span | {key: int(span[key]) + late for key in times} for span in spans]


def stored(shop):
    ids = [row.id for row in shop.project.traces.find(limit=1000)]
    return {trace.id: trace for trace in load_traces(shop.engine().workspace.store, ids)}


def pull(shop, server, spans):
    shop.configure(production={"langfuse": {"base_url": server.url, "history": "1h"}})
    server.take(spans)
    return shop.project.traces.pull()


@pytest.fixture(scope="module", params=["file", "langfuse"])
def traces(request, tmp_path_factory):
    shop = Shop(tmp_path_factory.mktemp("traces") / "shop", size=1)
    if request.param == "file":
        received = shop.project.traces.import_files(*FOLDER.iterdir())
    else:
        with LangfuseServer(page_size=500) as server, pytest.MonkeyPatch.context() as patch:
            patch.setenv("LANGFUSE_PUBLIC_KEY", "pk-lf-test")
            patch.setenv("LANGFUSE_SECRET_KEY", "sk-lf-test")
            received = pull(shop, server, [span for name in NAMES for span in recorded(name)])
    assert (received.added, received.incomplete, received.faults) == (len(NAMES), 0, ())
    return stored(shop)


@pytest.mark.parametrize("name", NAMES)
def test_every_app_gives_its_question_passages_answer_and_tokens(traces, name):
    app, library = name.split(".")
    calls, follows = APPS[app]
    got = traces[recorded(name)[-1]["traceId"]]
    assert got.answer == ANSWER
    if name == "haystack_pipeline.openllmetry":  # it records no input beside include_outputs_from
        assert got.question.endswith(QUESTION)
    else:
        assert got.question == QUESTION
    assert [(turn.role, turn.content) for turn in got.history] == (EARLIER if follows else [])
    joined = {None: "\n\n".join(PAGES.values())}
    passages = {context.doc_id: context.text for context in got.contexts}
    assert (passages, len(got.contexts)) == ((joined, 1) if "memory" in app else (PAGES, 2))
    if library != "own":  # which has no attribute for tokens
        assert (got.usage.input_tokens, got.usage.output_tokens) == (2000 * calls, 1020 * calls)
    if library != "own" and got.source == "langfuse":
        assert got.cost_usd == pytest.approx(3020 * calls * USD_PER_TOKEN)


@pytest.mark.parametrize("name", [name for name in NAMES if name.startswith("lang")])
def test_an_unfinished_request_is_no_trace(name):
    """Spans are sent as they end. Joined passages, a tool call or an earlier turn is no answer."""
    steps = [read_span(span, {}) for span in recorded(name)]
    steps = sorted((s for s in steps if s.trace_id == steps[-1].trace_id), key=lambda s: s.end)
    answers = {trace.answer for n in range(len(steps)) if (trace := assemble(steps[: n + 1]))}
    assert answers == {ANSWER}
    assert assemble(random.Random(0).sample(steps, len(steps))) == assemble(steps)


def test_a_repr_is_never_a_passage():
    spans = recorded("llamaindex_query.openinference")
    for span in spans:
        span["attributes"] = [a for a in span["attributes"] if "retrieval.doc" not in a["key"]]
    assert (
        assemble([read_span(s, {}) for s in spans if s["traceId"] == spans[-1]["traceId"]]) is None
    )


def span(id_, parent, start, end, **attributes):
    pairs = [
        {"key": key.replace("__", "."), "value": {"stringValue": value}}
        for key, value in attributes.items()
    ]
    start, end = (time.time_ns() - (99 - second) * 10**9 for second in (start, end))
    times = {"startTimeUnixNano": start, "endTimeUnixNano": end}
    ids = {"traceId": "t", "spanId": id_, "parentSpanId": parent}
    return {"name": id_, "attributes": pairs, **ids, **times}


def test_only_tools_that_found_something_for_the_model_are_its_contexts():
    def step(kind, *place, output):
        return span(*place, openinference__span__kind=kind, output__value=output)

    spans = [
        span("root", "", 0, 9, input__value=QUESTION),
        step("TOOL", "stock", "root", 1, 2, output='{"kettles": 3}'),
        step("TOOL", "expert", "root", 3, 6, output="Made up."),
        step("LLM", "guess", "expert", 4, 5, output="Made up."),
        step("LLM", "reply", "root", 6, 7, output=ANSWER),
        step("TOOL", "final_answer", "root", 8, 9, output=ANSWER),
    ]
    assert assemble([read_span(span, {}) for span in spans]).passages == ('{"kettles": 3}',)


def test_the_older_openllmetry_names_are_read():
    said = {"gen_ai__completion__0__role": "assistant", "gen_ai__completion__0__content": ANSWER}
    tokens = {"gen_ai__usage__prompt_tokens": "7", "gen_ai__usage__completion_tokens": "2"}
    found = {"traceloop__entity__input": json.dumps({"args": [QUESTION], "kwargs": {}})}
    spans = [
        span("retrieve.task", "", 0, 1, **found, traceloop__entity__output='["A page."]'),
        span("openai.chat", "", 2, 3, llm__request__type="chat", **said, **tokens),
    ]
    got = assemble([read_span(span, {}) for span in spans])
    assert (got.question, got.passages, got.answer) == (QUESTION, ("A page.",), ANSWER)
    assert (got.usage.input_tokens, got.usage.output_tokens) == (7, 2)


def test_documents_that_langfuse_would_cut_are_refused(shop, langfuse_server):
    documents = {f"retrieval__documents__{n}__document__content": "x" * 300 for n in range(200)}
    found = span("find", "", 0, 1, openinference__span__kind="RETRIEVER", **documents)
    assert "more documents than" in pull(shop, langfuse_server, [found]).faults[0]
