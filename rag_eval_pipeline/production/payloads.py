"""Finding the question, the answer and the passages in whatever an app put in a span."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from rag_eval_pipeline.domain.conversations import MAX_TURNS
from rag_eval_pipeline.domain.replies import Context
from rag_eval_pipeline.systems.shapes import TEXT_KEYS, as_context, first_of

_QUESTION = ("question", "query", "query_str", "input", "prompt", "message", "messages")
_ANSWER = ("answer", "response", "result", "output", "choices", "message", "messages")
# `args` and `kwargs` are how Langfuse's `@observe` records a call, and `data` is LangChain's.
_WRAPPED = ("content", "parts", "text", "args", "kwargs", "data")
_DOCUMENTS = ("contexts", "documents", "docs", "results", "nodes", "chunks")
_CHATS = ("messages", "history", "chat_history")
_ROLES = {"user": ("user", "human"), "assistant": ("assistant", "ai", "model")}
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


def history_in(value: Any) -> list[dict[str, str]]:
    """What the user and the app said before the question, where a span's input is a chat."""
    value = structured(value)
    if isinstance(value, Mapping):
        value = next((value[key] for key in _CHATS if isinstance(value.get(key), list)), None)
    turns = [
        {"role": role, "content": text}
        for message in (value if isinstance(value, list) else ())
        for role, names in _ROLES.items()
        if isinstance(message, Mapping) and first_of(message, ("role", "type")) in names
        if (text := _text(message, (), role))
    ]
    return (turns[:-1] if turns and turns[-1]["role"] == "user" else turns)[-MAX_TURNS:]


def answer_in(value: Any) -> str | None:
    return _text(structured(value), _ANSWER, "assistant")


def contexts_in(value: Any) -> tuple[Context, ...] | None:
    """The passages in a retriever's output, or None if it holds no list of them."""
    value = structured(value)
    if isinstance(value, Mapping):
        value = first_of(value, _DOCUMENTS)
    if isinstance(value, str):
        value = [value]
    return tuple(map(context_in, value)) if isinstance(value, list) else None


def context_in(document: Any) -> Context:
    if isinstance(document, Mapping):
        document = {**document, "metadata": structured(document.get("metadata"))}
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


def _text(value: Any, keys: Sequence[str], role: str) -> str | None:
    """Of a conversation, the last message of `role`. Of other fields, the first of `keys`."""
    if isinstance(value, str):
        return value
    if isinstance(value, Mapping):
        if value.get("role", role) not in _ROLES[role] or value.get("type") == "reasoning":
            return None
        inner = (_text(value[key], keys, role) for key in (*keys, *_WRAPPED) if key in value)
        return next((text for text in inner if text is not None), None)
    if not isinstance(value, list):
        return None
    messages = [item for item in value if isinstance(item, Mapping)]
    if own := [m for m in messages if first_of(m, ("role", "type")) in _ROLES[role]]:
        return _text(own[-1], keys, role)
    texts = [text for item in value if (text := _text(item, keys, role)) is not None]
    if messages and all("type" in part for part in messages):  # the parts of one message
        return "\n".join(texts) if texts else None
    return texts[0] if texts else None
