"""The kinds of system. A user's own is named as `module:Class`."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, ValidationInfo, ValidatorFunctionWrapHandler, WrapValidator

from rag_eval_pipeline.domain.errors import suggest
from rag_eval_pipeline.settings.plugins import load_plugin
from rag_eval_pipeline.systems.adapter import SystemAdapter
from rag_eval_pipeline.systems.builtin import BuiltinConfig
from rag_eval_pipeline.systems.chat import ChatConfig
from rag_eval_pipeline.systems.http import HttpConfig
from rag_eval_pipeline.systems.python import PythonConfig
from rag_eval_pipeline.systems.recorded import RecordedConfig


def _or_own_kind(value: Any, known: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
    if not (isinstance(value, dict) and ":" in (kind := str(value.get("kind")))):
        return known(value)
    adapter = load_plugin(kind, info.context or Path.cwd())
    if not (isinstance(adapter, type) and issubclass(adapter, SystemAdapter)):
        raise ValueError(f"{kind} is not a subclass of rag_eval_pipeline.SystemAdapter")
    if key := next((str(key) for key in value if key not in adapter.model_fields), None):
        raise ValueError(f"unknown key '{key}'. {suggest(key, adapter.model_fields)}")
    return adapter.model_validate(value)


AnySystem = Annotated[
    BuiltinConfig | PythonConfig | HttpConfig | ChatConfig | RecordedConfig,
    Field(discriminator="kind"),
    WrapValidator(_or_own_kind),
]
