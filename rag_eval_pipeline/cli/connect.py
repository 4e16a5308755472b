"""The command that connects a running service."""

from pathlib import Path
from typing import Annotated

import typer

from rag_eval_pipeline.cli.console import Commands, Terminal
from rag_eval_pipeline.domain import nesting
from rag_eval_pipeline.domain.errors import UserError

commands = Commands()


@commands.add()
def connect(
    terminal: Terminal,
    url: Annotated[str, typer.Argument(help="The route that answers, or only the server.")],
    name: Annotated[str, typer.Option(help="The config's name.")] = "app",
    corpus: Annotated[
        Path | None, typer.Option(help="The documents that it has indexed, for a new project.")
    ] = None,
    question: Annotated[str | None, typer.Option(help="One that it can answer.")] = None,
    header: Annotated[
        list[str] | None, typer.Option(help="Such as 'Authorization: Bearer ${TOKEN}'.")
    ] = None,
    body: Annotated[
        str | None, typer.Option(help='The JSON to send, with "{question}" in it.')
    ] = None,
    model: Annotated[str | None, typer.Option(help="For a chat-completions route.")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Ask, and show the config without writing it.")
    ] = False,
) -> None:
    """Ask a running service one question, and write the config that reads its reply."""
    from rag_eval_pipeline.report.diagnostics import connection_lines

    pairs = [line.partition(":") for line in header or ()]
    if not all(colon for _, colon, _ in pairs):
        raise UserError("Write each --header as 'Name: value'.")
    try:
        template = None if body is None else nesting.loads(body)
    except ValueError:
        raise UserError("""--body takes JSON, such as '{"query": "{question}"}'.""") from None
    found = terminal.project.connect(
        url,
        name=name,
        corpus=corpus,
        question=question,
        headers={key.strip(): value.strip() for key, _, value in pairs},
        model=model,
        body=template,
        dry_run=dry_run,
    )
    terminal.data(found)
    terminal.heading(f"Asked: {found.question}")
    terminal.say(*connection_lines(found), "", *found.yaml.splitlines(), "")
    terminal.say(*found.notes, style="yellow")
    if found.written:
        terminal.say(f"Wrote that to {found.written}.", style="green")
        terminal.next("rag-eval import FILE", f"rag-eval check {name}")
