"""Commands that decide what ships."""

from pathlib import Path
from typing import Annotated

import typer

from rag_eval_pipeline.cli.console import BLOCKED, UNDECIDED, Terminal, command

commands = typer.Typer()

Config = Annotated[str, typer.Argument(help="A name from `configs`.")]


@commands.command()
@command
def promote(
    terminal: Terminal,
    config: Config,
    reason: Annotated[
        str | None, typer.Option(help="Why a drop is accepted. Kept in the baseline, and shown.")
    ] = None,
    golden: Annotated[str | None, typer.Option(help="Move to this golden version.")] = None,
) -> None:
    """Make a config's current run its baseline."""
    baseline = terminal.project.promote(config, reason=reason, golden=golden)
    info = baseline.run.info
    made = {"config": config, "run_id": info.id, "golden": info.golden.name}
    promotion = baseline.promotion.model_dump(mode="json")
    terminal.data({**made, "provisional": info.golden.provisional, **promotion})
    terminal.say(
        f"Run {info.id} on golden {info.golden.label} is now the baseline of {config}. "
        f"Commit baselines/{config}.jsonl."
    )
    terminal.next(f"rag-eval gate {config}")


@commands.command()
@command
def rescore(terminal: Terminal, config: Config) -> None:
    """Score a baseline's replies with today's judge and metrics, and save that."""
    info = terminal.project.rescore(config).run.info
    terminal.data({"config": config, "metrics": info.metrics, "judge": info.scoring.judge})
    terminal.say(f"Scored the baseline of {config} again. Commit baselines/{config}.jsonl.")
    terminal.next(f"rag-eval gate {config}")


@commands.command()
@command
def gate(
    terminal: Terminal,
    config: Config,
    out: Annotated[Path | None, typer.Option(help="Also write the verdict here, as JSON.")] = None,
) -> int:
    """Evaluate a config and compare it with its baseline."""
    from rag_eval_pipeline.report.table import style_of
    from rag_eval_pipeline.report.verdicts import checks_table, headline, notable, remarks
    from rag_eval_pipeline.store.files import write_atomically

    verdict = terminal.project.gate(config)
    if out:
        write_atomically(out, verdict.model_dump_json(indent=2).encode())
    terminal.data(verdict)
    terminal.say(headline(verdict), style="bold")
    terminal.say(checks_table(notable(verdict.checks)))
    terminal.say(f"{verdict.verdict.upper()}: {verdict.reason}", style=style_of(verdict.verdict))
    terminal.say(*remarks(verdict))
    terminal.next(f"rag-eval {'deploy' if verdict.passed else 'eval'} {config}")
    return {"pass": 0, "blocked": BLOCKED, "undecided": UNDECIDED}[verdict.verdict]


@commands.command()
@command
def deploy(
    terminal: Terminal,
    config: Config,
    override: Annotated[
        str | None, typer.Option(help="Deploy without a pass, for this reason. It is recorded.")
    ] = None,
) -> None:
    """Run the deploy command, if the config's latest verdict is a pass that still holds."""
    release = terminal.project.deploy(config, override=override)
    terminal.data(release)
    grounds = f"by override: {override}" if override else f"on the pass of run {release.run_id}"
    note = " Its golden version is provisional." if release.provisional else ""
    terminal.say(f"Deployed {config} {grounds}.{note}")
    terminal.next(f"rag-eval promote {config}")
