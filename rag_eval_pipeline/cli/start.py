"""Commands that set a project up, and show where it stands."""

import json
from pathlib import Path
from typing import Annotated

import typer

from rag_eval_pipeline.cli.console import Commands, Terminal, progress_bar
from rag_eval_pipeline.cli.review import Port
from rag_eval_pipeline.domain.addresses import LOOPBACK

commands = Commands()


@commands.add()
def demo(
    terminal: Terminal,
    directory: Annotated[Path, typer.Argument(help="Where to put the example.")] = Path("demo"),
) -> None:
    """Copy the example project, and run the whole lifecycle on it through Dagster."""
    terminal.folder /= directory
    terminal.heading(f"Running the example project in {terminal.folder}")
    from rag_eval_pipeline.orchestration.demo import run_demo

    for step in run_demo(terminal.project, progress_bar):
        terminal.say(step)
    terminal.say("")
    _show_status(terminal)
    terminal.next("rag-eval ui", "rag-eval gate small_chunks", "rag-eval review")


@commands.add()
def init(
    terminal: Terminal,
    corpus: Annotated[
        Path | None, typer.Option(help="A folder of documents, or a file of them, if you have one.")
    ] = None,
    model: Annotated[
        str | None, typer.Option(help="A model behind an endpoint, to judge with RAGAS.")
    ] = None,
    base_url: Annotated[str | None, typer.Option(help="Its address. Default: OpenAI.")] = None,
    api_key_env: Annotated[
        str | None, typer.Option(help="The environment variable that holds its key.")
    ] = None,
    github: Annotated[
        bool, typer.Option("--github", help="Write a workflow for pull requests and releases.")
    ] = False,
) -> None:
    """Write a commented rag-eval.yaml, a GitHub Actions workflow, or both."""
    settings = corpus or not github
    endpoint = {"model": model, "base_url": base_url, "api_key_env": api_key_env}
    written = {"settings": terminal.project.init(corpus, **endpoint)} if settings else {}
    if github:
        written["workflow"] = terminal.project.init_github()
    terminal.data({name: str(path) for name, path in written.items()})
    terminal.say(*(f"Wrote {path}." for path in written.values()))
    if corpus:
        terminal.next("rag-eval generate", "rag-eval import FILE")
    elif settings:
        terminal.next("rag-eval connect URL", "rag-eval import FILE")
    else:
        terminal.say("Fit its Install step to your system. Commit it, golden/ and baselines/.")
        terminal.next("rag-eval status")


@commands.add()
def status(terminal: Terminal) -> None:
    """Show where the project stands."""
    terminal.next(_show_status(terminal))


@commands.add()
def snapshot(terminal: Terminal) -> None:
    """Version the corpus."""
    from rag_eval_pipeline.report.status import snapshot_line

    taken = terminal.project.snapshot()
    terminal.data(taken)
    terminal.say(snapshot_line(taken))
    terminal.say(*(f"Skipped {name}: {why}" for name, why in taken.skipped.items()), style="yellow")
    terminal.next("rag-eval status")


@commands.add()
def prune(
    terminal: Terminal,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List the runs, and remove nothing.")
    ] = False,
) -> None:
    """Remove the runs older than `retention` that nothing rests on."""
    from rag_eval_pipeline.domain.figures import some

    done = terminal.project.prune(dry_run=dry_run)
    terminal.data(done)
    named = f" ({some(done.runs, 20)})" if done.runs else ""
    was = "" if dry_run else f", and took {done.bytes_before / 1e6:,.1f} MB before"
    terminal.say(
        f"Runs {'to remove' if dry_run else 'removed'}: {len(done.runs):,}{named}.",
        f"The store takes {done.bytes_after / 1e6:,.1f} MB{was}.",
    )
    terminal.next("rag-eval prune" if dry_run and done.runs else "rag-eval status")


@commands.add()
def ui(
    terminal: Terminal,
    port: Annotated[int, typer.Option(min=1, max=65535, help="On loopback.")] = 3000,
    review_port: Port = None,
) -> None:
    """Start the Dagster UI, with its sensors on, and the review page."""
    from rag_eval_pipeline.orchestration.instance import dagster_home, serve
    from rag_eval_pipeline.web.server import serving

    url, home = f"http://{LOOPBACK}:{port}", dagster_home(terminal.project)
    with serving(terminal.project.root, review_port) as review_url:
        terminal.data({"dagster": url, "review": review_url})
        terminal.say(f"Starting Dagster at {url}. Review at {review_url}. Stop both with Ctrl-C.")
        serve(terminal.project, home, port, review_url)


def _show_status(terminal: Terminal) -> str:
    """Print the status, and give the likely next command."""
    from rag_eval_pipeline.report import status as words

    found = terminal.project.status()
    terminal.data(found)
    terminal.say(words.snapshot_line(found.snapshot), *words.golden_lines(found))
    terminal.say(words.configs_table(found))
    return words.next_command(found)


@commands.add()
def schema(terminal: Terminal) -> None:
    """Write a JSON Schema of rag-eval.yaml, for your editor."""
    from rag_eval_pipeline.engine import ProjectSettings
    from rag_eval_pipeline.settings.schema import SCHEMA_FILE, settings_schema
    from rag_eval_pipeline.store.files import write_atomically

    path = terminal.folder / SCHEMA_FILE
    write_atomically(path, json.dumps(settings_schema(ProjectSettings), indent=2).encode() + b"\n")
    terminal.data({"schema": str(path)})
    terminal.say(
        f"Wrote {path}. Make this the first line of rag-eval.yaml:",
        f"# yaml-language-server: $schema={SCHEMA_FILE}",
    )
    terminal.next("rag-eval status")
