"""From a service's response, whole or streamed, to the reply that it holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import jmespath

from rag_eval_pipeline.domain import nesting
from rag_eval_pipeline.domain.replies import Reply
from rag_eval_pipeline.systems.asking import outline
from rag_eval_pipeline.systems.shapes import Json, as_reply
from rag_eval_pipeline.systems.streams import Event

Paths = Mapping[str, str]
_LISTS = ("contexts", "steps")
_SYLLABLE = 3  # characters, which an answer may well say twice


@dataclass(frozen=True)
class Response:
    """A document, or the events of a stream. Its methods raise `ValueError`."""

    document: Any = None
    events: Sequence[Event] | None = None

    @classmethod
    def of_document(cls, content_type: str, body: bytes, paths: Paths) -> "Response":
        if content_type.startswith("text/") and paths.get("answer") == "@":
            return cls(body.decode(errors="replace"))
        try:
            return cls(nesting.loads(body))
        except nesting.NestingError as error:
            raise ValueError(f"the response is {error}") from None
        except ValueError:
            raise ValueError(f"the response is not JSON: {body.decode(errors='replace')}") from None

    @property
    def documents(self) -> list[Any]:
        return [self.document] if self.events is None else [event.value for event in self.events]

    @property
    def ended(self) -> bool:
        return self.events is None or any(event.ends for event in self.events)

    @property
    def structure(self) -> str:
        if self.events is None:
            return outline(self.document)
        kinds = dict.fromkeys(outline(event.value) for event in self.events)
        return f"the events {', '.join(list(kinds)[:5])}" if kinds else "an empty stream"

    def parts(self, paths: Paths) -> Json:
        """What stands under a reply's keys, or where `paths` lead."""
        if self.events is None:
            return _parts_of(self.document, paths, strict=True)
        found: dict[str, list[Any]] = {}
        for parts in self._each(paths):
            for part, value in parts.items():
                if _is_given(value):
                    found.setdefault(part, []).append(value)
        return {part: _joined(part, values) for part, values in found.items()}

    def reply(self, paths: Paths) -> Json:
        reply = self.parts(paths)
        for part in _LISTS:
            # A stream that is whole has no need to send an event for sources that it lacks.
            if part in paths and self.events and self.ended:
                reply.setdefault(part, [])
            if part in paths and not isinstance(reply.get(part), list):
                raise ValueError(f"`paths.{part}` must lead to a list in {self.structure}")
        if all(reply.get(part) is None for part in ("answer", "abstained", *_LISTS)):
            raise ValueError(
                "`paths.answer` must lead to text, or `paths.contexts` must lead to a list in "
                f"{self.structure}"
            )
        return reply

    def first_token_seconds(self, paths: Paths) -> float | None:
        pieces = zip(self.events or (), self._each(paths), strict=True)
        return next((event.seconds for event, parts in pieces if parts.get("answer")), None)

    def _each(self, paths: Paths) -> list[Json]:
        values = [event.value for event in self.events or ()]
        each = [_parts_of(value, paths, strict=False) for value in values]
        if "answer" in paths or any(parts.get("answer") for parts in each):
            return each
        # Events without a name or an object are the answer's own words.
        words = (v.get("message") if v.keys() <= {"message", "event"} else None for v in values)
        return [parts | {"answer": word} for parts, word in zip(each, words, strict=True)]


def _parts_of(value: Any, paths: Paths, *, strict: bool) -> Json:
    """Unless `strict`, a path need not fit: most events hold only one part."""
    whole = as_reply(value)
    parts = {k: whole[k] for k in Reply.model_fields if isinstance(whole, dict) and k in whole}
    if "contexts" in paths and not (isinstance(value, dict) and "steps" in value):
        parts.pop("steps", None)  # inferred from its shape, where the user has said otherwise
    for part, path in paths.items():
        try:
            parts[part] = jmespath.search(path, value)
        except jmespath.exceptions.JMESPathError as error:
            if strict:
                raise ValueError(f"`paths.{part}` failed: {error}") from None
            parts[part] = None
    if not strict and not isinstance(parts.get("answer"), str):
        parts["answer"] = None
    return parts


def _is_given(value: Any) -> bool:
    """JMESPath gives false for `a && b`, and nulls for `{a: b}`, on an event that lacks them."""
    if isinstance(value, dict):
        return any(item is not None for item in value.values())
    return value is not None and value is not False


def _joined(part: str, values: list[Any]) -> Any:
    if part == "answer":
        return _text([piece for piece in values if piece])
    if part not in _LISTS:
        return values[-1]
    items: list[Any] = []
    for value in values:
        more = value if isinstance(value, list) else [value]
        # Some services send their sources again with each piece. A step twice is two steps.
        items = more if part == "contexts" and more[: len(items)] == items else items + more
    return items


def _text(pieces: Sequence[str]) -> str:
    """Some services end with the whole answer once more, and some send all of it so far."""
    if len(pieces) > 2 or (len(pieces) == 2 and len(pieces[0]) > _SYLLABLE):
        repeated = "".join(pieces[:-1]).strip() == pieces[-1].strip()
        growing = all(later.startswith(earlier) for earlier, later in pairwise(pieces))
        if repeated or (growing and pieces[0] != pieces[-1]):
            return pieces[-1]
    return "".join(pieces)
