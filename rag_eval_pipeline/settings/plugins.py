"""Loading code that the user wrote."""

import pkgutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from importlib import import_module, invalidate_caches
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import decode_source, find_spec, module_from_spec
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

from rag_eval_pipeline.domain.errors import UserError

_SOURCE = "__rag_eval_source__"


def load_plugin(target: str, project: Path) -> Any:
    """What `module:name` names today, imported with the project's folder on the path."""
    name = target.partition(":")[0]
    with _importing(target, project):
        module = import_module(name)
        # A long-lived process would otherwise go on running the code that it first imported.
        if (source := source_of(name)) != vars(module).setdefault(_SOURCE, source):
            _run(module.__spec__ or _find(name), source or "")
        return pkgutil.resolve_name(target)


def source_of(module: str) -> str | None:
    """The text of an imported module's file, as it is now."""
    path = Path(getattr(sys.modules[module], "__file__", None) or "")
    return decode_source(path.read_bytes()) if path.suffix == ".py" else None


def module_files(target: str, project: Path) -> list[str]:
    """The file of a target's module, if it is in the project's folder."""
    module = target.partition(":")[0].replace(".", "/")
    return [
        name for name in (f"{module}.py", f"{module}/__init__.py") if (project / name).is_file()
    ]


class SourceFunction:
    """A function whose module is read at once and run only when needed, as it was read."""

    def __init__(self, target: str, project: Path) -> None:
        self._target, self._project = target, project
        module, _, self._name = target.partition(":")
        with _importing(target, project):
            self._spec = _find(module)
            self.source = decode_source(Path(str(self._spec.origin)).read_bytes())

    @cached_property
    def loaded(self) -> Any:
        with _importing(self._target, self._project):
            return attrgetter(self._name)(_run(self._spec, self.source))


def _run(spec: ModuleSpec, source: str) -> ModuleType:
    module = module_from_spec(spec)
    sys.modules[spec.name] = module
    vars(module)[_SOURCE] = None  # so that a module that fails is run, and fails, again
    exec(compile(source, str(spec.origin), "exec"), vars(module))
    vars(module)[_SOURCE] = source
    return module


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
