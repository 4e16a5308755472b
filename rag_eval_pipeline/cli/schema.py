"""The command that lets an editor check the settings."""

import json

import typer

from rag_eval_pipeline.cli.console import Terminal, command

commands = typer.Typer()


@commands.command()
@command
def schema(terminal: Terminal) -> None:
    """Write a JSON Schema of rag-eval.yaml, for your editor."""
    from rag_eval_pipeline.engine import ProjectSettings
    from rag_eval_pipeline.settings.schema import SCHEMA_FILE, settings_schema
    from rag_eval_pipeline.store.files import write_atomically

    path = terminal.folder / SCHEMA_FILE
    write_atomically(path, json.dumps(settings_schema(ProjectSettings), indent=2).encode() + b"\n")
    terminal.data({"schema": str(path)})
    terminal.say(
        f"Wrote {path}. Make this the first line of rag-eval.yaml:",
        f"# yaml-language-server: $schema={SCHEMA_FILE}",
    )
    terminal.next("rag-eval status")
