"""Timing a whole process."""

import compileall
import os
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import NamedTemporaryFile

import rag_eval_pipeline

NO_TELEMETRY = {
    "DAGSTER_DISABLE_TELEMETRY": "1",
    "DEEPEVAL_TELEMETRY_OPT_OUT": "YES",
    "DEEPEVAL_UPDATE_WARNING_OPT_IN": "NO",
    "GX_ANALYTICS_ENABLED": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "RAGAS_DO_NOT_TRACK": "true",
}
_STOPWATCH = Path(__file__).with_name("stopwatch.py")


@dataclass(frozen=True, order=True)
class Timed:
    seconds: float
    cpu_seconds: float
    megabytes: float
    """Peak resident memory."""
    output: str


def python(*arguments: object, exit_code: int = 0) -> Timed:
    """Run this interpreter. Any other exit code is an error, since failing is often quick."""
    command = [sys.executable, *map(str, arguments)]
    with NamedTemporaryFile("w+") as figures:
        done = subprocess.run(
            [sys.executable, "-I", _STOPWATCH, figures.name, *command],
            capture_output=True,
            text=True,
            env=os.environ | NO_TELEMETRY,
            check=False,
        )
        if done.returncode != exit_code:
            said = (done.stdout + done.stderr)[-2000:]
            sys.exit(f"`{' '.join(command)}` exited with {done.returncode}:\n{said}")
        seconds, cpu_seconds, megabytes = map(float, figures.read().split())
    return Timed(seconds, cpu_seconds, megabytes, done.stdout)


def rag_eval(*arguments: object, exit_code: int = 0) -> Timed:
    _compile()
    return python("-m", "rag_eval_pipeline", *arguments, exit_code=exit_code)


def median(runs: list[Timed]) -> Timed:
    return sorted(runs)[len(runs) // 2]


@cache
def _compile() -> None:
    """As pip does on installing, and has done for the peers."""
    compileall.compile_dir(Path(rag_eval_pipeline.__file__).parent, quiet=1)
