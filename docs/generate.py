"""Writes the reference pages from the code. Run `make docs`; a test fails when they drift."""

import json
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from typer.main import get_command

from rag_eval_pipeline.cli.app import app
from rag_eval_pipeline.engine import ProjectSettings
from rag_eval_pipeline.settings.schema import SCHEMA_FILE, settings_schema
from rag_eval_pipeline.store.database import Store

FOLDER = Path(__file__).parent / "reference"
_NOTICE = "<!-- Written by `make docs` from the code. -->"
_SHARED_OPTIONS = ("folder", "as_json")


def pages():
    """The text of each reference page, by its file's name."""
    return {
        "commands.md": _page("Commands", _commands()),
        "settings.md": _page("Settings", _settings()),
        "tables.md": _page("Tables in the store", _tables()),
        SCHEMA_FILE: json.dumps(settings_schema(ProjectSettings), indent=1) + "\n",
    }


def _page(title, blocks):
    return "\n\n".join([_NOTICE, f"# {title}", *blocks]) + "\n"


def _table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    cells = ([" ".join(cell.split()).replace("|", r"\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def _commands():
    root = get_command(app)
    yield (
        "Every command takes `--project DIR` (default: the current folder) and `--json`, with "
        f"which standard output holds JSON only. {root.epilog}"
    )
    for name, command in root.commands.items():
        yield from _command(name, command)


def _command(name, command):
    children = getattr(command, "commands", {})
    if not children or command.invoke_without_command:
        own = [p for p in command.params if p.name not in _SHARED_OPTIONS]
        arguments = [_spelling(p) for p in own if p.param_type_name == "argument"]
        yield f"## {' '.join([name, *arguments])}"
        yield command.help
        if own:
            yield _table(("", "Meaning", "Default"), map(_parameter, own))
    for child, subcommand in children.items():
        yield from _command(f"{name} {child}", subcommand)


def _spelling(parameter):
    if parameter.param_type_name == "option":
        return parameter.opts[0]
    name = parameter.name.upper() + ("..." if parameter.nargs == -1 else "")
    return name if parameter.required else f"[{name}]"


def _parameter(parameter):
    default = "" if parameter.default in (None, False) else f"`{parameter.default}`"
    meaning = parameter.help or ""
    return f"`{_spelling(parameter)}`", meaning, "required" if parameter.required else default


def _settings():
    schema = settings_schema(ProjectSettings)
    yield (
        "The keys of `rag-eval.yaml`. Paths are relative to that file, a share may be written as "
        "`0.15` or `15%`, and a duration as `90m`, `24h` or `7d`. `rag-eval schema` writes "
        f"[the same as a JSON Schema]({SCHEMA_FILE}) for your editor."
    )
    yield from _section("", schema, schema["$defs"], {})


def _section(path, section, definitions, described):
    """A section's table, then those of the sections inside it."""
    kind = section["properties"].get("kind", {}).get("const")
    heading = f"`{path}`" + (f" with `kind: {kind}`" if kind else "")
    if path:
        yield f"## {heading}"
    if path and "description" in section:
        yield section["description"]
    fields = {name: field for name, field in section["properties"].items() if name != "kind"}
    if (earlier := described.setdefault(json.dumps(fields), heading)) != heading:
        yield f"The same keys as {earlier}."
        return
    required = section.get("required", ())
    yield _table(
        ("Key", "Meaning", "Default"),
        [_setting(name, field, name in required, definitions) for name, field in fields.items()],
    )
    for name, field in fields.items():
        text = json.dumps(field)
        named = ".NAME" if "additionalProperties" in text or "patternProperties" in text else ""
        for title in dict.fromkeys(re.findall(r'"#/\$defs/(\w+)"', text)):
            if "properties" in (inner := definitions[title]):
                below = f"{path}.{name}{named}".lstrip(".")
                yield from _section(below, inner, definitions, described)


def _setting(name, field, required, definitions):
    referred = definitions.get(field.get("$ref", "").rpartition("/")[2], {})
    meaning = field.get("description") or referred.get("description", "")
    if choices := field.get("enum"):
        meaning = f"One of {', '.join(f'`{choice}`' for choice in choices)}. {meaning}"
    default = field.get("default")
    spelled = default if isinstance(default, str) else json.dumps(default)
    shown = "" if default in (None, [], {}, "") else f"`{spelled}`"
    return f"`{name}`", meaning, "required" if required else shown


def _tables():
    yield "In `.rag-eval/store.duckdb`. [Storage](../storage.md) shows how to query them."
    with TemporaryDirectory() as folder, Store(Path(folder, "store.duckdb")).transaction() as db:
        rows = db.execute(
            """
            SELECT table_name, any_value(t.comment), list(column_name ORDER BY column_index)
            FROM duckdb_tables() t JOIN duckdb_columns() USING (table_name)
            WHERE t.comment IS NOT NULL GROUP BY table_name ORDER BY table_name
            """
        ).fetchall()
    yield _table(
        ("Table", "One row is", "Columns"),
        [(f"`{name}`", row, ", ".join(f"`{c}`" for c in columns)) for name, row, columns in rows],
    )


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for file_name, text in pages().items():
        (FOLDER / file_name).write_text(text, encoding="utf-8")
