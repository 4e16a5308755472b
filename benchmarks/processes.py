"""Timing a whole process."""

import compileall
import os
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryFile
from time import perf_counter

import rag_eval_pipeline

NO_TELEMETRY = {
    "DAGSTER_DISABLE_TELEMETRY": "1",
    "DEEPEVAL_TELEMETRY_OPT_OUT": "YES",
    "DEEPEVAL_UPDATE_WARNING_OPT_IN": "NO",
    "GX_ANALYTICS_ENABLED": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "RAGAS_DO_NOT_TRACK": "true",
}


@dataclass(frozen=True, order=True)
class Timed:
    seconds: float
    cpu_seconds: float
    megabytes: float
    """Peak resident memory. Linux starts the count at the parent's size, so keep that small."""
    output: str


def python(*arguments: object, exit_code: int = 0) -> Timed:
    """Run this interpreter. Any other exit code is an error, since failing is often quick."""
    command = [sys.executable, *map(str, arguments)]
    with TemporaryFile("w+") as output, TemporaryFile("w+") as errors:
        start = perf_counter()
        child = subprocess.Popen(
            command, stdout=output, stderr=errors, env=os.environ | NO_TELEMETRY
        )
        _, status, usage = os.wait4(child.pid, 0)
        seconds, child.returncode = perf_counter() - start, os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if child.returncode != exit_code:
            said = (output.read() + errors.read())[-2000:]
            sys.exit(f"`{' '.join(command)}` exited with {child.returncode}:\n{said}")
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return Timed(seconds, usage.ru_utime + usage.ru_stime, peak / 1e6, output.read())


def rag_eval(*arguments: object, exit_code: int = 0) -> Timed:
    _compile()
    return python("-m", "rag_eval_pipeline", *arguments, exit_code=exit_code)


def median(runs: list[Timed]) -> Timed:
    return sorted(runs)[len(runs) // 2]


@cache
def _compile() -> None:
    """As pip does on installing, and has done for the peers."""
    compileall.compile_dir(Path(rag_eval_pipeline.__file__).parent, quiet=1)
