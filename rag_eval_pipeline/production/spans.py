"""Reading OTLP JSON, in the OpenTelemetry GenAI and the OpenInference conventions."""

import base64
import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from rag_eval_pipeline.domain.traces import Step
from rag_eval_pipeline.production.payloads import (
    answer_in,
    contexts_in,
    history_in,
    question_in,
    structured,
)
from rag_eval_pipeline.systems.shapes import first_of

Json = Mapping[str, Any]

_KINDS = {
    # gen_ai.operation.name
    "retrieval": "retrieval",
    "chat": "generation",
    "text_completion": "generation",
    "generate_content": "generation",
    # openinference.span.kind
    "RETRIEVER": "retrieval",
    "RERANKER": "rerank",
    "LLM": "generation",
}
_KIND = ("gen_ai.operation.name", "openinference.span.kind")
_INPUT = ("gen_ai.retrieval.query.text", "gen_ai.input.messages")
_SESSION = ("gen_ai.conversation.id", "session.id", "session_id")
_CORPUS_VERSION = ("corpus_version", "corpus.version", "rag.corpus_version")
_COST = ("gen_ai.usage.cost", "llm.cost.total")
_TOKENS = {
    "input_tokens": ("gen_ai.usage.input_tokens", "llm.token_count.prompt"),
    "output_tokens": ("gen_ai.usage.output_tokens", "llm.token_count.completion"),
}
_REDACTED = "__REDACTED__"
_EPOCH = datetime.fromtimestamp(0, UTC)


def spans_in(request: Json) -> Iterator[tuple[Json, Json]]:
    """Each span of an export request, with the attributes of its resource."""
    for resource in request["resourceSpans"]:
        shared = _attributes(resource.get("resource", {}).get("attributes", ()))
        for scope in resource.get("scopeSpans", ()):
            for span in scope.get("spans", ()):
                yield span, shared


def read_span(span: Json, shared: Json) -> Step:
    own = _attributes(span.get("attributes", ()))
    metadata = structured(own.get("metadata"))
    fields = {**shared, **(metadata if isinstance(metadata, Mapping) else {}), **own}
    kind = _KINDS.get(first_of(own, _KIND), "other")
    tokens = {name: n for name, keys in _TOKENS.items() if (n := first_of(own, keys)) is not None}
    asked = first_of(own, _INPUT) or _messages(own, "llm.input_messages") or own.get("input.value")
    said = own.get("gen_ai.output.messages") or _messages(own, "llm.output_messages")
    return Step.model_validate(
        {
            "trace_id": _hex(span["traceId"]),
            "id": _hex(span["spanId"]),
            "parent": _hex(span.get("parentSpanId", "")) or None,
            "source": "otlp",
            "kind": kind,
            "start": _moment(span["startTimeUnixNano"]),
            "end": _moment(span["endTimeUnixNano"]),
            "input": question_in(asked),
            "history": history_in(asked),
            "output": answer_in(said or own.get("output.value"))
            if kind in ("generation", "other")
            else None,
            "contexts": contexts_in(_documents(own, kind)),
            "session": first_of(fields, _SESSION),
            "corpus_version": first_of(fields, _CORPUS_VERSION),
            "usage": tokens or None,
            "cost_usd": first_of(own, _COST),
        }
    )


def _documents(fields: Json, kind: str) -> object:
    if kind not in ("retrieval", "rerank"):
        return None
    if (listed := fields.get("gen_ai.retrieval.documents")) is not None:
        return listed
    name = "retrieval.documents" if kind == "retrieval" else "reranker.output_documents"
    # No attribute may mean no documents, or that they were not recorded; the output tells which.
    return _flattened(fields, name, "document") or fields.get("output.value")


def _messages(fields: Json, name: str) -> list[Json]:
    return [
        {"parts": _flattened(message, "contents", "message_content"), **message}
        for message in _flattened(fields, name, "message")
    ]


def _flattened(fields: Json, name: str, item: str) -> list[Json]:
    """OpenInference writes a list of objects as attributes named `name.0.item.field`."""
    pattern = re.compile(rf"{re.escape(name)}\.(\d+)\.{item}\.(.+)")
    items: dict[int, dict[str, Any]] = {}
    for key, value in fields.items():
        if key.startswith(name) and (match := pattern.fullmatch(key)):
            items.setdefault(int(match[1]), {})[match[2]] = value
    return [items[number] for number in sorted(items)]


def _attributes(pairs: Any) -> dict[str, Any]:
    values = {pair["key"]: _value(pair.get("value", {})) for pair in pairs}
    return {key: value for key, value in values.items() if value != _REDACTED}


def _value(tagged: Json) -> Any:
    if "arrayValue" in tagged:
        return [_value(item) for item in tagged["arrayValue"].get("values", ())]
    if "kvlistValue" in tagged:
        return _attributes(tagged["kvlistValue"].get("values", ()))
    return next(iter(tagged.values()), None)


def _hex(id_: str) -> str:
    """OTLP JSON spells ids in hex. Protobuf's own JSON writer spells them in base64."""
    return base64.b64decode(id_).hex() if id_.endswith("=") else id_.lower()


def _moment(nanoseconds: str | int) -> datetime:
    return _EPOCH + timedelta(microseconds=int(nanoseconds) // 1000)
