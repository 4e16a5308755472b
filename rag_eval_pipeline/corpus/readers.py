"""From a folder or a file to documents."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from hashlib import sha256
from itertools import chain, islice
from pathlib import Path
from typing import Any

import yaml

from rag_eval_pipeline.corpus.conversion import CONVERTERS, Converted, convert, converter_version
from rag_eval_pipeline.corpus.squad import read_squad
from rag_eval_pipeline.domain.base import digest
from rag_eval_pipeline.domain.documents import Document
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.text import decode
from rag_eval_pipeline.store.cache import Cache
from rag_eval_pipeline.store.tree import walk
from rag_eval_pipeline.tables.formats import is_saved_dataset
from rag_eval_pipeline.tables.mapping import columns_of, read_mapped
from rag_eval_pipeline.tables.reading import Row

MAX_FILE_BYTES = 200_000_000
MAX_DOCUMENT_CHARS = 20_000_000
_SUFFIXES = {".md", ".markdown", ".mdx", ".txt", ".text", ".rst", *CONVERTERS}
TEXT_COLUMNS = ("text", "content", "contents", "page_content", "body")
_USUAL = {"id": ("id", "_id", "doc_id"), "title": ("title",), "text": TEXT_COLUMNS}
_SAMPLE = 100  # rows
_TITLE = re.compile(r"\s*(?:---\n(?:.*\n)*?title: *(.+)|(?:---\n(?:.*\n)*?---\s*)?# +(.+))")


@dataclass(frozen=True)
class Skipped:
    name: str
    reason: str


def read_corpus(
    path: Path, project: Path, cache: Cache | None = None, fields: Mapping[Any, str] | None = None
) -> Iterator[Document | Skipped]:
    """Every document at `path`, and whatever was passed over. `cache` keeps converted files."""
    if not path.exists():
        raise UserError(f"There is no corpus at {path}. Check `corpus` in the settings.")
    if holds_pages(path, fields):
        return (page_of(name, bytes_of(name, file), cache) for name, file in walk(path, project))
    if path.is_dir() and (path / "corpus.jsonl").is_file():
        return _read_rows(path / "corpus.jsonl", fields or {})
    if not (fields or path.is_dir()) and (paragraphs := read_squad(path)) is not None:
        return (within_limits(each.id, each.text, each.title) for each, _ in paragraphs)
    return _read_rows(path, fields or {})


def holds_pages(path: Path, fields: Mapping[Any, str] | None) -> bool:
    """Whether each file is a document, which a table's rows are otherwise."""
    if fields or (path / "corpus.jsonl").is_file() or is_saved_dataset(path):
        return False
    return path.is_dir() or (path.exists() and _suffix(path.name) in _SUFFIXES)


def bytes_of(name: str, path: str) -> bytes | Skipped:
    if _suffix(name) not in _SUFFIXES:
        return Skipped(name, "not a Markdown, text, HTML, PDF, DOCX or notebook file")
    with open(path, "rb", buffering=0) as file:
        if os.fstat(file.fileno()).st_size > MAX_FILE_BYTES:
            return Skipped(name, f"over the limit of {MAX_FILE_BYTES // 10**6} MB for a file")
        return file.readall()


def _suffix(name: str) -> str:
    return name[name.rfind(".") :].lower()  # pathlib would cost more than reading the file


def page_of(name: str, data: bytes | Skipped, cache: Cache | None) -> Document | Skipped:
    if isinstance(data, Skipped):
        return data
    suffix = _suffix(name)
    if suffix in CONVERTERS and data:
        converted = _converted(suffix, data, cache)
        if converted.fault:
            return Skipped(name, converted.fault)
        text, title = converted.text, converted.title
    else:
        text, title = decode(data), ""
    if "\0" in text:
        return Skipped(name, "binary content")
    if not text.strip():
        return Skipped(name, "empty")
    if heading := _TITLE.match(text, 0, 2000):
        title = (heading[1] or heading[2]).strip("\"' ")
    return within_limits(name, text, title)


def _converted(suffix: str, data: bytes, cache: Cache | None) -> Converted:
    """Converting is far slower than hashing, and a file may come back or be renamed."""
    if cache is None:
        return convert(suffix, data)
    key = digest(suffix, sha256(data).hexdigest(), converter_version())
    if (converted := cache.get(key, Converted)) is None:
        cache.put(key, converted := convert(suffix, data))
    return converted


def _read_rows(path: Path, given: Mapping[str, str]) -> Iterator[Document | Skipped]:
    """In a table without ids, a document's id comes from its text, and repeats are one."""
    rows = read_mapped(path, TEXT_COLUMNS, _USUAL, given)
    sample = list(islice(rows, _SAMPLE))
    found = {name for name, usual in _USUAL.items() if any(row.text(*usual) for row in sample)}
    if sample and "text" not in found and (proposed := _proposed_map(sample, found)):
        raise UserError(
            f"{path} has no column `text`. Name the one that holds the documents, as in:\n"
            f"  corpus: {{path: {path.name}, map: {proposed}}}"
        )
    seen: dict[str, str] = {}
    for row in chain(sample, rows):
        title = row.text("title") or ""
        text = row.text(*TEXT_COLUMNS) or title
        if (doc_id := row.text(*_USUAL["id"]) if "id" in found else digest(text)[:12]) is None:
            raise row.error("a document needs an `id` or `_id`, for evidence to point at.")
        if doc_id not in seen:
            seen[doc_id] = row.where
            yield within_limits(doc_id, text, title) if text else Skipped(doc_id, "no `text`")
        elif "id" in found:
            raise row.error(f"the id '{doc_id}' is already used at {seen[doc_id]}.")


def _proposed_map(sample: list[Row], found: set[str]) -> str | None:
    """The longest column as the text, unless that is the title, which then stands for it."""
    columns = columns_of(sample)
    longest = max(columns.values(), key=lambda column: column.length, default=None)
    if longest is None or longest.path == "title":
        return None
    answers = [name for name in ("answer", "response") if name in columns]
    fields = {"text": answers[0] if answers else longest.path}
    if "id" in found and len(set(texts := columns[fields["text"]].texts)) < len(texts):
        fields["id"] = ""  # the ids are those of questions, each with its passage
    titles = [name for name in ("name", "question", "query", "heading") if name in columns]
    if "title" not in found and titles and titles[0] != fields["text"]:
        fields["title"] = titles[0]
    return yaml.safe_dump(fields, default_flow_style=True, allow_unicode=True).strip()


def within_limits(doc_id: str, text: str, title: str) -> Document | Skipped:
    if len(title) + len(text) > MAX_DOCUMENT_CHARS:
        return Skipped(doc_id, f"over the limit of {MAX_DOCUMENT_CHARS:,} characters of text")
    return Document(doc_id, text, title)
