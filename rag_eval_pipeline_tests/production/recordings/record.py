"""Record what real instrumentation emits from each of `apps`, as OTLP JSON in `spans/`.

The frameworks are no dependencies of this project. From the top of the repository:

    python -m venv /tmp/recorder
    /tmp/recorder/bin/pip install -r rag_eval_pipeline_tests/production/recordings/requirements.txt
    /tmp/recorder/bin/python -m rag_eval_pipeline_tests.production.recordings.record [NAME...]

OpenLLMetry cannot instrument Haystack 3, which has also moved its own tracer out. Names that match
`haystack_*.openllmetry` and `haystack_*.own` fail until you install `haystack-ai==2.31.0`.

The model and the collector are stand-ins on loopback. Each recording is made in a process of its
own, since instrumenting a library cannot be wholly undone.
"""

import gzip
import json
import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from rag_eval_pipeline_tests.production.recordings import apps
from rag_eval_pipeline_tests.support.receivers import Receiver, otlp_json, spans_of

FOLDER = Path(__file__).with_name("spans")
USAGE = {
    "prompt_tokens": 2000,
    "completion_tokens": 1020,
    "total_tokens": 3020,
    "prompt_tokens_details": {"cached_tokens": 1792},
    "completion_tokens_details": {"reasoning_tokens": 1000},
}
_ENVIRONMENT = {
    "HAYSTACK_TELEMETRY_ENABLED": "False",
    "HAYSTACK_CONTENT_TRACING_ENABLED": "true",
    "TRACELOOP_TELEMETRY": "false",
    "LANGSMITH_TRACING": "false",
}
_OPENAI = "opentelemetry.instrumentation.openai:OpenAIInstrumentor"
_LANGCHAIN = {
    "openinference": ["openinference.instrumentation.langchain:LangChainInstrumentor"],
    "openllmetry": ["opentelemetry.instrumentation.langchain:LangchainInstrumentor", _OPENAI],
    "langfuse": [],
}
_INSTRUMENTORS = {
    "langchain": _LANGCHAIN,
    "langgraph": _LANGCHAIN,
    "llamaindex": {
        "openinference": ["openinference.instrumentation.llama_index:LlamaIndexInstrumentor"],
        "openllmetry": ["opentelemetry.instrumentation.llamaindex:LlamaIndexInstrumentor", _OPENAI],
    },
    "haystack": {
        "openinference": ["openinference.instrumentation.haystack:HaystackInstrumentor"],
        "openllmetry": ["opentelemetry.instrumentation.haystack:HaystackInstrumentor", _OPENAI],
        "own": [],
    },
}
NAMES = [
    f"{app}.{library}"
    for framework, libraries in _INSTRUMENTORS.items()
    for app in vars(apps)
    if app.startswith(f"{framework}_")
    for library in libraries
]


class _Outside(Receiver):
    """A model that searches once if it is given a tool, and a collector of spans."""

    def __init__(self):
        super().__init__()
        self.resources = []

    def respond(self, path, query, headers, body):
        if path.endswith("/traces"):
            self.resources += otlp_json(body)["resourceSpans"]
            return 200, b""
        request, message = json.loads(body), {"role": "assistant", "content": apps.ANSWER}
        if searches := request.get("tools") and request["messages"][-1]["role"] != "tool":
            function = {"name": "search", "arguments": json.dumps({"query": apps.SEARCH})}
            call = {"id": "call_1", "type": "function", "function": function}
            message |= {"content": None, "tool_calls": [call]}
        ending = "tool_calls" if searches else "stop"
        choices = [{"index": 0, "message": message, "finish_reason": ending}]
        head = {"id": "chat-1", "object": "chat.completion", "created": 0, "model": apps.MODEL}
        return 200, {**head, "choices": choices, "usage": USAGE}


def record(name):
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    app, library = name.split(".")
    with _Outside() as outside:
        os.environ.update(OPENAI_API_KEY="none", OPENAI_BASE_URL=outside.url)
        os.environ.update(_ENVIRONMENT, OPENAI_API_BASE=outside.url)
        provider, callbacks = TracerProvider(), []
        if library == "langfuse":
            from langfuse import Langfuse
            from langfuse.langchain import CallbackHandler

            keys = {"public_key": "pk", "secret_key": "sk"}
            Langfuse(**keys, base_url=outside.url, tracer_provider=provider)
            callbacks.append(CallbackHandler())
        else:
            exporter = OTLPSpanExporter(f"{outside.url}/v1/traces")
            provider.add_span_processor(BatchSpanProcessor(exporter))
        for target in _INSTRUMENTORS[app.partition("_")[0]][library]:
            module, instrumentor = target.split(":")
            getattr(import_module(module), instrumentor)().instrument(tracer_provider=provider)
        if library == "own":
            from haystack.tracing import OpenTelemetryTracer, enable_tracing

            enable_tracing(OpenTelemetryTracer(provider.get_tracer("haystack")))
        getattr(apps, app)(callbacks)
        provider.shutdown()
    request = {"resourceSpans": outside.resources}
    (FOLDER / f"{name}.json.gz").write_bytes(gzip.compress(json.dumps(request).encode(), mtime=0))
    print(f"{name}: {len(spans_of(request))} spans")


if __name__ == "__main__":
    if len(names := sys.argv[1:] or NAMES) == 1:
        record(*names)
    else:
        for name in names:
            subprocess.run([sys.executable, "-m", __spec__.name, name], check=False)
