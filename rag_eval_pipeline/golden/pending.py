"""`golden/pending.jsonl`: candidates and review decisions, a line each, so that branches merge."""

import json
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Literal

from rag_eval_pipeline.domain.base import Record, Text
from rag_eval_pipeline.domain.cases import Case, Evidence
from rag_eval_pipeline.domain.traces import Seen
from rag_eval_pipeline.golden.versions import golden_folder, version_names
from rag_eval_pipeline.store.files import (
    read_lines,
    to_json,
    validate,
    write_atomically,
    write_lines,
)
from rag_eval_pipeline.store.workspace import Workspace


class Candidate(Record):
    kind: Literal["candidate"] = "candidate"
    case: Case
    seen: Seen | None = None
    """What a user was told, where the case comes from production."""


class Correction(Record):
    """The parts of a case that a reviewer replaced."""

    question: Text | None = None
    reference: str | None = None
    """An empty one removes the case's reference."""
    type: Text | None = None
    evidence: tuple[Evidence, ...] | None = None
    must_pass: bool | None = None

    def apply(self, case: Case) -> Case:
        changes = {name: value for name, value in self if value is not None}
        if self.reference not in (None, case.reference):
            # They were other ways to say the old reference.
            changes |= {"reference": self.reference or None, "alternatives": ()}
        return case.model_copy(update=changes)


class Decision(Record):
    """A reviewer's word on one case. A later one replaces it."""

    kind: Literal["decision"] = "decision"
    case_id: str
    decision: Literal["valid", "invalid", "needs_edit"]
    correction: Correction = Correction()
    reviewer: Text
    at: datetime


class Undo(Record):
    """Takes back the decision on a case that was made `at` a time.

    It is a line of its own, since a union merge can bring a deleted line back.
    """

    kind: Literal["undo"] = "undo"
    case_id: str
    at: datetime


Entry = Candidate | Decision | Undo
_KINDS: dict[object, type[Entry]] = {"decision": Decision, "undo": Undo}
_SET_ASIDE = ".pending-after-"


def pending_path(workspace: Workspace) -> Path:
    return golden_folder(workspace) / "pending.jsonl"


def read_pending(workspace: Workspace) -> list[Candidate | Decision]:
    """The candidates, and the decisions that were not undone, oldest first."""
    _finish_clearing(workspace)
    path = pending_path(workspace)
    entries = [
        validate(_KINDS.get(line.get("kind"), Candidate), line, path)
        for line in (read_lines(path) if path.exists() else [])
    ]
    undone = {(entry.case_id, entry.at) for entry in entries if isinstance(entry, Undo)}
    return [
        entry
        for entry in entries
        if isinstance(entry, Candidate)
        or (isinstance(entry, Decision) and (entry.case_id, entry.at) not in undone)
    ]


def seen_by_users(workspace: Workspace) -> dict[str, Seen]:
    """By case id."""
    candidates = (entry for entry in read_pending(workspace) if isinstance(entry, Candidate))
    return {entry.case.id: entry.seen for entry in candidates if entry.seen}


def append_pending(workspace: Workspace, entries: Iterable[Entry]) -> None:
    """Add all of `entries`, or none."""
    path = pending_path(workspace)
    if lines := [json.dumps(to_json(entry), ensure_ascii=False).encode() for entry in entries]:
        with workspace.records_lock:
            _finish_clearing(workspace)
            kept = path.read_bytes().splitlines() if path.exists() else []
            write_atomically(path, b"\n".join([*kept, *lines, b""]))
            if not (attributes := path.with_name(".gitattributes")).exists():
                attributes.write_text(f"{path.name} merge=union\n")


@contextmanager
def clearing_pending(workspace: Workspace, version: str, held: Container[str]) -> Iterator[None]:
    """Leave only the `held` candidates, once the block has written `version`.

    What stays is set aside first, so that after a crash the next reader can finish the job.
    """
    stay = (e for e in read_pending(workspace) if isinstance(e, Candidate) and e.case.id in held)
    write_lines(golden_folder(workspace) / f"{_SET_ASIDE}{version}", map(to_json, stay))
    yield
    _finish_clearing(workspace)


def _finish_clearing(workspace: Workspace) -> None:
    for rest in golden_folder(workspace).glob(f"{_SET_ASIDE}v*"):
        with workspace.records_lock:
            frozen = rest.name.removeprefix(_SET_ASIDE) in version_names(workspace)
            if frozen and rest.exists() and rest.stat().st_size:
                rest.replace(pending_path(workspace))
            elif frozen and rest.exists():
                pending_path(workspace).unlink(missing_ok=True)
            rest.unlink(missing_ok=True)
