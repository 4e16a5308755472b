"""What LangChain and LlamaIndex give back, recognised by its shape and read in our own terms."""

from collections.abc import Mapping, Sequence
from typing import Any

Json = dict[str, Any]

# The key of the contexts, and the key of the answer that comes with them.
_RESULTS = {
    "contexts": "answer",
    "source_nodes": "response",  # a LlamaIndex query engine
    "source_documents": "result",  # LangChain's RetrievalQA
    "context": "answer",  # LangChain's retrieval chain, and its LangGraph template
}
_SOURCE_KEYS = ("doc_id", "source", "file_path", "file_name", "url", "ref_doc_id")
TEXT_KEYS = ("text", "page_content", "pageContent")


def as_reply(value: Any) -> Any:
    """The value with a reply's keys, where its shape is known. Validation comes afterwards."""
    match value:
        case [str() | {"type": "ai"} as answer, list() as contexts]:
            value = {"answer": answer, "contexts": contexts}
        case list():
            value = {"contexts": value}
    for contexts_key, answer_key in _RESULTS.items():
        if isinstance(value, dict) and isinstance(items := value.get(contexts_key), list):
            said = value.get("answer", value.get(answer_key))
            return {**value, **_answer(said), "contexts": list(map(as_context, items))}
    return value


def _answer(answer: Any) -> Json:
    match answer:
        case {"type": "ai", "content": content}:
            blocks = content if isinstance(content, list) else [content]
            text = "".join(b.get("text", "") if isinstance(b, dict) else str(b) for b in blocks)
            usage = answer.get("usage_metadata")
            return {"answer": text, **({"usage": usage} if usage else {})}
    return {"answer": answer}


def as_context(item: Any, text_keys: Sequence[str] = TEXT_KEYS) -> Any:
    """A document or node, with or without its score, under a context's keys."""
    match item:
        case [document, int() | float() | None] | {"node": dict() as document}:
            return as_context(document, text_keys)
        case dict() as own:
            metadata = own["metadata"] if isinstance(own.get("metadata"), dict) else {}
            sources = (fields.get(key) for key in _SOURCE_KEYS for fields in (own, metadata))
            source = next((str(name) for name in sources if name not in (None, "")), None)
            text = first_of(metadata | own, text_keys)
            return {"text": text, "doc_id": source, "id": first_of(own, ("id", "id_"))}
    return item


def first_of(fields: Mapping[str, Any], names: Sequence[str]) -> Any:
    return next((fields[name] for name in names if fields.get(name) is not None), None)
