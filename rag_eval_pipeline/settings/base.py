"""What every section of the settings shares."""

import re
from datetime import timedelta
from typing import Annotated

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    WithJsonSchema,
)

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )


def _share(value: object) -> object:
    if isinstance(value, str) and value.strip().endswith("%"):
        return float(value.strip().removesuffix("%")) / 100
    return value


def _duration(value: object) -> timedelta:
    if isinstance(value, timedelta):
        return value
    if match := re.fullmatch(r"(\d+(?:\.\d+)?)\s*([smhd])[a-z]*", str(value).strip().lower()):
        return timedelta(seconds=float(match[1]) * _SECONDS[match[2]])
    raise ValueError("write a duration with its unit, such as 90m, 24h or 7d")


def spell_duration(duration: timedelta) -> str:
    """In the largest unit that gives a whole number."""
    seconds = duration.total_seconds()
    unit = next((unit for unit in "dhm" if seconds % _SECONDS[unit] == 0), "s")
    return f"{seconds / _SECONDS[unit]:g}{unit}"


def _command(value: object) -> object:
    if isinstance(value, str):
        raise ValueError("write a command as a list of arguments, such as [make, index]")
    return [str(part) for part in value] if isinstance(value, list) else value


# What may be typed is wider than what is kept, and an editor's schema must describe the former.
PERCENTAGE = {"type": "string", "pattern": r"^\s*[\d.]+\s*%\s*$"}
_SHARE = {"anyOf": [{"type": "number", "minimum": 0, "maximum": 1}, PERCENTAGE]}
_DURATION = {"type": "string", "pattern": r"^\s*\d+(\.\d+)?\s*[smhdSMHD][A-Za-z]*\s*$"}
_COMMAND = {"type": "array", "items": {"type": ["string", "number"]}}

Share = Annotated[float, Field(ge=0, le=1), BeforeValidator(_share), WithJsonSchema(_SHARE)]
Duration = Annotated[timedelta, BeforeValidator(_duration), WithJsonSchema(_DURATION)]
Command = Annotated[tuple[str, ...], BeforeValidator(_command), WithJsonSchema(_COMMAND)]
Target = Annotated[str, StringConstraints(pattern=r"^[\w.]+:[\w.]+$")]
