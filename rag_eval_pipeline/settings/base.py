"""What every section of the settings shares."""

import re
from datetime import timedelta
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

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


def _command(value: object) -> object:
    if isinstance(value, str):
        raise ValueError("write a command as a list of arguments, such as [make, index]")
    return [str(part) for part in value] if isinstance(value, list) else value


Share = Annotated[float, Field(ge=0, le=1), BeforeValidator(_share)]
Duration = Annotated[timedelta, BeforeValidator(_duration)]
Command = Annotated[tuple[str, ...], BeforeValidator(_command)]
Target = Annotated[str, StringConstraints(pattern=r"^[\w.]+:[\w.]+$")]
