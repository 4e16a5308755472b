"""What LangChain and LlamaIndex give back, recognised by its shape and read as a reply."""

from typing import Any

Json = dict[str, Any]

# The key of the contexts, and the key of the answer that comes with them.
_RESULTS = {
    "contexts": "answer",
    "source_nodes": "response",  # a LlamaIndex query engine
    "source_documents": "result",  # LangChain's RetrievalQA
    "context": "answer",  # LangChain's retrieval chain, and its LangGraph template
}
_SOURCE_KEYS = ("doc_id", "source", "file_path", "file_name")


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
            return {**value, **_answer(said), "contexts": [_context(item) for item in items]}
    return value


def _answer(answer: Any) -> Json:
    match answer:
        case {"type": "ai", "content": content}:
            blocks = content if isinstance(content, list) else [content]
            text = "".join(b.get("text", "") if isinstance(b, dict) else str(b) for b in blocks)
            usage = answer.get("usage_metadata")
            return {"answer": text, **({"usage": usage} if usage else {})}
    return {"answer": answer}


def _context(item: Any) -> Any:
    match item:
        case [dict() as document, int() | float()] | {"node": dict() as document}:
            return _context(document)  # with its score
        case {"page_content": text}:
            return {"text": text, "doc_id": _source(item), "id": item.get("id")}
        case {"text": text, "id_": node_id}:
            return {"text": text, "doc_id": _source(item) or item.get("ref_doc_id"), "id": node_id}
    return item


def _source(item: Json) -> str | None:
    metadata = item.get("metadata")
    sources = map(metadata.get, _SOURCE_KEYS) if isinstance(metadata, dict) else ()
    return next((str(source) for source in sources if source not in (None, "")), None)
