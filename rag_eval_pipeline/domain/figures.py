"""How figures and times are written for people."""

from collections.abc import Sequence
from datetime import UTC, datetime


def show(value: float | None, *, signed: bool = False) -> str:
    """A metric's value with as many digits as matter."""
    if value is None:
        return "-"
    size = round(abs(value), 9)
    digits = 0 if size >= 100 else 1 if size >= 10 else 3 if size >= 0.001 or not size else 6
    return f"{value if size else 0.0:{'+' if signed else ''},.{digits}f}"


def interval(ci: tuple[float, float] | None, *, signed: bool = False) -> str:
    return f"{show(ci[0], signed=signed)} to {show(ci[1], signed=signed)}" if ci else "-"


def when(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def some(names: Sequence[str], most: int = 5) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
