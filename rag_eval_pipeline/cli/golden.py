"""Commands that make the golden set."""

from pathlib import Path
from typing import Annotated

import typer

from rag_eval_pipeline.cli.console import Terminal, command

commands = typer.Typer()
review = typer.Typer(help="Review the sampled cases.", no_args_is_help=True)
commands.add_typer(review, name="review")


@commands.command()
@command
def generate(
    terminal: Terminal,
    count: Annotated[int | None, typer.Option(min=1, help="Default: golden.questions.")] = None,
) -> None:
    """Write candidate cases from the corpus."""
    made = terminal.project.generate(count)
    terminal.data(made)
    terminal.say(f"{made.model} wrote {made.written} of {made.wanted} cases.")
    terminal.say(*(f"Rejected {n}: it {reason}." for reason, n in made.rejected.items()))
    terminal.next("rag-eval review export review.csv")


@commands.command("import")
@command
def import_cases(
    terminal: Terminal,
    path: Annotated[Path, typer.Argument(help="A table of cases, a BEIR folder or a SQuAD file.")],
    verified_by: Annotated[
        str | None, typer.Option(help="Who checked these cases; they then count as reviewed.")
    ] = None,
) -> None:
    """Add cases from a file."""
    done = terminal.project.import_cases(path, verified_by=verified_by)
    terminal.data(done)
    terminal.say(f"Cases added: {done.added}; replaced: {done.replaced}; known: {done.unchanged}.")
    terminal.next("rag-eval freeze" if verified_by else "rag-eval review export review.csv")


@review.command("export")
@command
def export_review(terminal: Terminal, file: Path) -> None:
    """Write the cases that wait for review to a spreadsheet."""
    count = terminal.project.export_review(file)
    terminal.data({"cases": count, "file": str(file)})
    terminal.say(
        f"Wrote {count} cases to {file}. Under `decision`, write valid, invalid or needs-edit; "
        "for needs-edit, fill a `corrected_` column too."
    )
    terminal.next(f"rag-eval review import {file}")


@review.command("import")
@command
def import_review(
    terminal: Terminal,
    file: Path,
    reviewer: Annotated[str | None, typer.Option(help="Default: your name in git.")] = None,
) -> None:
    """Save the decisions in a spreadsheet."""
    count = terminal.project.import_review(file, reviewer=reviewer)
    waiting = terminal.project.status().waiting_for_review
    terminal.data({"decisions": count, "waiting": waiting})
    terminal.say(f"Decisions saved: {count}. Still waiting: {waiting}.")
    terminal.next("rag-eval review" if waiting else "rag-eval freeze")


@commands.command()
@command
def freeze(
    terminal: Terminal,
    provisional: Annotated[
        bool, typer.Option("--provisional", help="Skip the review. Every output will say so.")
    ] = False,
) -> None:
    """Write the next golden version."""
    frozen = terminal.project.freeze(provisional=provisional)
    golden, manifest = frozen.golden, frozen.golden.manifest
    warnings = [f"Does not hold: {warning}." for warning in frozen.warnings]
    figures = {"cases": len(golden.cases), "types": golden.types, "warnings": warnings}
    terminal.data({**manifest.model_dump(mode="json"), **figures})
    types = ", ".join(f"{count} {name}" for name, count in golden.types.items())
    terminal.say(f"Froze golden {manifest.label}: {types}. Commit the golden/ folder.")
    terminal.say(*warnings, style="yellow")
    terminal.next(
        "rag-eval promote CONFIG" + (f" --golden {manifest.name}" if manifest.parent else "")
    )
