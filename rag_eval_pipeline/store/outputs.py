"""Recognising a file that one of our commands wrote. Each names its format near its top."""

import re
from pathlib import Path

_FORMAT = re.compile(
    rb'(?:"|<!-- )(rag-eval/(?:case|comparison|drill|forecast|report|run|trends|verdict))[" ]'
)


def format_of(path: Path) -> str | None:
    """Such as `rag-eval/verdict`; None for anything else, and where there is no file."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        found = _FORMAT.search(file.read(512))
    return found[1].decode() if found else None
