"""Commands that run a system."""

from typing import Annotated

import typer

from rag_eval_pipeline.cli.console import Terminal, command

commands = typer.Typer()


@commands.command("eval")
@command
def evaluate(
    terminal: Terminal,
    configs: Annotated[list[str], typer.Argument(help="Names from `configs`.")],
    golden: Annotated[
        str | None, typer.Option(help="Default: the version that the baseline pins.")
    ] = None,
) -> None:
    """Run configs over the golden set, and show their scores."""
    from rag_eval_pipeline.report.runs import scores_table, types_table

    for config in configs:
        overview = terminal.project.eval(config, golden=golden)
        terminal.data(overview)
        note = " (provisional: not reviewed)" if overview.provisional else ""
        terminal.say(
            f"{config} on {overview.cases} cases of golden {overview.golden}{note}", style="bold"
        )
        terminal.say(scores_table(overview))
        if len(overview.types) > 1:
            terminal.say(types_table(overview))
        errors = list(overview.errors.items())[:5]
        terminal.say(*(f"Failed on {count}: {reason}" for reason, count in errors), style="yellow")
    terminal.next(f"rag-eval gate {configs[-1]}", f"rag-eval promote {configs[-1]}")
