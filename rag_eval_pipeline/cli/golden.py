"""Commands that make the golden set."""

from typing import Annotated

import typer

from rag_eval_pipeline.cli.console import Terminal, command, paid_command

commands = typer.Typer()

_SKIPPED_SHOWN = 20


@commands.command()
@paid_command
def generate(
    terminal: Terminal,
    count: Annotated[
        int | None,
        typer.Option(min=1, help="Default: golden.questions, or its share for text that is new."),
    ] = None,
) -> None:
    """Write candidate cases from the corpus."""
    from rag_eval_pipeline.report.golden import ease_table, yield_table

    made = terminal.project.generate(count)
    terminal.data(made)
    if not made.wanted:
        terminal.say(f"There is nothing to write: {made.scope} already has its cases.")
        terminal.next("rag-eval status", "rag-eval generate --count N")
        return
    terminal.say(f"{made.model} wrote {made.written} of {made.wanted} cases for {made.scope}.")
    terminal.say(yield_table(made))
    if made.ease:
        terminal.say("How easy the set is for a search by words alone:", ease_table(made.ease))
    skipped = [f"Skipped {name}: {why}." for name, why in made.skipped.items()]
    terminal.say(*skipped[:_SKIPPED_SHOWN], style="yellow")
    if len(skipped) > _SKIPPED_SHOWN:
        terminal.say(f"And {len(skipped) - _SKIPPED_SHOWN} more; --json lists them all.")
    terminal.next("rag-eval review" if made.written else "rag-eval import FILE")


@commands.command()
@command
def freeze(
    terminal: Terminal,
    provisional: Annotated[
        bool, typer.Option("--provisional", help="Skip the review. Every output will say so.")
    ] = False,
) -> None:
    """Write the next golden version."""
    from rag_eval_pipeline.report.golden import ease_table, review_table

    frozen = terminal.project.freeze(provisional=provisional)
    golden, manifest = frozen.golden, frozen.golden.manifest
    warnings = [f"Does not hold: {warning}." for warning in frozen.warnings]
    figures = {"cases": len(golden.cases), "types": golden.types, "splits": golden.splits}
    terminal.data({**manifest.model_dump(mode="json"), **figures, "warnings": warnings})
    terminal.say(f"Froze golden {manifest.label}: {len(golden.cases):,} cases.", style="bold")
    if manifest.diff is not None:
        terminal.say(f"Since {manifest.parent}: {manifest.diff}.")
    if golden.splits:
        splits = ", ".join(f"{count} {name}" for name, count in golden.splits.items())
        terminal.say(f"Splits: {splits}. The gate reads {len(golden.gated.cases):,} cases.")
    terminal.say(review_table(golden), *([ease_table(manifest.ease)] if manifest.ease else []))
    terminal.say(*warnings, style="yellow")
    terminal.say("Commit the golden/ folder.")
    terminal.next(
        "rag-eval promote CONFIG" + (f" --golden {manifest.name}" if manifest.parent else "")
    )
