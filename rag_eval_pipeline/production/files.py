"""Files of traces: plain JSONL and OTLP JSON, read a line at a time."""

import glob
import gzip
import hashlib
import io
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from rag_eval_pipeline.domain.base import Record
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.traces import Rating, Trace
from rag_eval_pipeline.production.intake import Intake
from rag_eval_pipeline.production.payloads import contexts_in, parse_json, rating_in
from rag_eval_pipeline.production.spans import read_span, spans_in
from rag_eval_pipeline.store.cursors import read_cursor, write_cursor
from rag_eval_pipeline.systems.shapes import first_of
from rag_eval_pipeline.tables.formats import column_name

MAX_RECORD = 32_000_000
"""Characters in a line, or in a JSON document that spans lines."""


class _Position(Record):
    """The lines of a file that have been read. Their hash tells whether it has only grown."""

    stat: tuple[int, int] = (0, 0)
    lines: int = 0
    digest: str = ""


def follow_files(intake: Intake, patterns: Sequence[str]) -> None:
    """Read what each matching file has gained. One that was rotated or edited is read whole."""
    workspace = intake.workspace
    paths: set[Path] = set()
    for pattern in patterns:
        names = glob.glob(os.path.expanduser(pattern), root_dir=workspace.root, recursive=True)
        if not (found := {path for name in names if (path := workspace.root / name).is_file()}):
            intake.unmatched.append(pattern)
        paths |= found
    for path in sorted(paths):
        name, stat = f"file {path}", (path.stat().st_size, path.stat().st_mtime_ns)
        last = read_cursor(workspace.store, name, _Position) or _Position()
        if last.stat != stat:
            grown = _digest(path, last.lines) == last.digest
            lines = read_file(intake, path, skip=last.lines if grown else 0, growing=True)
            intake.flush()
            position = _Position(stat=stat, lines=lines, digest=_digest(path, lines))
            write_cursor(workspace.store, name, position)


def read_file(intake: Intake, path: Path, *, skip: int = 0, growing: bool = False) -> int:
    """Give the number of lines that need not be read again."""
    done = skip
    with intake.workspace.progress(f"Reading {path.name}", path.stat().st_size) as advance:
        for number, line in enumerate(islice(_records(path), skip, None), skip + 1):
            finished = line.endswith("\n")
            if growing and not finished and not _is_json(line):
                break  # its writer is in the middle of it
            done += finished
            if line.strip():
                for where, record in _parse(intake, line, f"{path}, line {number}"):
                    take_record(intake, record, where)
            advance(len(line))
    return done


def _parse(intake: Intake, line: str, where: str) -> list[tuple[str, Any]]:
    with intake.reading(where):
        if len(line) > MAX_RECORD:
            raise ValueError(f"over the limit of {MAX_RECORD:,} characters for one record")
        try:
            content = parse_json(line.encode().decode())
        except UnicodeError:
            raise ValueError("not UTF-8") from None
        except ValueError as error:
            raise ValueError(f"not valid JSON ({error})") from None
        if isinstance(content, list):
            return [(f"{where}, item {n}", item) for n, item in enumerate(content, 1)]
        return [(where, content)]
    return []


def take_record(intake: Intake, record: Any, where: str) -> None:
    spans = []
    with intake.reading(where):
        if "resourceSpans" in record:
            spans = list(spans_in(record))
        else:
            intake.take(*_read_plain(record))
    for span, shared in spans:
        with intake.reading(where):
            intake.take(read_span(span, shared))


def _read_plain(record: Mapping[str, Any]) -> list[Trace | Rating]:
    """A trace with its rating, or a rating alone, which is how one arrives late."""
    fields = {column_name(key): value for key, value in record.items() if value is not None}
    fields |= {
        "id": first_of(fields, ("id", "trace_id")),
        "time": first_of(fields, ("time", "timestamp")),
        "session": first_of(fields, ("session", "session_id")),
        "contexts": contexts_in(fields.get("contexts")),
        "source": "jsonl",
        "steps": None,  # a log's own key of that name may hold anything
    }
    items: list[Trace | Rating] = []
    rated = fields.get("rating", "") != ""
    if not rated or "question" in fields or "answer" in fields:
        items.append(Trace.model_validate({k: v for k, v in fields.items() if v is not None}))
    if rated:
        value, comment = rating_in(fields["rating"]), fields.get("comment")
        items.append(
            Rating(trace_id=fields["id"], value=value, time=fields["time"], comment=comment)
        )
    return items


def _records(path: Path) -> Iterator[str]:
    """The lines, each cut just past the limit. Indented JSON is one record."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as data:
            encoding = json.detect_encoding(data.peek(4)[:4])
            text = io.TextIOWrapper(data, encoding, errors="surrogateescape")
            line = text.readline(MAX_RECORD + 1)
            if line.strip() in ("{", "[", "[{"):
                yield (line + text.read(MAX_RECORD)).rstrip()
                return
            while line:
                rest = line
                while len(rest) > MAX_RECORD and not rest.endswith("\n"):
                    rest = text.readline(MAX_RECORD + 1)
                yield line if rest is line else f"{line}\n"
                line = text.readline(MAX_RECORD + 1)
    except (EOFError, UnicodeError, gzip.BadGzipFile) as error:
        raise UserError(f"Cannot read {path} to its end: {error}.") from None


def _digest(path: Path, lines: int) -> str:
    found = hashlib.sha256()
    for line in islice(_records(path), lines):
        found.update(line.encode(errors="surrogateescape"))
    return found.hexdigest()


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True
