"""Commands that explain a result."""

from pathlib import Path
from typing import Annotated

import typer

from rag_eval_pipeline.cli.console import Terminal, command

commands = typer.Typer()


@commands.command()
@command
def report(
    terminal: Terminal,
    out: Annotated[
        Path | None,
        typer.Option(dir_okay=False, help="Where to write it. Default: .rag-eval/report.html."),
    ] = None,
) -> None:
    """Write one HTML file with the verdicts, why cases fail, and scores over time."""
    import shlex

    from rag_eval_pipeline.domain.base import SCHEMA_VERSION
    from rag_eval_pipeline.report.page import FORMAT, write_page
    from rag_eval_pipeline.report.summary import summary_of
    from rag_eval_pipeline.report.table import Table
    from rag_eval_pipeline.store.workspace import STATE

    path = out or terminal.project.root / STATE / "report.html"
    found = write_page(path, terminal.project.report)
    summaries = [summary_of(config) for config in found.configs]
    terminal.data(
        {
            "format": FORMAT,
            "schema_version": SCHEMA_VERSION,
            "path": str(path),
            "configs": [summary.model_dump(mode="json") for summary in summaries],
        }
    )
    if summaries:
        headings = ("config", "verdict", "failed cases", "most often")
        terminal.say(Table(headings, [summary.cells for summary in summaries]))
    terminal.say(f"Wrote {path}")
    if (latest := found.latest) and latest.cases:
        worst = shlex.quote(latest.cases[0].case.id)
        terminal.next(f"rag-eval show {worst} --config {latest.summary.config}")
    else:
        terminal.next("rag-eval status" if latest else f"rag-eval gate {found.not_run[0]}")


@commands.command()
@command
def show(
    terminal: Terminal,
    case: Annotated[str, typer.Argument(help="The id of a golden case.")],
    config: Annotated[
        str | None, typer.Option(help="Whose latest run. Default: the config that ran last.")
    ] = None,
) -> None:
    """Print one case: its replies beside the baseline's, and why it fails."""
    from rag_eval_pipeline.report.cases import case_parts

    shown = terminal.project.show(case, config=config)
    terminal.data(shown)
    for part, style in case_parts(shown):
        terminal.say(part, style=style)
    terminal.next("rag-eval report" if shown.run else f"rag-eval eval {config or 'CONFIG'}")
