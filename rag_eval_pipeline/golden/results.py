"""A system's replies in a file of cases, kept as a recorded config."""

import re
from collections.abc import Collection, Sequence
from itertools import count
from pathlib import Path

from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.settings.editing import config_lines, with_config
from rag_eval_pipeline.settings.loading import FILE_NAME
from rag_eval_pipeline.store.files import write_atomically, write_lines
from rag_eval_pipeline.store.workspace import Workspace
from rag_eval_pipeline.tables.reading import Row


def record_replies(
    workspace: Workspace, source: Path, replies: Sequence[tuple[Case, Row]], *, dry_run: bool
) -> str | None:
    """The name of the config, which is the file's. Importing the file again renews its replies."""
    parts = {name for _, row in replies for name in ("answer", "contexts") if name in row.cells}
    if not parts:
        return None
    stem = re.sub(r"[^A-Za-z0-9]+", "-", source.stem)[:50].strip("-") or "imported"
    configs = workspace.settings.configs
    for name in (f"{stem}-{number}" if number > 1 else stem for number in count(1)):
        file = f"{name}.replies.jsonl"
        renewed = getattr(configs.get(name), "path", None) == file
        if renewed or not (name in configs or workspace.path(file).exists()):
            break
    if not dry_run:
        settings = workspace.root / FILE_NAME
        entry = config_lines(name, {"kind": "recorded", "path": file})
        text = None if renewed else with_config(settings, entry)
        write_lines(workspace.path(file), (_line(case, row, parts) for case, row in replies))
        if text:
            write_atomically(settings, text.encode())
    return name


def _line(case: Case, row: Row, parts: Collection[str]) -> dict[str, object]:
    reply = {"answer": row.text("answer"), "contexts": row.items("contexts")}
    return {"id": case.id, "question": case.question} | {k: reply[k] for k in reply if k in parts}
