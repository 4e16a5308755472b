"""Commands that make the golden set, and take cases and results to and from other tools."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from rag_eval_pipeline.cli.console import Commands, MapOption, Terminal, field_map

commands = Commands()

_SKIPPED_SHOWN = 20


@commands.add(paid=True)
def generate(
    terminal: Terminal,
    count: Annotated[
        int | None,
        typer.Option(min=1, help="Default: golden.questions, or its share for text that is new."),
    ] = None,
) -> None:
    """Write candidate cases from the corpus."""
    from rag_eval_pipeline.report.golden import EASE, ease_table, yield_table

    made = terminal.project.generate(count)
    terminal.data(made)
    if not made.wanted:
        terminal.say(f"There is nothing to write: {made.scope} already has its cases.")
        terminal.next("rag-eval status", "rag-eval generate --count N")
        return
    terminal.say(f"{made.model} wrote {made.written} of {made.wanted} cases for {made.scope}.")
    terminal.say(yield_table(made))
    if made.ease:
        terminal.say(EASE, ease_table(made.ease))
    skipped = [f"Skipped {name}: {why}." for name, why in made.skipped.items()]
    terminal.say(*skipped[:_SKIPPED_SHOWN], style="yellow")
    if len(skipped) > _SKIPPED_SHOWN:
        terminal.say(f"And {len(skipped) - _SKIPPED_SHOWN} more; --json lists them all.")
    terminal.next("rag-eval review" if made.written else "rag-eval import FILE")


@commands.add()
def freeze(
    terminal: Terminal,
    provisional: Annotated[
        bool, typer.Option("--provisional", help="Skip the review. Every output will say so.")
    ] = False,
) -> None:
    """Write the next golden version."""
    from rag_eval_pipeline.report.golden import EASE, REVIEW, ease_table, review_table

    frozen = terminal.project.freeze(provisional=provisional)
    golden, manifest = frozen.golden, frozen.golden.manifest
    warnings = [f"Advised, but not so yet: {warning}." for warning in frozen.warnings]
    figures = {"cases": len(golden.cases), "types": golden.types, "splits": golden.splits}
    terminal.data({**manifest.model_dump(mode="json"), **figures, "warnings": warnings})
    terminal.heading(f"Froze golden {manifest.label}: {len(golden.cases):,} cases.")
    if manifest.diff is not None:
        terminal.say(f"Since {manifest.parent}: {manifest.diff}.")
    if golden.splits:
        splits = ", ".join(f"{count} {name}" for name, count in golden.splits.items())
        terminal.say(f"Splits: {splits}. The gate reads {len(golden.gated.cases):,} cases.")
    terminal.say(REVIEW, review_table(golden))
    if manifest.ease:
        terminal.say(EASE, ease_table(manifest.ease))
    terminal.say(*warnings, style="yellow")
    terminal.say("Commit the golden/ folder.")
    version = f" --golden {manifest.name}" if manifest.parent else ""
    terminal.next(*(f"rag-eval promote {config}{version}" for config in frozen.to_promote))


@commands.add("import")
def import_cases(
    terminal: Terminal,
    path: Annotated[
        Path,
        typer.Argument(
            help="A table of cases (CSV, xlsx, JSON, JSONL, YAML, Parquet, a saved Hugging Face "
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
    pairs: MapOption = None,
    encoding: Annotated[
        str | None, typer.Option(help="The file's encoding, such as cp1251 or gbk.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show how the file is read, and add nothing.")
    ] = False,
) -> None:
    """Add cases from a file."""
    done = terminal.project.import_cases(
        path,
        verified_by=verified_by,
        chunks=chunks,
        skip_faulty=skip_faulty,
        map=field_map(pairs),
        encoding=encoding,
        dry_run=dry_run,
    )
    terminal.data(done)
    terminal.say(*done.notes, style="yellow")
    if done.layout:
        terminal.say(f"Read in the layout of {done.layout}.")
    for name, source in done.mapping.items():
        terminal.say(f"  {name:<12} from {source}: {done.sample[name]}")
    added = "Cases to add" if dry_run else "Cases added"
    terminal.say(f"{added}: {done.added}; replaced: {done.replaced}; known: {done.unchanged}.")
    if done.config:
        are = "would become" if dry_run else "are"
        terminal.say(f"A system's replies are no labels. They {are} the config '{done.config}'.")
    notes = [f"{'Fault at' if dry_run else 'Skipped'} {fault}" for fault in done.skipped]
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
    if not dry_run:
        terminal.next(
            "rag-eval freeze" if verified_by and not done.conflicts else "rag-eval review"
        )


@commands.add()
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
