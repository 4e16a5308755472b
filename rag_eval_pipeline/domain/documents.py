"""Documents, and the snapshots that version them."""

import hashlib
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from rag_eval_pipeline.domain.base import Record


class Span(NamedTuple):
    """Character positions in a text; `end` is exclusive."""

    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Document:
    id: str
    text: str
    title: str = ""

    @property
    def digest(self) -> str:
        """Identifies the content, so that a renamed document is stored only once."""
        return hashlib.sha256(f"{self.title}\0{self.text}".encode()).hexdigest()[:32]


class CorpusDiff(Record):
    """Document ids, by what happened to them since the snapshot before."""

    added: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{len(self.added)} added, {len(self.changed)} changed, {len(self.removed)} removed"


class Snapshot(Record):
    """The corpus at one moment. `id` is a hash of its documents' ids and content."""

    id: str
    taken_at: datetime
    documents: int
    git_commit: str | None = None
    previous: str | None = None
    diff: CorpusDiff = CorpusDiff()
    skipped: dict[str, str] = {}
    """Files and rows that are not in the snapshot, each with the reason."""
