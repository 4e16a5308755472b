"""Commands that decide what ships."""

from pathlib import Path
from typing import Annotated

import typer

from rag_eval_pipeline.cli.console import Config, Terminal, command, paid_command

commands = typer.Typer()


@commands.command()
@paid_command
def promote(
    terminal: Terminal,
    config: Config,
    reason: Annotated[
        str | None, typer.Option(help="Why a drop is accepted. Kept in the baseline, and shown.")
    ] = None,
    golden: Annotated[str | None, typer.Option(help="Move to this golden version.")] = None,
) -> None:
    """Make a config's current run its baseline."""
    from rag_eval_pipeline.report.shifts import shifts_table

    baseline = terminal.project.promote(config, reason=reason, golden=golden)
    info = baseline.run.info
    made = {"config": config, "run_id": info.id, "golden": info.golden.name}
    promotion = baseline.promotion.model_dump(mode="json")
    shifts = [shift.model_dump() for shift in baseline.shifts]
    found = {"shifts": shifts, "breaches": baseline.breaches}
    terminal.data({**made, "provisional": info.golden.provisional, **promotion, **found})
    if baseline.shifts:
        terminal.say(
            "How much of each shift is the system, and how much the new set:", style="bold"
        )
        terminal.say(shifts_table(baseline.shifts))
    terminal.say(*info.warnings, *baseline.breaches, style="yellow")
    terminal.say(
        f"Run {info.id} on golden {info.golden.label} is now the baseline of {config}. "
        f"Commit baselines/{config}.jsonl."
    )
    terminal.next(f"rag-eval gate {config}")


@commands.command()
@paid_command
def rescore(terminal: Terminal, config: Config) -> None:
    """Score a baseline's replies with today's judge and metrics, and save that."""
    info = terminal.project.rescore(config).run.info
    terminal.data({"config": config, "metrics": info.metrics, "judge": info.scoring.judge})
    terminal.say(f"Scored the baseline of {config} again. Commit baselines/{config}.jsonl.")
    terminal.next(f"rag-eval gate {config}")


@commands.command()
@command
def deploy(
    terminal: Terminal,
    config: Config,
    override: Annotated[
        str | None, typer.Option(help="Deploy without a pass, for this reason. It is recorded.")
    ] = None,
    verdict: Annotated[
        Path | None, typer.Option(help="Rely on this file from `gate --out`, made in another job.")
    ] = None,
) -> None:
    """Run the deploy command, if the config's latest verdict is a pass that still holds."""
    release = terminal.project.deploy(config, override=override, verdict=verdict)
    terminal.data(release)
    grounds = f"by override: {override}" if override else f"on the pass of run {release.run_id}"
    note = " Its golden version is provisional." if release.provisional else ""
    terminal.say(f"Deployed {config} {grounds}.{note}")
    terminal.next(f"rag-eval promote {config}")
