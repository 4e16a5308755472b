"""The replies of runs that have not finished, saved as they arrive."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from rag_eval_pipeline.domain.base import SCHEMA_VERSION, Record
from rag_eval_pipeline.domain.replies import Attempt
from rag_eval_pipeline.domain.runs import RunInfo
from rag_eval_pipeline.store.files import write_atomically
from rag_eval_pipeline.store.workspace import Workspace


class _Header(Record):
    schema_version: int = SCHEMA_VERSION
    run: RunInfo


@dataclass(frozen=True)
class Journal:
    """A file for one run: what it is made from, then a line for each reply."""

    path: Path
    info: RunInfo

    @classmethod
    def start(cls, workspace: Workspace, info: RunInfo) -> "Journal":
        journal = cls(_folder(workspace, info.config) / f"{info.id}.jsonl", info)
        journal.path.write_text(_Header(run=info).model_dump_json(), encoding="utf-8")
        return journal

    def add(self, attempt: Attempt) -> None:
        """Save a reply, unless a run that finished meanwhile has discarded this journal."""
        with suppress(FileNotFoundError), self.path.open("r+b") as file:
            file.seek(0, os.SEEK_END)
            file.write(b"\n" + attempt.model_dump_json(exclude_none=True).encode())

    def note(self, imports: Mapping[str, str]) -> None:
        """Add to the header the modules that the system has loaded."""
        header = _Header(run=self.info.model_copy(update={"imports": dict(imports)}))
        with suppress(FileNotFoundError):
            _, *replies = self.path.read_bytes().split(b"\n")
            write_atomically(self.path, b"\n".join([header.model_dump_json().encode(), *replies]))

    def attempts(self) -> dict[str, Attempt]:
        """What was saved, by case. A line that was cut short counts as never saved."""
        saved = {}
        for line in self.path.read_bytes().split(b"\n")[1:]:
            with suppress(ValidationError):
                attempt = Attempt.model_validate_json(line)
                saved[attempt.case_id] = attempt
        return saved

    def discard(self) -> None:
        self.path.unlink(missing_ok=True)


def journals(workspace: Workspace, config: str) -> list[Journal]:
    """The config's unfinished runs, oldest first."""
    found = []
    for path in _folder(workspace, config).glob("*.jsonl"):
        with suppress(ValidationError, FileNotFoundError), path.open("rb") as file:
            header = _Header.model_validate_json(file.readline())
            if header.schema_version == SCHEMA_VERSION:
                found.append(Journal(path, header.run))
    return sorted(found, key=lambda journal: journal.info.created_at)


def _folder(workspace: Workspace, config: str) -> Path:
    folder = workspace.state / "unfinished" / config
    folder.mkdir(parents=True, exist_ok=True)
    return folder
