"""`golden/pending.jsonl`: candidates and review decisions, a line each, so that branches merge."""

import json
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Literal

from rag_eval_pipeline.domain.base import Record, Text
from rag_eval_pipeline.domain.cases import Case, Evidence
from rag_eval_pipeline.golden.versions import golden_folder
from rag_eval_pipeline.store.files import read_lines, to_json, validate, write_atomically
from rag_eval_pipeline.store.workspace import Workspace


class Candidate(Record):
    kind: Literal["candidate"] = "candidate"
    case: Case


class Correction(Record):
    """The parts of a case that a reviewer replaced."""

    question: Text | None = None
    reference: Text | None = None
    type: Text | None = None
    evidence: tuple[Evidence, ...] | None = None


class Decision(Record):
    """A reviewer's word on one case. A later one replaces it."""

    kind: Literal["decision"] = "decision"
    case_id: str
    decision: Literal["valid", "invalid", "needs_edit"]
    correction: Correction = Correction()
    reviewer: Text
    at: datetime


def pending_path(workspace: Workspace) -> Path:
    return golden_folder(workspace) / "pending.jsonl"


def read_pending(workspace: Workspace) -> list[Candidate | Decision]:
    path = pending_path(workspace)
    return [
        validate(Decision, line, path)
        if line.get("kind") == "decision"
        else validate(Candidate, line, path)
        for line in (read_lines(path) if path.exists() else [])
    ]


def append_pending(workspace: Workspace, entries: Iterable[Candidate | Decision]) -> None:
    """Add all of `entries`, or none."""
    path = pending_path(workspace)
    if lines := [json.dumps(to_json(entry), ensure_ascii=False).encode() for entry in entries]:
        with workspace.records_lock:
            kept = path.read_bytes().splitlines() if path.exists() else []
            write_atomically(path, b"\n".join([*kept, *lines, b""]))
            if not (attributes := path.with_name(".gitattributes")).exists():
                attributes.write_text(f"{path.name} merge=union\n")
