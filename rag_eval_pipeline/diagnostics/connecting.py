"""`connect`: one question to a running service, and the config that follows from its reply."""

from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from textwrap import indent

from pydantic import JsonValue, TypeAdapter, ValidationError

from rag_eval_pipeline.corpus.readers import read_corpus
from rag_eval_pipeline.diagnostics.checkup import known_cases, stand_ins
from rag_eval_pipeline.domain.base import SCHEMA_VERSION, Record
from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.documents import Document
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.replies import Reply
from rag_eval_pipeline.engine import Engine
from rag_eval_pipeline.settings.editing import config_lines, with_config
from rag_eval_pipeline.settings.loading import FILE_NAME
from rag_eval_pipeline.settings.project import ConfigName
from rag_eval_pipeline.settings.template import template
from rag_eval_pipeline.store.files import write_atomically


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
    lines = config_lines(name, found.config)
    if not dry_run:
        text = (
            with_config(path, lines)
            if engine
            else template(root, corpus, {}, name, indent(lines, "  "))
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
