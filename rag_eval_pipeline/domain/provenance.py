"""What a result rests on, and the one test of whether it still holds."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from pydantic import JsonValue

from rag_eval_pipeline.domain.base import Record, digest, now
from rag_eval_pipeline.domain.figures import some

SYSTEM = "the config or its files"
CORPUS = "the corpus"
GOLDEN = "the golden version"
JUDGE = "the judge"
METRICS = "the metrics"
BASELINE = "the baseline"
GATES = "the gates"
RULINGS = "the rulings"
_LONGEST_VALUE = 60


@dataclass(frozen=True)
class Unreadable:
    reason: str


class Fingerprint(Record):
    """All that can be seen of a system from outside."""

    settings: dict[str, JsonValue]
    files: dict[str, str] = {}
    code: str | None = None
    unread: str | None = None
    """Why the code could not be read, where there is code to read."""

    @property
    def id(self) -> str:
        return digest(self.settings, self.files, self.unread or self.code)

    @property
    def reading(self) -> str | Unreadable:
        return Unreadable(self.unread) if self.unread else self.id

    @property
    def without_code(self) -> "Fingerprint":
        return Fingerprint(settings=self.settings, files=self.files)

    def differences_from(self, old: "Fingerprint") -> Iterator[str]:
        keys = changed_keys(old.settings, self.settings)
        # Between two kinds of system, every other setting differs as well.
        if moves := [
            f"{key} from {_value(old.settings.get(key))} to {_value(self.settings.get(key))}"
            for key in (["kind"] if "kind" in keys else keys)
        ]:
            yield f"settings: {', '.join(moves)}"
        if files := changed_keys(old.files, self.files):
            yield f"watched files: {some(files)}"
        if old.code and self.code and old.code != self.code:
            yield "code: the repository's files"


@dataclass(frozen=True)
class Provenance:
    """A hash of each part that a result rests on, or the reason why it could not be had.

    A part is one of the names above, or the path of a module that the system imported.
    """

    parts: Mapping[str, str | Unreadable]
    at: datetime | None = None
    """When the system was asked. None for a result that does not age."""
    system: Fingerprint | None = None
    """Where it is at hand, it tells what about the system changed."""

    def without(self, *parts: str) -> "Provenance":
        return replace(self, parts={k: v for k, v in self.parts.items() if k not in parts})

    def changes_since(self, then: "Provenance", max_age: timedelta) -> list[str]:
        """A clause for each reason why a result from `then` does not hold for this.

        What cannot be read, on either side, has changed.
        """
        changes = []
        for part, old in then.parts.items():
            new = self.parts.get(part, Unreadable("it is gone"))
            if unread := [side.reason for side in (new, old) if isinstance(side, Unreadable)]:
                changes.append(f"{part} cannot be checked ({unread[0].rstrip('.')})")
            elif new != old:
                changes.append(f"{part} changed{self._how(then) if part == SYSTEM else ''}")
        if then.at and now() - then.at >= max_age:
            changes.append("it is older than `deploy.max_age`")
        return changes

    def _how(self, then: "Provenance") -> str:
        found = list(
            self.system.differences_from(then.system) if self.system and then.system else ()
        )
        return f" ({'; '.join(found)})" if found else ""


def changed_keys(old: Mapping[str, object], new: Mapping[str, object]) -> Sequence[str]:
    return [key for key in {**old, **new} if old.get(key) != new.get(key)]


def _value(value: object) -> str:
    text = "unset" if value is None else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}..."
