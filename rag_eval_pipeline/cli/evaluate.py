"""Commands that run a system."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from rag_eval_pipeline.cli.console import MISTAKE, Commands, Config, DryRun, Terminal
from rag_eval_pipeline.domain.errors import UserError

if TYPE_CHECKING:
    from rag_eval_pipeline.evaluation.overview import Overview

commands = Commands()


@commands.add(paid=True)
def check(terminal: Terminal, config: Config) -> int:
    """Ask a config five questions, and show how its replies are read."""
    from rag_eval_pipeline.report.diagnostics import contexts_table, reading_of

    checkup = terminal.project.check(config)
    terminal.data(checkup)
    if not checkup.from_cases:
        terminal.say("There are no cases yet, so these stand in for questions.\n")
    for probe in checkup.probes:
        terminal.heading(probe.question)
        terminal.say(*(f"  {line}" for line in reading_of(probe.result) if line))
        terminal.say(contexts_table(probe.result) if probe.result.freshness else "")
    if checkup.contexts and checkup.has_corpus:
        terminal.say(f"{checkup.found_in_corpus} of {checkup.contexts} contexts are in the corpus.")
    terminal.say(*(f"Warning: {text}" for text in checkup.warnings), style="yellow")
    terminal.say(*(f"Problem: {text}" for text in checkup.problems), style="red")
    if checkup.problems:
        terminal.next(f"rag-eval check {config}")
        return MISTAKE
    terminal.say(f"{config} is connected.", style="green")
    first = "generate" if checkup.has_corpus else "import FILE"
    terminal.next(f"rag-eval eval {config}" if checkup.from_cases else f"rag-eval {first}")
    return 0


@commands.add("eval", paid=True)
def evaluate(
    terminal: Terminal,
    configs: Annotated[list[str], typer.Argument(help="Names from `configs`.")],
    golden: Annotated[
        str | None, typer.Option(help="Default: the version that the baseline pins.")
    ] = None,
    split: Annotated[
        str | None,
        typer.Option(help="dev, validation (the default) or test. Each use of test is logged."),
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with an interrupted run, if nothing changed.")
    ] = False,
    repeat: Annotated[
        int, typer.Option(min=1, max=100, help="Run this often without caches; show the spread.")
    ] = 1,
    dry_run: DryRun = False,
) -> None:
    """Run configs over the golden set, and show their scores."""
    from rag_eval_pipeline.report.diagnostics import SPREAD_NOTE, forecast_lines, spread_table

    if repeat > 1 and (resume or dry_run):
        raise UserError("--repeat makes every call afresh. Leave out --resume and --dry-run.")
    if split and (repeat > 1 or dry_run):
        raise UserError("--repeat and --dry-run read the validation split. Leave out --split.")
    project = terminal.project
    for config in configs:
        if dry_run:
            terminal.data(forecast := project.forecast(config, golden=golden))
            terminal.say(*forecast_lines(forecast))
        elif repeat > 1:
            _show(terminal, repeated := project.eval_repeatedly(config, repeat, golden=golden))
            terminal.say(f"Runs {', '.join(repeated.run_ids)}, all without caches:")
            terminal.say(spread_table(repeated), SPREAD_NOTE)
        else:
            _show(terminal, project.eval(config, golden=golden, split=split, resume=resume))
    if split == "test":
        terminal.say("This use of the test split is logged in golden/test-uses.jsonl. Commit it.")
    if dry_run:
        terminal.next(f"rag-eval eval {' '.join(configs)}")
    else:
        terminal.next(f"rag-eval gate {configs[-1]}", f"rag-eval promote {configs[-1]}")


def _show(terminal: Terminal, overview: "Overview") -> None:
    from rag_eval_pipeline.report.runs import scores_table, types_table

    terminal.data(overview)
    note = " (provisional: not reviewed)" if overview.provisional else ""
    terminal.heading(
        f"{overview.config} on {overview.cases} cases of golden {overview.golden}{note}"
    )
    terminal.say(scores_table(overview))
    if len(overview.types) > 1:
        terminal.say(types_table(overview))
    terminal.say(*overview.judge_notes)
    terminal.say(*_troubles(overview), style="yellow")


def _troubles(overview: "Overview") -> Iterator[str]:
    for reason, count in list(overview.errors.items())[:5]:
        yield f"Failed on {count}: {reason}"
    yield from overview.warnings
    if overview.retried:
        yield f"Cases that the system had to be asked again: {overview.retried}."
    if overview.stale:
        yield f"The index is stale. Replies with text that has left the corpus: {overview.stale}."
    if versions := overview.stale_versions:
        yield f"The index is stale: its corpus_version, {versions[0]}, is not today's."
