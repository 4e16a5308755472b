"""Server-sent events and NDJSON, read into events."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from rag_eval_pipeline.domain import nesting

SSE = "text/event-stream"
_NDJSON = re.compile(r"application/(x-)?(ndjson|jsonl|jsonlines|stream\+json)")
_DONE = "[DONE]"
_ENDINGS = {"done", "end", "finish", "message_end", "message_stop", "response.completed"}
_BLOCK = re.compile(rb"((?:[^\r\n]++(?:\r\n|\r|\n)?)++)(\r\n|\r|\n)?")
_LINE = re.compile(rb"([^\r\n]++)(\r\n|\r|\n)?")
_NOT_JSON = object()


class BrokenStreamError(ValueError):
    pass


class Event(NamedTuple):
    seconds: float
    """From the request until it had arrived."""
    value: dict[str, Any]
    """An object, with its name as `event`. Other data stands under the event's name."""

    @property
    def ends(self) -> bool:
        """It says that the stream is whole."""
        value = self.value
        match value.get("choices"):
            case [{"finish_reason": str()}, *_]:
                return True
        named = {str(value.get("event")), str(value.get("type"))}
        return value.get("done") is True or bool(named & _ENDINGS)

    @property
    def promises_an_end(self) -> bool:
        match self.value:
            case {"done": False} | {"choices": [{"delta": _, "finish_reason": None}, *_]}:
                return True
        return False

    @property
    def error(self) -> object:
        if failure := failure_in(self.value):
            return failure
        named = "error" in (self.value.get("event"), self.value.get("type"))
        return self.value.get("error") or (self.value if named else None)


def failure_in(completion: object) -> object:
    """Why a chat completion, or a piece of one, broke off. Its text is then only a part."""
    match completion:
        case {"choices": [{"finish_reason": "error", **choice}, *_], **rest}:
            return choice.get("error") or rest.get("error") or "finish_reason is `error`"
    return None


class _Sent(NamedTuple):
    end: int
    name: str | None
    data: str
    closed: bool


def is_stream(content_type: str) -> bool:
    return content_type == SSE or bool(_NDJSON.fullmatch(content_type))


def is_finished(body: bytes | bytearray) -> bool:
    """Some servers hold the connection open after their last word."""
    return re.search(rb"\ndata: ?\[DONE\]\s*$", body[-32:]) is not None


def read_events(
    content_type: str, body: bytes, arrivals: Sequence[tuple[int, float]]
) -> list[Event]:
    """`arrivals` has, for each part of the body, the bytes received so far and the time."""
    sent = list(_server_sent(body) if content_type == SSE else _lines(body))
    parsed = [_parse(item.data) for item in sent]
    # Among plain words, a token such as [1] is text although it is JSON too.
    plain = {item.name for item, value in zip(sent, parsed, strict=True) if _is_text(item, value)}
    events = []
    for item, value in zip(sent, parsed, strict=True):
        if item.data.strip() == _DONE:
            value = {"done": True}
        elif value is _NOT_JSON and not item.closed:
            raise BrokenStreamError("the stream broke off in the middle of an event")
        elif value is _NOT_JSON and (content_type != SSE or item.data.lstrip().startswith('{"')):
            raise BrokenStreamError(f"an event of the stream is not JSON: {item.data}")
        elif not (isinstance(value, dict) and value):
            text = item.name in plain or value is _NOT_JSON
            value = {item.name or "message": item.data if text else value}
        seconds = arrivals[bisect_left(arrivals, (item.end,))][1]
        events.append(Event(seconds, {"event": item.name, **value} if item.name else value))
    return events


def _is_text(item: _Sent, value: object) -> bool:
    return value is _NOT_JSON and item.data.strip() not in (_DONE, "")


def _parse(data: str) -> Any:
    try:
        return nesting.loads(data) if data.lstrip().startswith(("{", "[", '"')) else _NOT_JSON
    except ValueError:
        return _NOT_JSON


def _server_sent(body: bytes) -> Iterator[_Sent]:
    for block in _BLOCK.finditer(body):
        fields: dict[str, list[str]] = {}
        for line in block[1].splitlines():
            name, _, value = line.decode("utf-8-sig", "replace").partition(":")
            fields.setdefault(name, []).append(value.removeprefix(" "))
        event, data = fields.get("event", [""])[-1].strip(), fields.get("data", [])
        if event or data:
            closed = bool(block[2]) or event in _ENDINGS
            yield _Sent(block.end(), event or None, "\n".join(data), closed)


def _lines(body: bytes) -> Iterator[_Sent]:
    for line in _LINE.finditer(body):
        if line[1].strip():
            yield _Sent(line.end(), None, line[1].decode("utf-8-sig", "replace"), bool(line[2]))
