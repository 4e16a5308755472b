"""From `rag-eval.yaml` to `Settings`, with errors that name the line."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import BaseModel, ValidationError

from rag_eval_pipeline.domain.errors import UserError, suggest
from rag_eval_pipeline.domain.text import read_text
from rag_eval_pipeline.settings.project import Settings

FILE_NAME = "rag-eval.yaml"
MAX_BYTES = 1_000_000
MAX_VALUES = 20_000
MAX_DEPTH = 30

KeyPath = tuple[str, ...]


@dataclass(frozen=True)
class SettingsFile:
    """Remembers where each key stands, so that any layer can point at a line."""

    path: Path
    lines: dict[KeyPath, int] = field(default_factory=dict)

    def error(self, keys: Sequence[object], message: str) -> UserError:
        """An error at the deepest of `keys` that the file has."""
        found: KeyPath = ()
        for key in map(str, keys):
            # pydantic's paths also hold the tags of unions, which are not keys.
            if (*found, key) in self.lines:
                found = (*found, key)
        where = f", line {self.lines[found]} ({'.'.join(found)})" if found else ""
        return UserError(f"{self.path}{where}: {message}")


def load_settings(
    path: Path, model: type[Settings], project: Path
) -> tuple[Settings, SettingsFile]:
    """`project` is where a kind of system that the user wrote is imported from."""
    written, source = read_settings(path)
    try:
        settings = model.model_validate(written, context=project)
    except ValidationError as error:
        raise _first_fault(error, source, model) from None
    _check_config_names(settings, source)
    return settings, source


def read_settings(path: Path) -> tuple[Any, SettingsFile]:
    """What the file says, before any of it is validated."""
    if not path.is_file():
        raise UserError(
            f"There is no {path.name} in {path.parent}. "
            "Run `rag-eval init --corpus PATH` or `rag-eval connect URL`, or name the project "
            "with --project."
        )
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} is over the limit of {MAX_BYTES:,} bytes for settings.")
    source = SettingsFile(path)
    text = read_text(path).replace("\N{NO-BREAK SPACE}", " ")  # as pasted from a web page
    return _parse(text, source), source


def _parse(text: str, source: SettingsFile) -> object:
    try:
        _stop_a_flood(text, source)
        if not isinstance(root := yaml.compose(text, yaml.SafeLoader), yaml.MappingNode):
            raise source.error((), "expected settings such as `corpus: docs/` and `configs:`.")
        _index(root, (), source)
        return yaml.safe_load(text)
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f", line {mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", error)
        raise UserError(f"{source.path}{where}: not valid YAML: {problem}.") from None


def _stop_a_flood(text: str, source: SettingsFile) -> None:
    """Refuse as soon as a limit is passed: to parse a whole megabyte takes many seconds."""
    depth = values = 0
    for event in yaml.parse(text, yaml.SafeLoader):
        _hold_to_limits(depth - 1, values, source)
        values += isinstance(event, yaml.NodeEvent)
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)


def _hold_to_limits(depth: int, values: int, source: SettingsFile) -> None:
    if depth > MAX_DEPTH:
        raise source.error((), f"nested deeper than the limit of {MAX_DEPTH}.")
    if values > MAX_VALUES:
        raise source.error((), f"holds more than the limit of {MAX_VALUES:,} keys and values.")


def _index(node: yaml.Node, keys: KeyPath, source: SettingsFile) -> None:
    _hold_to_limits(len(keys), len(source.lines), source)  # again, now that aliases are followed
    children = []
    if isinstance(node, yaml.MappingNode):
        children = [(str(key.value), key, value) for key, value in node.value]
    elif isinstance(node, yaml.SequenceNode):
        children = [(str(number), item, item) for number, item in enumerate(node.value)]
    for name, start, value in children:
        path, line = (*keys, name), start.start_mark.line + 1
        if path in source.lines:
            raise source.error(path, f"set again on line {line}. Keep one of the two.")
        source.lines[path] = line
        _index(value, path, source)


def _first_fault(error: ValidationError, source: SettingsFile, top: type[Settings]) -> UserError:
    # A misspelt key also makes a required one go missing; the misspelling is the cause.
    fault = min(error.errors(), key=lambda item: item["type"] != "extra_forbidden")
    keys = fault["loc"]
    match fault["type"]:
        case "extra_forbidden":
            valid = {name for model in _sections_at(top, keys[:-1]) for name in model.model_fields}
            message = f"unknown key. {suggest(str(keys[-1]), valid)}"
        case "missing":
            message = f"`{keys[-1]}` is required."
        case "union_tag_not_found":
            kinds = [kind for model in _sections_at(top, keys) for kind in _kinds(model)]
            message = f"`kind` is required. Choose from: {', '.join(kinds)}."
        case _:
            message = fault["msg"].removeprefix("Value error, ")
            message += "" if message.endswith((".", "?")) else "."
    return source.error(keys, message)


def _sections_at(top: type[Settings], keys: Sequence[object]) -> list[type[BaseModel]]:
    """The sections that may stand at a path of field names, user's names and `kind` tags."""
    models: list[type[BaseModel]] = [top]
    for key in map(str, keys):
        tagged = [model for model in models if key in _kinds(model)]
        fields = [model.model_fields[key] for model in models if key in model.model_fields]
        models = tagged or [m for item in fields for m in _sections_in(item.annotation)] or models
    return models


def _sections_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _sections_in(argument)


def _kinds(model: type[BaseModel]) -> tuple[str, ...]:
    kind = model.model_fields.get("kind")
    return get_args(kind.annotation) if kind else ()


def _check_config_names(settings: Settings, source: SettingsFile) -> None:
    uses: list[tuple[KeyPath, str | None]] = [
        *((("deploy", "configs"), name) for name in settings.deploy.configs),
        *((("configs", name, "compare_to"), c.compare_to) for name, c in settings.configs.items()),
    ]
    for keys, name in uses:
        if name is not None and name not in settings.configs:
            raise source.error(keys, f"no config '{name}'. {suggest(name, settings.configs)}")
