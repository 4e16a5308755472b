"""Run the benchmarks, each in a process of its own. Each prints its figures beside their peer."""

import argparse
import ast
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path
from time import perf_counter

from benchmarks.arguments import DEEPEVAL_VARIABLE, SKIPPED
from benchmarks.processes import NO_TELEMETRY


def benchmarks() -> dict[str, str]:
    """Each module here that has a `main`, with the first line of its docstring."""
    files = sorted(Path(__file__).parent.glob("[!_]*.py"))
    modules = {file.stem: ast.parse(file.read_text(encoding="utf-8")) for file in files}
    return {
        name: (ast.get_docstring(module) or "").partition("\n")[0]
        for name, module in modules.items()
        if any(isinstance(node, ast.FunctionDef) and node.name == "main" for node in module.body)
    }


def run(name: str, summary: str, data: list[str], environment: dict[str, str]) -> int:
    print(f"\n== {name}: {summary}", flush=True)
    load, start = os.getloadavg()[0], perf_counter()
    command = [sys.executable, "-u", "-m", f"benchmarks.{name}", *data]
    code = subprocess.run(command, env=environment, check=False).returncode
    if code != SKIPPED:
        took, after = perf_counter() - start, os.getloadavg()[0]
        print(f"({took:.0f} s; load average {load:.1f} before, {after:.1f} after)", flush=True)
    return code


def main() -> None:
    known = benchmarks()
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        usage="%(prog)s [--deepeval PYTHON] [DATA_FOLDER] [NAME ...]",
        description=__doc__,
        epilog="names:\n" + "\n".join(f"  {name:20}{about}" for name, about in known.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="all, unless some are named")
    parser.add_argument("--deepeval", metavar="PYTHON", help="an interpreter that has DeepEval")
    options = parser.parse_intermixed_args()
    names, data, environment = options.names, [], os.environ | NO_TELEMETRY
    if names and names[0] not in known and Path(names[0]).is_dir():
        data.append(names.pop(0))
    if unknown := [name for name in names if name not in known]:
        parser.error(f"'{unknown[0]}' is neither a folder nor one of: {', '.join(known)}")
    if options.deepeval:
        if not (python := shutil.which(options.deepeval)):
            parser.error(f"there is no Python at {options.deepeval}")
        environment[DEEPEVAL_VARIABLE] = python
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    codes = {name: run(name, known[name], data, environment) for name in names or known}
    if skipped := [name for name, code in codes.items() if code == SKIPPED]:
        print(f"\nSkipped: {', '.join(skipped)}")
    if failed := [name for name, code in codes.items() if code not in (0, SKIPPED)]:
        sys.exit(f"\nFailed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
