"""What every command shares: `--project`, `--json`, progress, and how failures end."""

import functools
import gc
import inspect
import io
import json
import os
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.console import Console

from rag_eval_pipeline.domain.errors import NO_ROOM, Refused, UserError
from rag_eval_pipeline.domain.progress import Advance
from rag_eval_pipeline.report.table import printable

if TYPE_CHECKING:
    from rag_eval_pipeline.project import Project

BLOCKED, MISTAKE, UNDECIDED = 1, 2, 3
_LOG_WIDTH = 120
_LOG_EVERY_SECONDS = 5
_COLLECT_EVERY = 20_000
"""Allocations. At Python's default, a large run spends seconds on looking for cycles."""

Action = Callable[..., int | None]
"""A function that takes a `Terminal` and its options, and may give an exit code."""

Folder = Annotated[Path, typer.Option("--project", help="The project's folder.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON only.")]
MaxCost = Annotated[
    float | None,
    typer.Option(min=0, metavar="USD", help="Stop before model endpoints can cost more."),
]
Config = Annotated[str, typer.Argument(help="A name from `configs`.")]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Estimate calls, tokens and cost, and make no call.")
]


class Terminal:
    """A command's project, and its two kinds of output, of which the user gets one."""

    def __init__(self, folder: Path, as_json: bool, max_cost: float | None) -> None:
        self.folder = folder
        self._max_cost = max_cost
        self._spending_due = True
        self._json = sys.stdout if as_json else None
        self._console = _console(sys.stdout, quiet=as_json)

    @functools.cached_property
    def project(self) -> "Project":
        from rag_eval_pipeline.project import Project

        return Project(self.folder, progress=progress_bar, max_cost=self._max_cost)

    def data(self, value: Any) -> None:
        """A line of JSON, for `--json`."""
        if self._json:
            plain = value.model_dump(mode="json") if hasattr(value, "model_dump") else value
            print(json.dumps(plain), file=self._json, flush=True)

    def say(self, *items: object, style: str = "") -> None:
        """Lines of text, or tables, for people."""
        for item in items:
            text = isinstance(item, str)
            self._console.print(printable(str(item)) if text else item, style=style, soft_wrap=text)

    def heading(self, text: str) -> None:
        self.say(text, style="bold")

    def say_spending(self) -> None:
        """What model endpoints cost, once, whether or not the command got to its end."""
        if self._spending_due and "project" in vars(self) and self.project.spending:
            from rag_eval_pipeline.report.diagnostics import spending_lines

            self._spending_due = False
            _console(sys.stderr).print(*spending_lines(self.project.spending), sep="\n")

    def next(self, *commands: str) -> None:
        self.say_spending()
        here = self.folder.resolve() == Path.cwd()
        where = "" if here else f" --project {shlex.quote(str(self.folder))}"
        for number, line in enumerate(commands):
            self.say(f"{'  or:' if number else 'Next:'} {line}{where}", style="dim")


class Commands(typer.Typer):
    def add(self, name: str | None = None, *, paid: bool = False) -> Callable[[Action], object]:
        """Add a command. A `paid` one may call a model endpoint, and so takes `--max-cost`."""
        return lambda function: self.command(name)(_with_terminal(function, paid))


def _with_terminal(function: Action, paid: bool) -> Callable[..., None]:
    """Its options are the function's own, and then those of `run`."""

    def run(
        *,
        max_cost: MaxCost = None,
        folder: Folder = Path(),
        as_json: AsJson = False,
        **arguments: Any,
    ) -> None:
        gc.set_threshold(_COLLECT_EVERY)
        terminal = Terminal(folder, as_json, max_cost)
        try:
            with redirect_stdout(sys.stderr):  # whatever a library or a plug-in prints
                code = function(terminal, **arguments)
        except Exception as error:
            if os.environ.get("RAG_EVAL_DEBUG"):
                raise
            code, message = BLOCKED if isinstance(error, Refused) else MISTAKE, _message(error)
            terminal.data({"error": message})
            _console(sys.stderr).print(message, style="red", soft_wrap=True)
        terminal.say_spending()
        raise typer.Exit(code or 0)

    _terminal, *own = inspect.signature(function).parameters.values()
    cost, *shared, _arguments = inspect.signature(run).parameters.values()
    parameters = [*own, cost, *shared] if paid else [*own, *shared]
    functools.update_wrapper(run, function)
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


@contextmanager
def progress_bar(label: str, total: int) -> Iterator[Advance]:
    """A bar on a terminal; in a log, a line every few seconds."""
    from rich.progress import MofNCompleteColumn, Progress

    console = _console(sys.stderr)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task, logged = bar.add_task(label, total=total), monotonic()

        def advance(done: int) -> None:
            nonlocal logged
            bar.advance(task, done)
            if not console.is_terminal and monotonic() - logged > _LOG_EVERY_SECONDS:
                logged = monotonic()
                console.print(f"  {label}: {bar.tasks[0].completed:.0f} of {total}")

        yield advance


def _console(file: Any, *, quiet: bool = False) -> Console:
    if isinstance(file, io.TextIOWrapper):  # a terminal may lack a letter of a user's text
        file.reconfigure(errors="backslashreplace")
    width = None if file.isatty() else _LOG_WIDTH
    return Console(file=file, quiet=quiet, width=width, markup=False, emoji=False, highlight=False)


def _message(error: Exception) -> str:
    if isinstance(error, UserError | Refused):
        return printable(str(error))
    if isinstance(error, OSError):
        cause = f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}."
        remedy = " Free some space, and run this again." if error.errno in NO_ROOM else ""
        return cause + remedy
    return f"Internal failure: {error!r}. Set RAG_EVAL_DEBUG=1 to see where."


MapOption = Annotated[
    list[str] | None,
    typer.Option("--map", metavar="FIELD=PATH", help="Read a field from this column or JMESPath."),
]


def field_map(pairs: list[str] | None) -> dict[str, str]:
    parts = [pair.partition("=") for pair in pairs or ()]
    if not all(name and equals for name, equals, _ in parts):
        raise UserError("Write each --map as FIELD=PATH, such as --map reference=truth.")
    return {name: path for name, _, path in parts}
