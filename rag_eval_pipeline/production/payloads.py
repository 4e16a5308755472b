"""Finding the question, the answer and the passages in whatever an app put in a span."""

import json
import re
from ast import literal_eval
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from rag_eval_pipeline.domain.conversations import MAX_TURNS
from rag_eval_pipeline.domain.replies import Context
from rag_eval_pipeline.systems.shapes import TEXT_KEYS, as_context, first_of

_ASKING = ("question", "query", "query_str", "user_msg", "query_bundle", "str_or_query_bundle")
_QUESTION = (*_ASKING, "input", "prompt", "message", "messages")
_ANSWER = (
    *("answer", "response", "generation", "result", "output"),
    *("choices", "replies", "message", "messages"),
)
# How Langfuse's `@observe` and OpenLLMetry record a call, and Haystack a pipeline's input.
_CALL = ("inputs", "outputs", "args", "kwargs", "data")
_CONTENT = ("content", "parts", "blocks", "text")
_DOCUMENTS = ("contexts", "documents", "docs", "results", "nodes", "chunks", "output")
_CHATS = ("messages", "history", "chat_history")
_ROLES = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "AIMessageChunk", "model"), "assistant"),
    **dict.fromkeys(("system", "developer", "tool", "reasoning", "thinking"), "other"),
}
# Where an object has no JSON, instrumentation records its repr, mostly without its whole text.
_REPR = re.compile(
    r"<?(NodeWithScore|TextNode|Document|ChatMessage|GeneratedAnswer|\w+(Event|Output|Template))"
    r"\((?:\w+=|\))"
)
_REPR_OF_MESSAGE = re.compile(
    r"""ChatMessage\(_?role=<[\w.]+: '(\w+)'>.*?\btext=('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
)
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_WORDS = {
    -1.0: ("down", "thumbs down", "thumbsdown", "bad", "negative", "dislike", "no", "false", "👎"),
    0.0: ("neutral",),
    1.0: ("up", "thumbs up", "thumbsup", "good", "positive", "like", "yes", "true", "👍"),
}


def parse_json(text: str) -> Any:
    """JSON whose strings can be stored: half of an emoji that was cut in two becomes `?`."""
    value = json.loads(text)
    if _SURROGATE.search(text):
        return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    return value


def structured(value: Any) -> Any:
    """What a string spells, if that is a JSON object, list or string; else the value itself."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[", '"')):
        try:
            return parse_json(value)
        except ValueError:
            pass
    return value


def question_in(value: Any) -> str | None:
    return _text(structured(value), _QUESTION, "user")


def answer_in(value: Any) -> str | None:
    text = _text(structured(value), _ANSWER, "assistant")
    return text and text.removeprefix("assistant: ")  # how LlamaIndex prints a reply


def history_in(value: Any) -> list[dict[str, str]]:
    """What the user and the app said before the question, where a span's input is a chat."""
    value = structured(value)
    turns = [
        {"role": role, "content": text}
        for message in map(_plain, _chat(value))
        if (role := _role(message)) in ("user", "assistant") and (text := _text(message, (), role))
    ]
    asked = {"role": "user", "content": question_in(value)}
    end = max((at for at, turn in enumerate(turns) if turn == asked), default=len(turns))
    return turns[:end][-MAX_TURNS:]


def contexts_in(value: Any) -> tuple[Context, ...] | None:
    """The passages in a retriever's output, or None if it holds no list of them."""
    value = structured(value)
    if isinstance(value, Mapping):
        value = first_of(value, _DOCUMENTS)
    if isinstance(value, str):
        value = [value]
    if not isinstance(value, list) or any(map(_is_repr, value)):
        return None
    return tuple(map(_context, value))


def tool_results_in(value: Any) -> tuple[Context, ...] | None:
    """The documents that a tool gave; failing that, all that it gave as one passage."""
    match value := _plain(structured(value)):
        case None:
            return None
        case {"artifact": [*found]} if documents := _documents(found):
            return documents
        case {"output": result} | {"type": "tool", "content": result}:
            return tool_results_in(result)
        case {"blocks": blocks}:
            return tool_results_in(_text(blocks, (), "other"))
        case str():
            return (Context(text=value),)
    documents = _documents(value)
    return (
        (Context(text=json.dumps(value, ensure_ascii=False)),) if documents is None else documents
    )


