"""Files that only grow, a line at a time, so that any two branches' copies merge."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel

from rag_eval_pipeline.domain.base import digest
from rag_eval_pipeline.domain.text import read_text
from rag_eval_pipeline.store.files import Json, parse_json, to_json, write_atomically

CONFLICT_MARK = re.compile(r"^(<{7}|\|{7}|={7}|>{7})(?:\s|$)", re.MULTILINE)


def log_lines(path: Path) -> list[tuple[str, str]]:
    """Each line's place and text. Of a merge that git left open, both sides are read."""
    lines = enumerate(read_text(path).split("\n") if path.exists() else [], 1)
    kept = ((n, line) for n, line in lines if line.strip() and not CONFLICT_MARK.match(line))
    return [(f"{path}, line {number}", line) for number, line in kept]


def read_log(path: Path) -> list[Json]:
    """Each line, with its `key`."""
    records = (parse_json(line, where) for where, line in log_lines(path))
    return [record | {"key": digest(record)[:12]} for record in records]


def append_log(path: Path, records: Iterable[BaseModel]) -> None:
    """Add all of `records`, or none. The caller holds `records_lock`."""
    new = (json.dumps(to_json(record), ensure_ascii=False) for record in records)
    write_atomically(path, "\n".join([*(line for _, line in log_lines(path)), *new, ""]).encode())


def merge_by_union(folder: Path) -> None:
    """Have git keep both sides' lines of the logs in `golden/`, and ask nothing."""
    path = folder / ".gitattributes"
    lines = read_text(path).splitlines() if path.exists() else []
    wanted = (f"{name}.jsonl merge=union" for name in ("pending", "rulings", "test-uses"))
    if missing := [line for line in wanted if line not in lines]:
        write_atomically(path, "\n".join([*lines, *missing, ""]).encode())
