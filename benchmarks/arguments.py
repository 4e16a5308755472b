"""What a benchmark may need from whoever runs it."""

import os
import sys
from pathlib import Path
from typing import NoReturn

SKIPPED = 77
DEEPEVAL_VARIABLE = "RAG_EVAL_DEEPEVAL_PYTHON"


def skip(reason: str) -> NoReturn:
    print(f"Skipped. {reason}")
    sys.exit(SKIPPED)


def data_folder() -> Path:
    if len(sys.argv) < 2:
        skip("This one needs the folder of public data as an argument: see docs/benchmarks.md.")
    return Path(sys.argv[1])


def deepeval_python() -> str | None:
    """DeepEval is no dependency of the project, so it has an environment of its own."""
    python = os.environ.get(DEEPEVAL_VARIABLE)
    return python and os.path.abspath(python)
