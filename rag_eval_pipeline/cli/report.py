"""Commands that explain a result."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from rag_eval_pipeline.cli.console import Commands, Terminal

commands = Commands()


@commands.add()
def report(
    terminal: Terminal,
    out: Annotated[
        Path | None,
        typer.Option(dir_okay=False, help="Where to write it. Default: .rag-eval/report.html."),
    ] = None,
) -> None:
    """Write one HTML file with the verdicts, why cases fail, and scores over time."""
    from rag_eval_pipeline.domain.base import SCHEMA_VERSION
    from rag_eval_pipeline.report.page import FORMAT, write_page
    from rag_eval_pipeline.report.runs import results_table
    from rag_eval_pipeline.store.workspace import STATE

    path = out or terminal.project.root / STATE / "report.html"
    found = write_page(path, terminal.project.report)
    configs = [
        {
            "config": config.summary.config,
            "run_id": config.summary.run.info.id,
            "verdict": config.summary.verdict.verdict if config.summary.verdict else None,
            "doubts": dict(config.summary.doubts),
            "cases": len(config.summary.results),
            "causes": [count.model_dump(mode="json") for count in config.causes],
        }
        for config in found.configs
    ]
    terminal.data(
        {"format": FORMAT, "schema_version": SCHEMA_VERSION, "path": str(path), "configs": configs}
    )
    if configs:
        terminal.say(results_table(found.configs))
    terminal.say(f"Wrote {path}")
    if (latest := found.latest) and latest.cases:
        worst = shlex.quote(latest.cases[0].case.id)
        terminal.next(f"rag-eval show {worst} --config {latest.summary.config}")
    else:
        terminal.next("rag-eval status" if latest else f"rag-eval gate {found.not_run[0]}")


@commands.add()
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
