"""Carrying on while `rag-eval.yaml` holds a mistake, from a copy of the last that held none."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import ValidatorFunctionWrapHandler, WrapValidator

from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.progress import Progress, silent
from rag_eval_pipeline.domain.spending import Meter
from rag_eval_pipeline.engine import Engine, Kept, ProjectSettings
from rag_eval_pipeline.settings.loading import FILE_NAME, load_settings, read_settings
from rag_eval_pipeline.settings.systems import SystemSettings
from rag_eval_pipeline.store.files import write_atomically
from rag_eval_pipeline.store.workspace import STATE, Workspace
from rag_eval_pipeline.systems.registry import AnySystem

_COPY = Path(STATE, "last-good.yaml")
_UNLOADABLE = SystemSettings(kind="unloadable")


def _or_unloadable(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    """The mistake may be in the module of a user's own kind, which the copy names too."""
    with suppress(UserError):
        return validate(value)
    return _UNLOADABLE


class _CopiedSettings(ProjectSettings):
    configs: dict[str, Annotated[AnySystem, WrapValidator(_or_unloadable)]]


@dataclass(frozen=True)
class _MistakenWorkspace(Workspace):
    mistake: str = ""

    def config(self, name: str) -> SystemSettings:
        if name not in self.settings.configs:
            raise UserError(self.mistake)
        return super().config(name)


class LastingEngine(Engine):
    """Production may be watched on old settings. Nothing is gated or deployed on them."""

    @classmethod
    def open(
        cls,
        root: Path,
        progress: Progress = silent,
        meter: Meter | None = None,
        kept: Kept | None = None,
    ) -> Self:
        """With the configs that a mistake leaves as they were. It raises if there are none."""
        if not (engine := cls.last_good(root, progress, meter).unaffected()).settings.configs:
            raise UserError(engine.mistake)
        return engine

    @classmethod
    def last_good(cls, root: Path, progress: Progress = silent, meter: Meter | None = None) -> Self:
        """On today's settings, or if they hold a mistake, on the last that did not."""
        text, copy = _content(root / FILE_NAME), root / _COPY
        try:
            today = Engine.open(root, progress, meter)
        except UserError as mistake:
            if not copy.exists():
                raise
            loaded = load_settings(copy, _CopiedSettings, root)
            return cls(
                _MistakenWorkspace(root, *loaded, root, progress, meter or Meter(), str(mistake))
            )
        if _content(copy) != text == _content(root / FILE_NAME):  # not edited meanwhile
            write_atomically(today.workspace.state / copy.name, text)
        return cls(today.workspace, today.policy)

    @property
    def mistake(self) -> str | None:
        return self.workspace.mistake if isinstance(self.workspace, _MistakenWorkspace) else None

    def unaffected(self) -> Self:
        """Only the configs whose lines, and all lines outside `configs`, are still as in the copy.

        Leaving out just the config at fault would not do: a `gates` that was indented by mistake
        is a fault of one config, and takes the gates from all the others.
        """
        if not self.mistake:
            return self
        root, configs = self.workspace.root, {}
        with suppress(UserError):
            old, new = (read_settings(root / file)[0] for file in (_COPY, FILE_NAME))
            if isinstance(new.get("configs"), dict) and new | {"configs": old["configs"]} == old:
                configs = {
                    name: config
                    for name, config in self.settings.configs.items()
                    if new["configs"].get(name) == old["configs"][name] and config != _UNLOADABLE
                }
        settings = self.settings.model_copy(update={"configs": configs})
        return type(self)(replace(self.workspace, settings=settings))


def _content(file: Path) -> bytes:
    return file.read_bytes() if file.is_file() else b""
