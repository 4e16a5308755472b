"""Commands that decide what ships: the gate, its drill, baselines and deploys."""

import os
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from rag_eval_pipeline.cli.console import (
    BLOCKED,
    UNDECIDED,
    Commands,
    Config,
    DryRun,
    Terminal,
)
from rag_eval_pipeline.store.outputs import format_of

if TYPE_CHECKING:
    from rag_eval_pipeline.domain.verdicts import Verdict

commands = Commands()


@commands.add(paid=True)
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
    from rag_eval_pipeline.report.diagnostics import forecast_lines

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


@commands.add(paid=True)
def drill(terminal: Terminal, config: Config) -> int:
    """Damage a config's replies on purpose, and report the least that the gate blocks."""
    from rag_eval_pipeline.report.diagnostics import conclusion, drill_table

    found = terminal.project.drill(config)
    terminal.data(found)
    terminal.heading(f"Drill of {config} on {found.cases:,} cases of golden {found.golden}")
    terminal.say(drill_table(found), *conclusion(found))
    terminal.next(f"rag-eval {'gate' if found.passed else 'drill'} {config}")
    return 0 if found.passed else BLOCKED


def _clear(path: Path) -> None:
    """Make room for a report now: a run that fails must not leave an earlier pass in its place."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if format_of(path) == "rag-eval/verdict":
        path.unlink()


def _next_commands(verdict: "Verdict") -> list[str]:
    config, report = verdict.config, "rag-eval report"
    if verdict.passed:
        return [f"rag-eval {'deploy' if verdict.scope == 'full' else 'gate'} {config}", report]
    judged = any(c.gate == "generation_gate" and c.decision != "pass" for c in verdict.checks)
    return [
        report,
        *(f"rag-eval show {shlex.quote(o.id)} --config {config}" for o in verdict.cases[:1]),
        *(["rag-eval review"] if judged else []),
    ]


@commands.add(paid=True)
def promote(
    terminal: Terminal,
    config: Config,
    reason: Annotated[
        str | None, typer.Option(help="Why a drop is accepted. Kept in the baseline, and shown.")
    ] = None,
    golden: Annotated[str | None, typer.Option(help="Move to this golden version.")] = None,
) -> None:
    """Make a config's current run its baseline."""
    from rag_eval_pipeline.report.golden import shifts_table

    baseline = terminal.project.promote(config, reason=reason, golden=golden)
    info = baseline.run.info
    made = {"config": config, "run_id": info.id, "golden": info.golden.name}
    promotion = baseline.promotion.model_dump(mode="json")
    shifts = [shift.model_dump() for shift in baseline.shifts]
    found = {"shifts": shifts, "breaches": baseline.breaches, "floors": baseline.floors}
    found |= {"gated": baseline.gated, "unmeasured": baseline.unmeasured}
    terminal.data({**made, "provisional": info.golden.provisional, **promotion, **found})
    if baseline.shifts:
        terminal.heading("How much of each shift is the system, and how much the new set:")
        terminal.say(shifts_table(baseline.shifts))
    terminal.say(*info.warnings, *baseline.breaches, *baseline.unmeasured, style="yellow")
    terminal.say(f"Gated: {', '.join(baseline.gated) or 'nothing'}.")
    if floors := ", ".join(f"{name} {floor:.2f}" for name, floor in baseline.floors.items()):
        terminal.say(f"Floors that this baseline clears with this judge, for `gates`: {floors}.")
    terminal.say(
        f"Run {info.id} on golden {info.golden.label} is now the baseline of {config}. "
        f"Commit baselines/{config}.jsonl."
    )
    terminal.next(f"rag-eval gate {config}")


@commands.add(paid=True)
def rescore(terminal: Terminal, config: Config) -> None:
    """Score a baseline's replies with today's judge and metrics, and save that."""
    info = terminal.project.rescore(config).run.info
    terminal.data({"config": config, "metrics": info.metrics, "judge": info.scoring.judge})
    terminal.say(f"Scored the baseline of {config} again. Commit baselines/{config}.jsonl.")
    terminal.next(f"rag-eval gate {config}")


@commands.add()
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
