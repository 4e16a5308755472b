"""Loading a judge, generator or metric that the user wrote."""

import pkgutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from importlib import invalidate_caches
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import decode_source, find_spec, module_from_spec
from operator import attrgetter
from pathlib import Path
from typing import Any

from rag_eval_pipeline.domain.errors import UserError


def load_plugin(target: str, project: Path) -> Any:
    """What `module:name` names, imported with the project's folder on the path."""
    with _importing(target, project):
        return pkgutil.resolve_name(target)


class SourceFunction:
    """A function whose module is read at once and run only when needed.

    What runs is the text that was read. A plain import would give a long-lived process the
    function as it was before an edit, and file its scores under the new text.
    """

    def __init__(self, target: str, project: Path) -> None:
        self._target, self._project = target, project
        module, _, self._name = target.partition(":")
        with _importing(target, project):
            self._spec = _find(module)
            self.source = decode_source(Path(str(self._spec.origin)).read_bytes())

    @cached_property
    def loaded(self) -> Any:
        with _importing(self._target, self._project):
            module = sys.modules[self._spec.name] = module_from_spec(self._spec)
            exec(compile(self.source, str(self._spec.origin), "exec"), vars(module))
            return attrgetter(self._name)(module)


def _find(module: str) -> ModuleSpec:
    invalidate_caches()
    spec = find_spec(module) if "." in module else PathFinder.find_spec(module)
    if spec is None or not str(spec.origin).endswith(".py"):
        raise ModuleNotFoundError(f"there is no source of a module '{module}'")
    return spec


@contextmanager
def _importing(target: str, project: Path) -> Iterator[None]:
    if str(project) not in sys.path:
        sys.path.insert(0, str(project))
    try:
        yield
    except Exception as error:
        raise UserError(f"Cannot import {target}: {type(error).__name__}: {error}") from error
