"""Loading a judge or generator that the user wrote."""

import pkgutil
import sys
from pathlib import Path
from typing import Any

from rag_eval_pipeline.domain.errors import UserError


def load_plugin(target: str, project: Path) -> Any:
    """What `module:name` names, imported with the project's folder on the path."""
    if str(project) not in sys.path:
        sys.path.insert(0, str(project))
    try:
        return pkgutil.resolve_name(target)
    except Exception as error:
        raise UserError(f"Cannot import {target}: {type(error).__name__}: {error}") from error
