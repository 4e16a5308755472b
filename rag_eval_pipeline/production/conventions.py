"""Where each tracing convention keeps what. A further one is more names in these tables."""

import re
from collections.abc import Mapping
from typing import Any

from rag_eval_pipeline.production import payloads

Json = Mapping[str, Any]

# An attribute, its values, and the kind of step. The first row that fits decides.
_KINDS = [
    # OpenInference
    ("openinference.span.kind", "RETRIEVER", "retrieval"),
    ("openinference.span.kind", "RERANKER", "rerank"),
    ("openinference.span.kind", "LLM", "generation"),
    ("openinference.span.kind", "TOOL", "tool"),
    ("openinference.span.kind", ".+", "other"),
    # OpenTelemetry GenAI
    ("gen_ai.operation.name", "retrieval|vector_db_retrieve", "retrieval"),
    ("gen_ai.operation.name", "chat|text_completion|generate_content", "generation"),
    ("gen_ai.operation.name", "execute_tool", "tool"),
    # OpenLLMetry, which names a task after its class or function
    ("name", r"(?i).*retriev(er?|al|e_\w+)\.task", "retrieval"),
    ("name", r".*(Rerank|Postprocessor)\w*\.task", "rerank"),
    ("name", r"\w*Tool\.task|.*\.tool", "tool"),
    ("name", r"haystack\.openai\..*", "other"),  # its "completion" is the word `replies`
    ("llm.request.type", "chat|completion", "generation"),
    # Haystack's own
    ("haystack.component.type", r"\w*Retriever", "retrieval"),
    ("haystack.component.type", r"\w*Ranker", "rerank"),
    ("haystack.component.type", r"\w*Generator", "generation"),
    # Langfuse
    ("langfuse.observation.type", "retriever", "retrieval"),
    ("langfuse.observation.type", "generation", "generation"),
    ("langfuse.observation.type", "tool", "tool"),
]
# The first attribute that is there counts. `name.*` is a list, spread over `name.0.field`.
_INPUT = (
    *("input.value", "traceloop.entity.input", "langfuse.observation.input"),
    *("haystack.component.input", "haystack.pipeline.input_data"),
)
_OUTPUT = (
    *("output.value", "traceloop.entity.output", "langfuse.observation.output"),
    "haystack.component.output",
)
_ASKED = ("gen_ai.retrieval.query.text", "gen_ai.input.messages", *_INPUT)
_SAID = ("gen_ai.output.messages", *_OUTPUT)
# OpenInference gives a chain these too, but with only the first message of its chat.
_PROMPT = ("llm.input_messages.*", "gen_ai.prompt.*", *_ASKED)
_REPLY = ("llm.output_messages.*", "gen_ai.completion.*", *_SAID)
# No documents may mean that there were none, or that none were recorded; the output tells which.
_FOUND = {
    "retrieval": ("gen_ai.retrieval.documents", "retrieval.documents.*", *_OUTPUT),
    "rerank": ("gen_ai.retrieval.documents", "reranker.output_documents.*", *_OUTPUT),
    "tool": ("gen_ai.tool.call.result", *_OUTPUT),
    "other": _OUTPUT,
}
TEXTS = tuple(
    name.removesuffix("*")
    for names in (_PROMPT, _REPLY, *_FOUND.values(), ["metadata"])
    for name in names
)
"""How the attributes begin that are read, and may be long."""
_TOKENS = {
    "input": ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"),
    "output": (
        "gen_ai.usage.output_tokens",
        "gen_ai.usage.completion_tokens",
        "llm.token_count.completion",
    ),
}
_COST = ("gen_ai.usage.cost", "llm.cost.total", "langfuse.observation.cost")
_SESSION = ("gen_ai.conversation.id", "session.id", "session_id")
_CORPUS_VERSION = ("corpus_version", "corpus.version", "rag.corpus_version")
# Before the names of what an app says of its own.
_METADATA = re.compile(r"traceloop\.association\.properties\.|langfuse\.\w+\.metadata\.")


def read_attributes(own: Json, shared: Json) -> dict[str, Any]:
    """The fields of a `Step` that a span's attributes give. `shared` are those of its resource."""
    kinds = (k for name, values, k in _KINDS if re.fullmatch(values, str(own.get(name, ""))))
    kind = next(kinds, "other")
    asked = _first(own, _PROMPT if kind == "generation" else _ASKED)
    said = _first(own, {"generation": _REPLY, "other": _SAID}.get(kind, ()))
    read = {"tool": payloads.tool_results_in, "other": payloads.sources_in}
    metadata = payloads.structured(own.get("metadata"))
    labels = {**shared, **(metadata if isinstance(metadata, Mapping) else {})}
    labels |= {_METADATA.sub("", name): value for name, value in own.items()}
    return {
        "kind": kind,
        "input": payloads.question_in(asked),
        "history": payloads.history_in(asked),
        "output": payloads.answer_in(said),
        "contexts": read.get(kind, payloads.contexts_in)(_first(own, _FOUND.get(kind, ()))),
        "session": payloads.structured(_first(labels, _SESSION)),
        "corpus_version": payloads.structured(_first(labels, _CORPUS_VERSION)),
        "usage": _tokens(own),
        "cost_usd": _first(own, _COST),
    }


def _tokens(own: Json) -> dict[str, Any] | None:
    """Langfuse takes cached and reasoning tokens out of `input` and `output`, unless its total
    shows that they are still in."""
    counts = payloads.structured(own.get("langfuse.observation.usage_details")) or {}
    summed = {side: sum(n for name, n in counts.items() if side in name) for side in _TOKENS}
    if sum(summed.values()) <= counts.get("total", float("inf")):
        counts = summed
    found = {
        f"{side}_tokens": _first(own, _TOKENS[side]) or counts.get(side, 0) for side in _TOKENS
    }
    return found if any(found.values()) else None


def _first(fields: Json, names: tuple[str, ...]) -> Any:
    values = (_spread(fields, n[:-1]) if n.endswith("*") else fields.get(n) for n in names)
    return next((value for value in values if value is not None), None)


def _spread(fields: Json, prefix: str) -> list[Json] | None:
    """The list whose items' fields are named like `prefix` + `0.document.content`."""
    items: dict[int, dict[str, Any]] = {}
    for name, value in fields.items():
        if name.startswith(prefix):
            number, _, field = name.removeprefix(prefix).partition(".")
            if number.isdigit():
                field = re.sub(r"^(document|message|message_content)\.", "", field)
                items.setdefault(int(number), {})[field] = value
    return [
        {"parts": _spread(item, "contents."), **item} for _, item in sorted(items.items())
    ] or None
