import json
import sys

import pytest
from google.protobuf.json_format import MessageToJson
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.semconv._incubating.attributes import gen_ai_attributes as gen_ai

from examples.tracing import otel_app
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.store.traces import load_traces
from rag_eval_pipeline_tests.support.receivers import otlp_json
from rag_eval_pipeline_tests.support.traffic import CarelessRag, import_traces, trace
from testbed.model_server import ModelServer
from testbed.shop import fact, page

QUESTION = "What is the fee for item3?"


class Recorder:
    def __init__(self):
        self.provider, self._exporter = TracerProvider(), InMemorySpanExporter()
        self.provider.add_span_processor(SimpleSpanProcessor(self._exporter))
        self.tracer = self.provider.get_tracer("test")

    @property
    def spans(self):
        return self._exporter.get_finished_spans()

    @property
    def lines(self):
        """A request for each span, in the order in which they ended."""
        return [otlp_json(encode_spans([span]).SerializeToString()) for span in self.spans]


@pytest.fixture
def recorder():
    return Recorder()


def only_trace(shop):
    [row] = shop.project.traces.find()
    return load_traces(shop.engine().workspace.store, [row.id])[0]


def test_the_example_app_is_read_with_its_rating_and_cost(shop, collector, capsys):
    shop.configure(production={"files": ["*s.jsonl"], "price": {"input": 2, "output": 10}})
    (shop.root / "replies.jsonl").unlink()
    otel_app.main(collector.url, str(shop.root / "docs"), QUESTION)
    trace_id = capsys.readouterr().out.split()[-1]
    otel_app.rate(shop.root / "ratings.jsonl", trace_id, helpful=False)
    received = shop.project.traces.pull()
    assert (received.added, received.ratings, received.malformed) == (1, 1, 0)
    got = only_trace(shop)
    assert (got.id, got.question, got.answer) == (trace_id, QUESTION, fact(3))
    assert (got.contexts[0].doc_id, got.contexts[0].text) == ("item3.md", page(3))
    assert (got.session, got.corpus_version) == ("a-session", "v1")
    assert 0 < got.latency_ms["retrieval"] + got.latency_ms["generation"] <= got.latency_ms["total"]
    assert got.usage.output_tokens == 7
    assert got.cost_usd == pytest.approx((got.usage.input_tokens * 2 + 7 * 10) / 1e6)
    assert shop.project.traces.find(rating="down")


def test_spans_may_come_in_separate_files(shop, recorder):
    otel_app.answer(recorder.tracer, CarelessRag(shop.root / "docs", "v2"), QUESTION, "s")
    steps = [import_traces(shop, [line]) for line in [*recorder.lines, *recorder.lines[:1]]]
    counts = [(step.incomplete, step.added, step.updated) for step in steps]
    assert counts == [(1, 0, 0), (0, 1, 0), (0, 0, 1), (0, 0, 0)]
    assert only_trace(shop).corpus_version == "v2"


def test_protobufs_own_indented_json_is_read_too(shop, recorder):
    _, trace_id = otel_app.answer(
        recorder.tracer, CarelessRag(shop.root / "docs", "v"), "Fee?", "s"
    )
    (file := shop.root / "export.json").write_text(MessageToJson(encode_spans(recorder.spans)))
    shop.project.traces.import_files(file)
    assert only_trace(shop).id == trace_id


def test_a_malformed_span_costs_only_itself(shop, recorder):
    otel_app.answer(recorder.tracer, CarelessRag(shop.root / "docs", "v"), QUESTION, "s")
    lines = recorder.lines
    lines[0]["resourceSpans"][0]["scopeSpans"][0]["spans"][:0] = [{"name": "no ids"}, 7]
    received = import_traces(shop, [*lines, {"resourceSpans": 3}])
    assert (received.added, received.malformed) == (1, 3)


