"""The commands of `rag-eval`. Each imports the core only once it runs, so `--help` is quick."""

import typer

from rag_eval_pipeline.cli import (
    connect,
    evaluate,
    gate,
    golden,
    judge,
    report,
    review,
    start,
    traces,
)

app = typer.Typer(
    help="Stop quality regressions in a RAG system from shipping.",
    epilog="Exit codes: 0 done or pass; 1 blocked or refused; 2 a mistake or failure; 3 undecided.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for group in (start, connect, golden, review, evaluate, gate, report, judge, traces):
    app.add_typer(group.commands)
