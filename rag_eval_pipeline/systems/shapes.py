"""What frameworks and chat APIs give back, recognised by its shape and read in our own terms."""

import re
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
SOURCE_KEYS = ("doc_id", "source", "file_path", "file_name", "filepath", "url", "ref_doc_id")
TEXT_KEYS = ("text", "page_content", "pageContent")
_CITATION_KEYS = ("contexts", "sources", "search_results", "citations")
_LINK = re.compile(r"https?://\S+")


def as_reply(value: Any) -> Any:
    """The value with a reply's keys, where its shape is known. Validation comes afterwards."""
    match value:
        case [str() | {"type": "ai"} as answer, list() as contexts]:
            value = {"answer": answer, "contexts": contexts}
        case list():
            value = {"contexts": value}
        case str() | {"type": "ai"}:
            value = {"answer": value}
        case {"choices": [{"message": dict() as said} | {"delta": dict() as said}, *_]}:
            value = _completion(value, said) | value
        case {"messages": [*earlier, {"type": "ai"} as answer]}:
            value = {"answer": answer, **_tool_calls(earlier, value)} | value
    if not isinstance(value, dict):
        return value
    reply = value | _answer(value.get("answer")) | {"steps": _steps(value.get("steps"))}
    for contexts_key, answer_key in _RESULTS.items():
        if isinstance(items := value.get(contexts_key), list):
            words = value.get("answer", value.get(answer_key))
            return {**reply, **_answer(words), "contexts": list(map(as_context, items))}
    return reply


def _completion(whole: Json, message: Json) -> Json:
    """Apps put their sources beside the choices or in the message, and Azure in its `context`."""
    holders = [part for part in (whole, message, message.get("context")) if isinstance(part, dict)]
    lists = (holder.get(key) for key in _CITATION_KEYS for holder in holders)
    reply = {"answer": message.get("content"), "steps": message.get("steps")}
    if message.get("refusal"):
        reply |= {"answer": message["refusal"], "abstained": True}
    if (cited := next((items for items in lists if isinstance(items, list)), None)) is not None:
        reply["contexts"] = [as_context(item, (*TEXT_KEYS, "content", "snippet")) for item in cited]
    return reply


def _tool_calls(messages: Sequence[Any], state: Json) -> Json:
    """A LangGraph agent's tool messages since the user last spoke, unless it names its contexts."""
    if state.keys() & _RESULTS:
        return {}
    steps: list[Json] = []
    for message in messages:
        match message:
            case {"type": "human"}:
                steps = []
            case {"type": "tool", "artifact": list() as found} | {"type": "tool", "content": found}:
                contexts = found if isinstance(found, list) else [found]
                steps.append({"name": message.get("name"), "contexts": contexts})
    return {"steps": steps}


def _steps(steps: Any) -> list[Json] | None:
    """A service's own key of this name may hold anything, so one with no contexts is not ours."""
    if not isinstance(steps, list):
        return None
    named = [{"contexts": step} if isinstance(step, list) else step for step in steps]
    if named and not any(isinstance(step, dict) and "contexts" in step for step in named):
        return None
    return [
        {"name": step.get("name"), "contexts": _contexts(step.get("contexts") or [])}
        if isinstance(step, dict)
        else step
        for step in named
    ]


def _contexts(items: Any) -> Any:
    return list(map(as_context, items)) if isinstance(items, list) else items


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
        case str() if _LINK.fullmatch(item):
            return {"doc_id": item}
        case dict() as own:
            metadata = own["metadata"] if isinstance(own.get("metadata"), dict) else {}
            sources = (fields.get(key) for key in SOURCE_KEYS for fields in (own, metadata))
            source = next((str(name) for name in sources if name not in (None, "")), None)
            text = first_of(metadata | own, text_keys)
            return {"text": text, "doc_id": source, "id": first_of(own, ("id", "id_"))}
    return item


def first_of(fields: Mapping[str, Any], names: Sequence[str]) -> Any:
    return next((fields[name] for name in names if fields.get(name) is not None), None)
