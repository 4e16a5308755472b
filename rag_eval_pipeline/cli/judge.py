"""Commands that measure a judge."""

from pathlib import Path
from typing import Annotated

import typer

from rag_eval_pipeline.cli.console import Commands, MapOption, Terminal, field_map

commands = Commands()
judge = Commands(help="Measure a judge against people's labels.", no_args_is_help=True)
commands.add_typer(judge, name="judge")

Replies = Annotated[
    Path | None,
    typer.Argument(
        help="Rows of question and answer, with contexts and faithful, or references and correct. "
        "Default: labels.jsonl."
    ),
]


@judge.add()
def sample(
    terminal: Terminal,
    config: Annotated[str, typer.Argument(help="The config whose latest run is sampled.")],
    size: Annotated[int, typer.Option(help="How many answers. More extends the sample.")] = 50,
) -> None:
    """Draw a random sample of a run's answers, to be labelled on the review page."""
    drawn = terminal.project.sample_answers(config, size=size)
    waiting = sum(reply.waiting for reply in drawn)
    terminal.data({"sample": drawn[0].sample, "drawn": len(drawn), "waiting": waiting})
    terminal.say(
        f"labels.jsonl holds {len(drawn)} answers of {config}; {waiting} wait for a label."
    )
    terminal.next("rag-eval review" if waiting else "rag-eval judge calibrate")


@judge.add(paid=True)
def calibrate(terminal: Terminal, file: Replies = None, pairs: MapOption = None) -> None:
    """Measure how far the judge agrees with people, and keep the result beside its scores."""
    from rag_eval_pipeline.report.judges import agreement_table, disagreements_table, judge_name

    found = terminal.project.calibrate_judge(file, map=field_map(pairs))
    terminal.data(found)
    for one in filter(None, (found, found.correctness)):
        labels = f"{one.n} labels in {one.groups} groups"
        terminal.heading(f"{judge_name(one.judge)} against {labels}, on {one.metric}")
        terminal.say(agreement_table(one))
        if one.disagreements:
            terminal.heading("Worst disagreements")
            terminal.say(disagreements_table(one))
        if one.unlabelled:
            terminal.say(f"Left out for want of a label: {one.unlabelled}.")
        terminal.say(*one.warnings, style="yellow")
    terminal.say(f"Saved for judge {found.fingerprint}. Commit calibrations.jsonl.")
    terminal.next("rag-eval eval CONFIG", "rag-eval judge compare --with OTHER.yaml")


@judge.add(paid=True)
def compare(
    terminal: Terminal,
    other: Annotated[
        str,
        typer.Option(
            "--with", help='The other judge: YAML such as "{kind: local}", or a file of it.'
        ),
    ],
    file: Replies = None,
) -> None:
    """Put the project's judge and another on the same replies: agreement, cost and time."""
    from rag_eval_pipeline.report.judges import between_table, comparison_table, judge_name

    found = terminal.project.compare_judges(other, file)
    terminal.data(found)
    for letter, one in zip("AB", found.judges, strict=True):
        terminal.say(f"{letter}: {judge_name(one.judge)} ({one.fingerprint})")
    for both in filter(None, (found, found.correctness)):
        terminal.heading(f"Two judges on {both.n} replies, on {both.metric}")
        terminal.say(comparison_table(both), between_table(both))
    terminal.next("rag-eval judge calibrate")
