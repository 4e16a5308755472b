"""The gate, and the drill that tests it."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from rag_eval_pipeline.cli.console import BLOCKED, UNDECIDED, Config, DryRun, Terminal, paid_command
from rag_eval_pipeline.store.outputs import format_of

if TYPE_CHECKING:
    from rag_eval_pipeline.domain.verdicts import Verdict

commands = typer.Typer()


@commands.command()
@paid_command
def gate(
    terminal: Terminal,
    config: Config,
    fast: Annotated[
        bool, typer.Option("--fast", help="Stop once the whole set's verdict is clear.")
    ] = False,
    only: Annotated[
        Literal["retrieval"] | None, typer.Option(help="Leave answers unchecked; needs no judge.")
    ] = None,
    against: Annotated[
        str | None,
        typer.Option(metavar="GIT_REF", help="Take baseline, cases, judge and gates from there."),
    ] = None,
    repeat: Annotated[
        int, typer.Option(min=1, max=100, help="Run each case this often, and average its scores.")
    ] = 1,
    resume: Annotated[
        bool, typer.Option("--resume", help="Keep the replies of an interrupted run.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Write JSON for `deploy --verdict` here.")
    ] = None,
    junit: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Write JUnit XML here.")
    ] = None,
    markdown: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Write a pull-request comment here.")
    ] = None,
    dry_run: DryRun = False,
) -> int:
    """Evaluate a config and compare it with its baseline."""
    from rag_eval_pipeline.report import ci, verdicts
    from rag_eval_pipeline.report.spending import forecast_lines

    if dry_run:
        terminal.data(forecast := terminal.project.forecast(config, gate=True))
        terminal.say(*forecast_lines(forecast))
        if fast or only or against or repeat > 1 or resume:
            terminal.say("That is for one full run under this checkout's settings.")
        terminal.next(f"rag-eval gate {config}")
        return 0
    for path in filter(None, (out, junit, markdown)):
        _clear(path)
    verdict = terminal.project.gate(
        config, fast=fast, only=only, against=against, repeat=repeat, resume=resume
    )
    for part, style in verdicts.sections(verdict):
        terminal.say(part, style=style)
    if out:
        out.write_text(verdict.model_dump_json(indent=2) + "\n", encoding="utf-8")
    if junit:
        junit.write_text(ci.as_junit(verdict), encoding="utf-8")
    if markdown:
        markdown.write_text(ci.as_markdown(verdict), encoding="utf-8")
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(summary, "a", encoding="utf-8") as file:
            file.write(ci.as_markdown(verdict) + "\n")
    terminal.data(verdict)
    terminal.next(*_next_commands(verdict))
    return {"pass": 0, "blocked": BLOCKED, "undecided": UNDECIDED}[verdict.verdict]


@commands.command()
@paid_command
def drill(terminal: Terminal, config: Config) -> int:
    """Damage a config's replies on purpose, and report the least that the gate blocks."""
    from rag_eval_pipeline.report.drills import conclusion, drill_table

    found = terminal.project.drill(config)
    terminal.data(found)
    terminal.say(
        f"Drill of {config} on {found.cases:,} cases of golden {found.golden}", style="bold"
    )
    terminal.say(drill_table(found), *conclusion(found))
    terminal.next(f"rag-eval {'gate' if found.passed else 'drill'} {config}")
    return 0 if found.passed else BLOCKED


def _clear(path: Path) -> None:
    """Make room for a report now: a run that fails must not leave an earlier pass in its place."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if format_of(path) == "rag-eval/verdict":
        path.unlink()


def _next_commands(verdict: "Verdict") -> list[str]:
    import shlex

    config, report = verdict.config, "rag-eval report"
    if verdict.passed:
        return [f"rag-eval {'deploy' if verdict.scope == 'full' else 'gate'} {config}", report]
    examples = [case.id for case in verdict.worse_cases]
    examples += [count.example for count in verdict.causes if count.example]
    return [
        report,
        *(f"rag-eval show {shlex.quote(id_)} --config {config}" for id_ in examples[:1]),
    ]
