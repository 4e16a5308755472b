"""Commands that bring cases in from other tools, and take cases and results out."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from rag_eval_pipeline.cli.console import Terminal, command

commands = typer.Typer()


@commands.command("import")
@command
def import_cases(
    terminal: Terminal,
    path: Annotated[
        Path,
        typer.Argument(
            help="A table of cases (CSV, xlsx, JSON, JSONL, Parquet, a saved Hugging Face "
            "dataset), a .txt list of questions, a BEIR folder or a SQuAD file."
        ),
    ],
    verified_by: Annotated[
        str | None, typer.Option(help="Who checked these cases; they then count as reviewed.")
    ] = None,
    chunks: Annotated[
        Path | None,
        typer.Option(help="A table of each chunk's id and text. Labels by chunk become quotes."),
    ] = None,
    skip_faulty: Annotated[
        bool,
        typer.Option("--skip-faulty", help="Leave out and list cases whose labels do not fit."),
    ] = False,
) -> None:
    """Add cases from a file."""
    done = terminal.project.import_cases(
        path, verified_by=verified_by, chunks=chunks, skip_faulty=skip_faulty
    )
    terminal.data(done)
    terminal.say(f"Cases added: {done.added}; replaced: {done.replaced}; known: {done.unchanged}.")
    notes = [f"Skipped {fault}" for fault in done.skipped]
    if done.ignored_columns:
        notes.append(f"Columns that were not read: {', '.join(done.ignored_columns)}.")
    if done.chunk_labels:
        notes.append(
            f"Labels that only name a chunk: {done.chunk_labels}. They die with your chunking; "
            "import again with --chunks FILE to make them quotes."
        )
    if done.unlabelled:
        notes.append(f"Questions with neither a reference nor evidence: {done.unlabelled}.")
    terminal.say(*notes, style="yellow")
    terminal.next("rag-eval freeze" if verified_by else "rag-eval review")


@commands.command()
@command
def export(
    terminal: Terminal,
    path: Annotated[
        Path,
        typer.Argument(
            help="A .csv, .parquet or .jsonl file, or a folder for a Hugging Face dataset."
        ),
    ],
    golden: Annotated[str | None, typer.Option(help="The version. Default: the newest.")] = None,
    results: Annotated[
        str | None, typer.Option(metavar="CONFIG", help="Export this config's latest full run.")
    ] = None,
    columns: Annotated[
        Literal["rag-eval", "ragas", "deepeval"], typer.Option(help="Whose column names to use.")
    ] = "rag-eval",
) -> None:
    """Write a golden version, or a config's results, in another format."""
    done = terminal.project.export(path, golden=golden, results=results, columns=columns)
    terminal.data(done)
    what = f"results of {results} on" if results else "cases of"
    terminal.say(f"Wrote {done.rows} {what} golden {done.golden} to {path}.")
    terminal.next("rag-eval status")