def sources_in(value: Any) -> tuple[Context, ...] | None:
    """The documents that a whole pipeline gave back, as Haystack's do by component."""
    parts = value.values() if isinstance(value := structured(value), Mapping) else ()
    for part in parts:
        match part:
            case {"documents": found} | {"answers": [{"documents": found}, *_]}:
                return _documents(found)
    return None


def _documents(value: Any) -> tuple[Context, ...] | None:
    """For a value that need not hold any."""
    try:
        found = contexts_in(value)
    except ValueError:
        return None
    return found if all(context.text for context in found or ()) else None


def _context(document: Any) -> Context:
    if isinstance(document, str) and document.startswith('{"node":'):
        document = structured(document)
    if isinstance(document := _plain(document), Mapping):
        document = {**document, "metadata": structured(first_of(document, ("metadata", "meta")))}
    return Context.model_validate(as_context(document, (*TEXT_KEYS, "content")))


def rating_in(value: object, neutral: float = 0.0) -> float:
    """A number, flag or word as a rating, of which below 0 is bad."""
    word = re.sub(r"[\s_-]+", " ", str(value).lower()).strip()
    if (known := next((r for r, words in _WORDS.items() if word in words), None)) is not None:
        return known
    try:
        return float(str(value)) - neutral
    except ValueError:
        raise ValueError("rating: expected a number, true or false, or `up` or `down`") from None


def _plain(value: Any) -> Any:
    """A message or a document, out of the forms in which frameworks serialise one."""
    match value:
        case {"lc": 1, "kwargs": dict() as fields}:
            return fields
        case {"type": str() as kind, "data": dict() as fields}:
            return {"type": kind, **fields}
        case [str() as role, content] | {"_role": str() as role, "_content": content} if (
            role in _ROLES
        ):
            return {"role": role, "content": content}
        case str() if message := _REPR_OF_MESSAGE.match(value):
            with suppress(SyntaxError):
                return {"role": message[1], "content": literal_eval(message[2])}
    return value


def _is_repr(value: Any) -> bool:
    return isinstance(value, str) and _REPR.match(value) is not None


def _role(message: Any) -> str | None:
    if not isinstance(message, Mapping):
        return None
    if message.get("role") is not None:
        return _ROLES.get(str(message["role"]), "other")
    return _ROLES.get(str(message.get("type")))


def _chat(value: Any) -> list[Any]:
    if isinstance(value, Mapping):
        return next(filter(None, (_chat(value.get(key)) for key in (*_CHATS, *_CALL))), [])
    return value if isinstance(value, list) else []


def _text(value: Any, keys: Sequence[str], role: str) -> str | None:
    """Of a chat, the last turn's message of `role`. Of other fields, the first of `keys`."""
    if isinstance(value := _plain(value), str):
        return None if _is_repr(value) else value
    if isinstance(value, Mapping):
        if _role(value) not in (None, role):
            return None
        inner = [value.get(key) for key in (*keys, *_CONTENT, *_CALL)]
        if role == "user":  # under the name of one of a pipeline's components
            inner += [first_of(v, _ASKING) for v in value.values() if isinstance(v, Mapping)]
        return next((text for v in inner if (text := _text(v, keys, role)) is not None), None)
    if not isinstance(value, list):
        return None
    items = [_plain(item) for item in value]
    if spoken := [item for item in items if _role(item) in ("user", "assistant")]:
        # A user's message may hold only a tool's result. An earlier answer is never the answer.
        items = spoken[::-1] if role == "user" else spoken[-1:]
    texts = [text for item in items if (text := _text(item, keys, role)) is not None]
    if not spoken and all(isinstance(part, Mapping) and "type" in part for part in items):
        return "\n".join(texts) if texts else None  # the parts of one message
    return texts[0] if texts else None
