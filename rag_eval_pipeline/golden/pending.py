"""`golden/pending.jsonl`: all that people and files have said of each case, a line at a time.

A freeze removes nothing, and only notes what it took in. So an old sheet, file or branch that
comes back can be told from something new.
"""

from collections.abc import Iterable
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from rag_eval_pipeline.domain.base import Record, Text
from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.contributions import Contribution
from rag_eval_pipeline.domain.traces import Seen
from rag_eval_pipeline.golden.fields import FIELDS, INCLUDED, Values, from_plain
from rag_eval_pipeline.golden.versions import golden_folder, version_names
from rag_eval_pipeline.store.files import Json, validate
from rag_eval_pipeline.store.logs import append_log, merge_by_union, read_log
from rag_eval_pipeline.store.workspace import Workspace

CARRIED = "carried"


class Candidate(Contribution):
    """A case as a file, a model or production gave it."""

    kind: Literal["candidate", "carried"] = "candidate"
    """`carried` starts the history of a case that was frozen without one. That is its key too."""
    case: Case
    changed: tuple[str, ...] | None = None
    """For a case that was known, the fields on which this has something new to say."""
    source: str | None = None
    by: str | None = None
    at: datetime | None = None
    seen: Seen | None = None
    """What a user was told, where the case comes from production."""

    @property
    def case_id(self) -> str:
        return self.case.id

    @property
    def author(self) -> str:
        origin = self.case.origin
        source = self.source or (origin.name if origin else "an import")
        return f"{name}, in {source}" if (name := self.case.reviewer or self.by) else source

    @cached_property
    def values(self) -> Values:
        names = FIELDS if self.changed is None else [n for n in FIELDS if n in self.changed]
        return {name: getattr(self.case, name) for name in names} | {INCLUDED: True}


class Decision(Contribution):
    """A reviewer's word on one case."""

    kind: Literal["decision"] = "decision"
    case_id: str
    decision: Literal["valid", "invalid", "needs_edit"]
    correction: dict[str, Any] = {}
    """The fields that they changed, or on which they chose a side."""
    reviewer: Text
    at: datetime
    source: str | None = None
    revision: str | None = None
    """The sheet and its row's revision, unless it was made in the page."""

    @property
    def author(self) -> str:
        return f"{self.reviewer}, in {self.source}" if self.source else self.reviewer

    @cached_property
    def values(self) -> Values:
        return from_plain(self.correction) | {INCLUDED: self.decision != "invalid"}


class Undo(Record):
    """Takes back the decision on a case that was made `at` a time."""

    kind: Literal["undo"] = "undo"
    case_id: str
    at: datetime


class Freeze(Record):
    """The keys of all that a version holds. It counts only while that version is the newest."""

    kind: Literal["freeze"] = "freeze"
    version: str
    at: datetime
    holds: tuple[str, ...]


Change = Candidate | Decision
Entry = Change | Undo | Freeze
_KINDS: dict[object, type[Entry]] = {"decision": Decision, "undo": Undo, "freeze": Freeze}


def pending_path(workspace: Workspace) -> Path:
    return golden_folder(workspace) / "pending.jsonl"


def read_pending(workspace: Workspace) -> list[Entry]:
    _finish_clearing(workspace)
    path = pending_path(workspace)
    return [
        validate(_KINDS.get(line.get("kind"), Candidate), line, path)
        for line in _upgraded(read_log(path))
    ]


def append_pending(workspace: Workspace, entries: Iterable[Entry]) -> None:
    """Add all of `entries`, or none."""
    if entries := list(entries):
        with workspace.records_lock:
            _finish_clearing(workspace)
            append_log(path := pending_path(workspace), entries)
            merge_by_union(path.parent)


def _upgraded(lines: list[Json]) -> list[Json]:
    """The first release's lines do not say what they saw: each replaced the last of its kind."""
    undone = [(line.get("case_id"), line.get("at")) for line in lines if line.get("kind") == "undo"]
    old: dict[object, dict[object, Json]] = {}
    new = []
    for line in lines:
        kind, case = line.get("kind", "candidate"), line.get("case")
        if "saw" in line or kind in ("undo", "freeze"):
            new.append(line | {"key": CARRIED} if kind == CARRIED else line)
        elif isinstance(case, dict):
            old[case.get("id")] = {kind: line | {"saw": [CARRIED]}}
        elif (line.get("case_id"), line.get("at")) not in undone:
            own = old.setdefault(line.get("case_id"), {})
            own[kind] = line | {"saw": [CARRIED, own.get("candidate", {}).get("key", CARRIED)]}
    return [line for own in old.values() for line in own.values()] + new


def _finish_clearing(workspace: Workspace) -> None:
    """The first release emptied the file after a freeze, and may have been killed between."""
    for rest in golden_folder(workspace).glob(".pending-after-v*"):
        with workspace.records_lock:
            if rest.exists() and rest.name.rpartition("-")[2] in version_names(workspace):
                rest.replace(pending_path(workspace))
            rest.unlink(missing_ok=True)