def test_openinference_instrumentation_of_langchain(shop, recorder):
    from langchain_core.documents import Document
    from langchain_core.language_models import FakeListChatModel
    from langchain_core.output_parsers import StrOutputParser
    from langchain_core.prompts import ChatPromptTemplate
    from langchain_core.retrievers import BaseRetriever
    from langchain_core.runnables import RunnablePassthrough
    from openinference.instrumentation import using_attributes
    from openinference.instrumentation.langchain import LangChainInstrumentor

    class Wide(BaseRetriever):
        def _get_relevant_documents(self, query, *, run_manager):
            return [Document(page(n), metadata={"source": f"item{n}.md"}) for n in range(14)]

    class Narrowed(BaseRetriever):
        def _get_relevant_documents(self, query, *, run_manager):
            return Wide().invoke(query, {"callbacks": run_manager.get_child()})[2:]

    prompt = ChatPromptTemplate([("system", "Be brief."), ("user", "{context}\n{question}")])
    retrieve = RunnablePassthrough.assign(context=(lambda x: f"fee {x['question']}") | Narrowed())
    chain = retrieve | prompt | FakeListChatModel(responses=[fact(3)]) | StrOutputParser()
    LangChainInstrumentor().instrument(tracer_provider=recorder.provider)
    try:
        with using_attributes(session_id="s9", metadata={"corpus_version": "v3"}):
            chain.invoke({"language": "en", "question": QUESTION})
    finally:
        LangChainInstrumentor().uninstrument()
    assert import_traces(shop, recorder.lines).malformed == 0
    got = only_trace(shop)
    assert (got.question, got.answer) == (QUESTION, fact(3))
    assert [(c.doc_id, c.text) for c in got.contexts] == [
        (f"item{n}.md", page(n)) for n in range(2, 14)
    ]
    assert (got.session, got.corpus_version) == ("s9", "v3")


def test_openinference_instrumentation_of_openai(shop, recorder):
    from openai import OpenAI
    from openinference.instrumentation import OITracer, TraceConfig, get_retriever_attributes
    from openinference.instrumentation.openai import OpenAIInstrumentor

    tracer = OITracer(recorder.tracer, TraceConfig())
    OpenAIInstrumentor().instrument(tracer_provider=recorder.provider)
    try:
        with ModelServer(lambda request: fact(3)) as server, tracer.start_as_current_span("GET /"):
            with tracer.start_as_current_span("find", openinference_span_kind="retriever") as span:
                span.set_input(QUESTION)
                found = [{"id": "chunk-1", "content": page(3), "score": 0.9}]
                span.set_attributes(get_retriever_attributes(documents=found))
            client = OpenAI(base_url=server.settings()["base_url"], api_key="none")
            messages = [{"role": "user", "content": f"{page(3)}\n{QUESTION}"}]
            usage = client.chat.completions.create(model="m", messages=messages).usage
    finally:
        OpenAIInstrumentor().uninstrument()
    import_traces(shop, recorder.lines)
    got = only_trace(shop)
    assert (got.question, got.answer) == (QUESTION, fact(3))
    assert [(c.id, c.text) for c in got.contexts] == [("chunk-1", page(3))]
    assert tuple(dict(got.usage).values()) == (usage.prompt_tokens, usage.completion_tokens)


def test_events_decode_with_the_otlp_definitions(shop, collector, recorder, monkeypatch):
    monkeypatch.setenv("LOG_HEADERS", "authorization=Bearer%20abc")
    otlp = {"logs_url": f"{collector.url}/v1/logs", "headers_env": "LOG_HEADERS"}
    shop.configure(production={"otlp": otlp})
    otel_app.answer(recorder.tracer, CarelessRag(shop.root / "docs", "v"), "Is item7 dear?", "s")
    import_traces(shop, [*recorder.lines, trace(1)])
    shop.project.traces.score()
    collector.failures = [503]
    assert [shop.project.traces.push()[0].sent for _ in range(3)] == [0, 2, 0]
    assert collector.requests[-1][2]["Authorization"] == "Bearer abc"
    assert {event.event_name for event in collector.events} == {"gen_ai.evaluation.result"}

    def values(event):
        fields = {a.key: getattr(a.value, a.value.WhichOneof("value")) for a in event.attributes}
        ids = (int.from_bytes(event.trace_id), int.from_bytes(event.span_id))
        name, value = gen_ai.GEN_AI_EVALUATION_NAME, gen_ai.GEN_AI_EVALUATION_SCORE_VALUE
        return (fields[name], fields[value], *ids)

    generation = recorder.spans[1].context
    assert {
        ("faithfulness", 0.0, generation.trace_id, generation.span_id),
        ("faithfulness", 1.0, 0, 0),
    } == set(map(values, collector.events))


def test_a_partial_rejection_is_reported_and_not_sent_again(shop, collector, monkeypatch):
    shop.configure(production={"otlp": {"logs_url": f"{collector.url}/v1/logs"}})
    import_traces(shop, [trace(1), trace(2)])
    shop.project.traces.score()
    collector.rejects = 1
    assert "rejected 1 of a batch of 2" in json.dumps(shop.project.traces.push()[0].errors)
    shop.project.traces.push()
    assert len(collector.events) == 2

    monkeypatch.setitem(sys.modules, "opentelemetry.proto", None)
    with pytest.raises(UserError, match=r'pip install "\.\[otel\]"'):
        shop.project.traces.push()
