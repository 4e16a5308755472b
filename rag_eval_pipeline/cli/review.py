"""Commands for people who review: the page, and the same through a spreadsheet."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from rag_eval_pipeline.cli.console import Commands, Terminal
from rag_eval_pipeline.domain.addresses import REVIEW_PORT
from rag_eval_pipeline.domain.figures import some


class _PageByDefault(TyperGroup):
    """`review` alone, or with options only, is `review page`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        alone = not args or (args[0].startswith("-") and args[0] != "--help")
        return super().parse_args(ctx, ["page", *args] if alone else args)


commands = Commands()
review = Commands(cls=_PageByDefault, help="Review cases in a page, or through a spreadsheet.")
commands.add_typer(review, name="review")

Port = Annotated[
    int | None,
    typer.Option(
        min=1, max=65535, help=f"Of the review page. Default: {REVIEW_PORT}, or else a free one."
    ),
]


@review.add()
def page(terminal: Terminal, port: Port = None) -> None:
    """Serve the review page on loopback. `review` alone does the same."""
    from rag_eval_pipeline.engine import Engine
    from rag_eval_pipeline.web.pages import first_page
    from rag_eval_pipeline.web.server import serving, wait_for_interrupt

    with serving(terminal.project.root, port) as url:
        start = url + first_page(Engine.open(terminal.project.root))
        terminal.data({"review": url, "start": start})
        terminal.say(f"Review at {start}. Each decision is saved at once. Stop with Ctrl-C.")
        wait_for_interrupt()
    terminal.next("rag-eval status")


@review.add("export")
def export_review(
    terminal: Terminal, file: Annotated[Path, typer.Argument(help="A new .xlsx or .csv file.")]
) -> None:
    """Write the cases that wait for review to a spreadsheet."""
    count = terminal.project.export_review(file)
    terminal.data({"cases": count, "file": str(file)})
    terminal.say(
        f"Wrote {count} cases to {file}. Under `decision`, write valid, invalid or needs-edit; "
        "for needs-edit, fill a `corrected_` column too."
    )
    terminal.next(f"rag-eval review import {shlex.quote(str(file))}")


@review.add("import")
def import_review(
    terminal: Terminal,
    file: Annotated[Path, typer.Argument(help="The spreadsheet, with its decisions.")],
    reviewer: Annotated[str | None, typer.Option(help="Default: your name in git.")] = None,
) -> None:
    """Save the decisions in a spreadsheet."""
    count = terminal.project.import_review(file, reviewer=reviewer)
    status = terminal.project.status()
    terminal.data({"decisions": count, "waiting": status.waiting_for_review})
    terminal.say(f"Decisions saved: {count}. Still waiting: {status.waiting_for_review}.")
    if status.conflicts:
        both = f"Changes to {some(status.conflicts)} disagree. Both sides are kept."
        terminal.say(both, style="yellow")
    terminal.next("rag-eval freeze" if status.ready_to_freeze else "rag-eval review")
