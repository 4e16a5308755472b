"""A user's Python function.

It runs in processes of its own, so every run imports today's code, a call that hangs can be
ended, and a crash costs one case.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from queue import Empty, Queue
from typing import Any, Literal

from pydantic import Field

from rag_eval_pipeline.domain import nesting
from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.replies import Attempt
from rag_eval_pipeline.settings.base import Target
from rag_eval_pipeline.settings.plugins import module_files
from rag_eval_pipeline.store.git import repository_of
from rag_eval_pipeline.store.tree import file_hash
from rag_eval_pipeline.systems.adapter import LiveConfig, Setup
from rag_eval_pipeline.systems.asking import (
    MAX_REPLY_BYTES,
    TOO_LARGE,
    Respondent,
    ask_concurrently,
    extras,
    read_reply,
    untaken,
)

# Passed as text: run as a file, the script would have this package's modules on its path.
_SCRIPT = Path(__file__).with_name("worker.py")
_IMPORT_SECONDS = 600


class PythonConfig(LiveConfig):
    """A function of your own, called in a process of its own."""

    kind: Literal["python"]
    target: Target
    """`module:function`, imported from the project's folder. It takes the question, and by
    keyword `history` and `vars` if it names them."""
    interpreter: str | None = None
    """Your app's own Python, such as `.venv/bin/python`. By default, the one that runs rag-eval."""
    concurrency: int = Field(default=1, ge=1, le=256)
    """Processes asked side by side."""

    def open(self, setup: Setup) -> Respondent:
        return PythonRespondent(self, setup.workspace.root)

    def watched(self, root: Path) -> list[str]:
        return [*self.watch, *module_files(self.target, root)]


class PythonRespondent(Respondent):
    def __init__(self, config: PythonConfig, project: Path) -> None:
        self._config = config
        self.imports = imports = dict[str, str]()
        self._workers = [_Worker(config, project, imports) for _ in range(config.concurrency)]
        self._idle: Queue[_Worker] = Queue()
        for worker in self._workers:
            self._idle.put(worker)

    def ask(self, cases: Sequence[Case], *, fresh: bool) -> Iterator[Attempt]:
        return ask_concurrently(self._ask_one, cases, self._config.concurrency)

    def doubts(self, cases: Sequence[Case]) -> list[str]:
        return untaken(cases, [name for worker in self._workers for name in worker.takes])

    def close(self) -> None:
        for worker in self._workers:
            worker.stop()

    def _ask_one(self, case: Case) -> Attempt:
        worker = self._idle.get()
        try:
            response = worker.call(case)
        finally:
            self._idle.put(worker)
        if "error" in response:
            return Attempt(case_id=case.id, error=response["error"])
        return read_reply(case, response["reply"], response["latency_ms"])


class _Worker:
    """One process, started when it is first needed and again after it was lost."""

    def __init__(self, config: PythonConfig, project: Path, imports: dict[str, str]) -> None:
        self._config, self._project, self._imports = config, project, imports
        self._interpreter = _interpreter(config, project)
        self.takes: list[str] = []
        self._process: subprocess.Popen[str] | None = None
        self._responses: Queue[dict[str, Any]] = Queue()

    def call(self, case: Case) -> dict[str, Any]:
        process = self._process or self._start()
        with suppress(BrokenPipeError):
            request = {"question": case.question, **extras(case)}
            print(json.dumps(request), file=process.stdin, flush=True)
        return self._receive(self._config.timeout_seconds)

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()
            process.wait()
            if process.stdin:
                with suppress(BrokenPipeError):
                    process.stdin.close()

    def _start(self) -> "subprocess.Popen[str]":
        process = self._process = subprocess.Popen(
            [self._interpreter, "-c", _SCRIPT.read_text(encoding="utf-8"), self._config.target],
            cwd=self._project,
            # Python trusts cached bytecode over an edit of the same size in the same second.
            env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self._responses = Queue()
        threading.Thread(target=_relay, args=(process, self._responses), daemon=True).start()
        ready = self._receive(_IMPORT_SECONDS)
        self.takes = ready.get("takes", [])
        if error := ready.get("error"):
            raise UserError(
                f"Cannot import {self._config.target} from {self._project}: {error}\n"
                "`target` is module:function, as Python would import it in that folder. If the app "
                "has an environment of its own, name its Python as `interpreter`."
            )
        return process

    def _receive(self, seconds: float) -> dict[str, Any]:
        try:
            response = self._responses.get(timeout=seconds)
        except Empty:
            response = {"lost": True, "error": f"no reply within {seconds:g} seconds"}
        if response.get("lost"):
            self.stop()
        for file in map(Path, response.get("imports", ())):
            # From the project where they lie in one repository, so that a clone has the same.
            near = file.is_relative_to(repository_of(self._project) or self._project)
            name = Path(os.path.relpath(file, self._project) if near else file)
            if not any(re.match(r"\.\w", part) for part in name.parts):  # such as ~/.cache
                self._imports.setdefault(name.as_posix(), file_hash(file))
        return response


def _interpreter(config: PythonConfig, project: Path) -> str:
    """A path from the project's folder, a virtual environment there, or a command on the PATH."""
    if config.interpreter is None:
        return sys.executable
    # Links are not resolved: a virtual environment's Python is a link that must be run as such.
    path = project / Path(config.interpreter).expanduser()
    places = (path, path / "bin/python", path / "Scripts/python.exe", config.interpreter)
    if found := next(filter(None, (shutil.which(str(place)) for place in places)), None):
        return os.path.abspath(found)
    raise UserError(
        f"There is no Python at {path}. `interpreter` names your app's, such as .venv/bin/python."
    )


def _relay(process: "subprocess.Popen[str]", responses: Queue[dict[str, Any]]) -> None:
    if process.stdout:
        with process.stdout, suppress(ValueError):
            for line in process.stdout:
                responses.put(_read(line))
    responses.put({"lost": True, "error": f"the process ended with status {process.wait()}"})


def _read(line: str) -> Any:
    try:
        return {"error": TOO_LARGE} if len(line) > MAX_REPLY_BYTES else nesting.loads(line)
    except nesting.NestingError as error:
        return {"error": f"the reply is {error}"}
