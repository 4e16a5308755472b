"""From one response to the `paths` that read it."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from pydantic import ValidationError

from rag_eval_pipeline.domain.replies import Reply
from rag_eval_pipeline.systems.openapi import CONVERSATION_KEY
from rag_eval_pipeline.systems.responses import Response
from rag_eval_pipeline.systems.shapes import as_reply

_ANSWER = ("answer", "reply", "response", "output", "result", "completion", "text", "content")
_TEXT = re.compile("text|content|body|chunk|passage|snippet|excerpt|quote|document", re.IGNORECASE)
_NAME = re.compile("url|uri|link|href|path|file|source|doc|page", re.IGNORECASE)
_LABEL = re.compile("title|heading|name|query|question|type|role|status", re.IGNORECASE)
SOURCES = re.compile(
    "source|context|doc|hit|chunk|passage|citation|reference|result|match|node|link|evidence",
    re.IGNORECASE,
)
_PASSAGE_WORDS = 5


class _Part(NamedTuple):
    path: str
    key: str
    value: Any


def propose_paths(response: Response, question: str) -> dict[str, str]:
    """Only for what a reply's own keys, and the shapes that are known, leave unread."""
    known = _readable(response)
    documents = response.documents
    found: dict[str, str] = {}
    if not (known.get("contexts") or known.get("steps")):
        found = next(filter(None, (_sources(item, documents) for item in documents)), {})
    if not known.get("answer"):
        whole = response.events is None
        answer = _answer(response.document, question) if whole else _pieces(documents)
        found = {"answer": answer, **found} if answer else found
    return found


def conversation_in(response: Response) -> tuple[str, Any] | None:
    """The path and the value of the id that the service gives the conversation."""
    parts = (part for document in response.documents for part in _parts(document))
    ids = (p for p in parts if CONVERSATION_KEY.fullmatch(p.key) and isinstance(p.value, str | int))
    return next(((part.path, part.value) for part in ids), None)


def empty_sources(response: Response) -> str | None:
    """The path of a list that is named for sources, and holds none."""
    parts = (part for document in response.documents for part in _parts(document))
    return next((p.path for p in parts if p.value == [] and SOURCES.search(p.key)), None)


def _readable(response: Response) -> dict[str, Any]:
    """The parts that are read with no paths, without contexts that would lose their text."""
    parts = response.parts({})
    known = {"answer": parts.get("answer")} if isinstance(parts.get("answer"), str) else {}
    try:
        reply = Reply.model_validate(as_reply({k: parts.get(k) for k in ("contexts", "steps")}))
    except ValidationError:
        return known
    return dict(reply) | known if any(reply.passages) else known


def _parts(value: Any, path: str = "", key: str = "") -> Iterator[_Part]:
    """Each list and single value that objects lead to."""
    if not isinstance(value, dict):
        yield _Part(path or "@", key, value)
        return
    for name, item in value.items():
        step = name if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) else json.dumps(name)
        yield from _parts(item, f"{path}.{step}" if path else step, name)


def _texts(value: Any) -> list[_Part]:
    return [part for part in _parts(value) if isinstance(part.value, str) and part.value]


def _answer(document: Any, question: str) -> str | None:
    texts = _texts(document)
    for path, key, items in _parts(document):
        # Of a conversation the last turn, and of alternatives the first.
        if items and isinstance(items, list) and re.search("message|choice|answer|output", key):
            at = -1 if "message" in key else 0
            texts += _texts({"_": items[at]})
            texts = [t._replace(path=re.sub(r"^_\b", f"{path}[{at}]", t.path)) for t in texts]

    def likelihood(part: _Part) -> tuple[bool, bool, int]:
        named = any(word in part.path.lower() for word in _ANSWER)
        return "answer" in part.key.lower(), named and " " in part.value, len(part.value)

    said = [t for t in texts if t.value != question and not CONVERSATION_KEY.fullmatch(t.key)]
    worded = [t for t in said if " " in t.value.strip() or t.key.lower() in _ANSWER]
    return max(worded, key=likelihood).path if worded else None


def _pieces(events: list[Any]) -> str | None:
    """The place that holds new text in most events."""
    seen: dict[tuple[str, str], set[str]] = defaultdict(set)
    for event in events:
        for part in _texts(event):
            if not re.search(r"(^|_)(id|event|type|role|model|time|timestamp|at)$", part.key):
                seen[part.path, _kind(event)].add(part.value)
    if not seen:
        return None
    path, kind = max(seen, key=lambda at: (len(seen[at]), sum(map(len, seen[at]))))
    return _only(kind, path, shared=sum(other == path for other, _ in seen) > 1)


def _kind(event: Any) -> str:
    """A test that tells this event from those of other kinds."""
    for key in ("type", "event"):
        if isinstance(event, dict) and re.fullmatch(r"[\w./:-]+", str(event.get(key) or "")):
            return f"{key} == '{event[key]}'"
    return ""


def _only(kind: str, path: str, *, shared: bool) -> str:
    return f"{kind} && {path}" if kind and shared else path


def _sources(document: Any, others: list[Any]) -> dict[str, str]:
    found: dict[str, str] = {}
    for part in _parts(document):
        if not (part.value and isinstance(part.value, list)):
            continue
        kind = _kind(document)
        shared = any(p.path == part.path for o in others if _kind(o) != kind for p in _parts(o))
        each = "[]" if part.path == "@" else f"{part.path}[]"
        named = part.path == "@" or bool(SOURCES.search(f"{part.path} {kind}"))
        if inner := next(
            filter(None, (_sources(i, []) for i in part.value if isinstance(i, dict))), None
        ):
            if "contexts" in inner:
                steps = f"{each}.{{contexts: {inner['contexts']}}}"
                found.setdefault("steps", _only(kind, steps, shared=shared))
        elif (fields := _fields(part.value, named=named)) is not None:
            found.setdefault("contexts", _only(kind, each + fields, shared=shared))
    return found


def _fields(items: list[Any], *, named: bool) -> str | None:
    """What picks a context out of each item, if that is what they are."""
    if all(isinstance(item, str) for item in items):
        files = all(_is_a_name(item) for item in items)
        return (".{doc_id: @}" if files else "") if named else None
    texts = _texts(items[0]) if isinstance(items[0], dict) and "role" not in items[0] else []
    names = [
        t for t in texts if _NAME.search(t.key) and (_is_a_name(t.value) or " " not in t.value)
    ]
    passages = [
        t
        for t in texts
        if t not in names and not _LABEL.search(t.key)
        if _TEXT.search(t.key) or len(t.value.split()) >= _PASSAGE_WORDS
    ]
    chosen = {
        "text": max(passages, key=lambda t: len(t.value), default=None),
        "doc_id": max(names, key=lambda t: _is_a_name(t.value), default=None),
        "id": next((p for p in _parts(items[0]) if p.key in ("id", "chunk_id")), None),
    }
    if not ((named and (passages or names)) or (passages and names)):
        return None
    return f".{{{', '.join(f'{key}: {part.path}' for key, part in chosen.items() if part)}}}"


def _is_a_name(text: str) -> bool:
    """An address, or a file's name."""
    return bool(re.fullmatch(r"https?://\S+|[^\n]{1,200}\.[A-Za-z]{2,4}|\S+/\S+", text))
