"""`connect`: one question to a running service, and the config that follows from its reply."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from textwrap import indent
from typing import cast

import yaml
from pydantic import JsonValue, TypeAdapter, ValidationError

from rag_eval_pipeline.corpus.readers import read_corpus
from rag_eval_pipeline.diagnostics.checkup import known_cases, stand_ins
from rag_eval_pipeline.domain.base import SCHEMA_VERSION, Record
from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.documents import Document
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.replies import Reply
from rag_eval_pipeline.domain.text import read_text
from rag_eval_pipeline.engine import Engine
from rag_eval_pipeline.settings.loading import FILE_NAME
from rag_eval_pipeline.settings.project import ConfigName
from rag_eval_pipeline.settings.template import template
from rag_eval_pipeline.store.files import write_atomically

_WIDE = 1000


class Connected(Record):
    schema_version: int = SCHEMA_VERSION
    config: str
    settings: dict[str, JsonValue]
    yaml: str
    """The same, as it stands under `configs`."""
    question: str
    reply: Reply
    notes: tuple[str, ...]
    written: Path | None


def connect(
    root: Path,
    url: str,
    name: str,
    *,
    corpus: Path | None,
    question: str | None,
    headers: Mapping[str, str],
    model: str | None,
    body: JsonValue,
    dry_run: bool,
) -> Connected:
    """Nothing is written unless a reply could be read."""
    from rag_eval_pipeline.systems.discovery import Scout

    try:
        TypeAdapter(ConfigName).validate_python(name)
    except ValidationError:
        raise UserError(f"'{name}' cannot name a config. Use letters, digits, - and _.") from None
    path = root / FILE_NAME
    engine = Engine.open(root) if path.exists() else None
    if engine and name in engine.settings.configs and not dry_run:
        raise UserError(f"{path} already has a config '{name}'. Choose another with --name.")
    if engine and corpus:
        raise UserError(f"{path} already exists, so name the corpus there, as `corpus`.")
    asked = (question or "").strip() or _a_question(root, engine, corpus)
    found = Scout(url, Case(id="connect", question=asked), headers, model, body).discover()
    if found.empty_sources and not question:
        raise UserError(
            f"To {asked!r} it gave an empty `{found.empty_sources}`, which does not show how its "
            "sources look. Ask what it can answer, with --question."
        )
    lines = yaml.safe_dump(
        {name: found.config}, sort_keys=False, allow_unicode=True, width=_WIDE
    ).rstrip()
    if not dry_run:
        text = (
            _added(path, lines) if engine else template(root, corpus, {}, name, indent(lines, "  "))
        )
        root.mkdir(parents=True, exist_ok=True)
        write_atomically(path, text.encode())
    return Connected(
        config=name,
        settings=found.config,
        yaml=lines,
        question=asked,
        reply=found.reply,
        notes=tuple(found.notes),
        written=None if dry_run else path,
    )


def _a_question(root: Path, engine: Engine | None, corpus: Path | None) -> str:
    """One that the service should find sources for."""
    if engine:
        cases = [
            c for c in known_cases(engine, next(iter(engine.settings.configs))) if c.answerable
        ]
        alone = [case for case in cases if not case.history]
        return (alone or stand_ins(engine.corpus.documents.values()))[0].question
    template(root, corpus, {})  # refuses a corpus that is not there
    read = read_corpus(corpus, root, None) if corpus else ()
    return stand_ins(islice((item for item in read if isinstance(item, Document)), 1))[0].question


def _added(path: Path, lines: str) -> str:
    """The file with one more config. Its comments and its layout stay as they are."""
    text = read_text(path)
    top = cast(yaml.MappingNode, yaml.compose(text, yaml.SafeLoader))
    configs = next(value for key, value in top.value if key.value == "configs")
    last = configs.value[-1][1]
    while isinstance(last, yaml.CollectionNode) and not last.flow_style:
        last = last.value[-1][1] if isinstance(last, yaml.MappingNode) else last.value[-1]
    before = text.split("\n")
    at = last.end_mark.line + bool(last.end_mark.column)
    added = indent(lines, " " * configs.value[0][0].start_mark.column)
    changed = "\n".join([*before[:at], added, *before[at:]])
    wanted = yaml.safe_load(text)
    wanted["configs"] |= yaml.safe_load(lines)
    with suppress(yaml.YAMLError):
        if yaml.safe_load(changed) == wanted:
            return changed
    raise UserError(f"{path} was left as it is. Add this under its `configs`:\n{lines}")
