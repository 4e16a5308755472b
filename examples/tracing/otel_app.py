"""An app that emits its traces with OpenTelemetry, in the GenAI conventions.

    python -m examples.tracing.otel_app http://localhost:4318 data/docs "Where is my invoice?"

It sends to an OpenTelemetry Collector, whose `file` exporter writes what `traces pull` reads.
"""

import json
import sys
from datetime import UTC, datetime
from pathlib import Path

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import Tracer, format_trace_id

from examples.tracing.tiny_rag import TinyRag


def answer(tracer: Tracer, rag: TinyRag, question: str, session: str) -> tuple[str, str]:
    """The answer, and the trace's id. Keep the id with the answer: a rating needs it."""
    tags = {"gen_ai.conversation.id": session, "corpus_version": rag.corpus_version}
    with tracer.start_as_current_span("answer", attributes=tags) as request:
        with tracer.start_as_current_span("retrieval") as span:
            pages = rag.retrieve(question)
            # The conventions ask only for ids and scores. A judge needs the text too.
            documents = [{"id": page["doc_id"], **page} for page in pages]
            span.set_attributes(
                {
                    "gen_ai.operation.name": "retrieval",
                    "gen_ai.retrieval.query.text": question,
                    "gen_ai.retrieval.documents": json.dumps(documents),
                }
            )
        with tracer.start_as_current_span(f"chat {rag.model}") as span:
            text = rag.generate(question, pages)
            message = {"role": "assistant", "parts": [{"type": "text", "content": text}]}
            span.set_attributes(
                {
                    "gen_ai.operation.name": "chat",
                    "gen_ai.request.model": rag.model,
                    "gen_ai.output.messages": json.dumps([{**message, "finish_reason": "stop"}]),
                    # From your model's response. `production.price` turns them into a cost.
                    "gen_ai.usage.input_tokens": len(str(pages)) // 4,
                    "gen_ai.usage.output_tokens": len(text) // 4,
                }
            )
        return text, format_trace_id(request.get_span_context().trace_id)


def rate(ratings: Path, trace_id: str, helpful: bool, comment: str | None = None) -> None:
    """Spans cannot change once sent, so ratings go in a JSONL file of their own."""
    time = datetime.now(UTC).isoformat()
    line = {"id": trace_id, "time": time, "rating": 1 if helpful else -1, "comment": comment}
    with ratings.open("a", encoding="utf-8") as file:
        file.write(json.dumps(line) + "\n")


def provider_for(collector: str) -> TracerProvider:
    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(f"{collector}/v1/traces")))
    return provider


def main(collector: str, folder: str, question: str) -> None:
    provider = provider_for(collector)
    tracer = provider.get_tracer("example")
    print(*answer(tracer, TinyRag(Path(folder), "v1"), question, "a-session"), sep="\n")
    provider.shutdown()


if __name__ == "__main__":
    main(*sys.argv[1:])
