"""How figures and times are written for people."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise
from math import floor, log10

_TRUE_DIGITS, _MOST_DECIMALS = 12, 15  # past these lies only the noise of arithmetic


@dataclass(frozen=True)
class Notation:
    """One way to write all the figures of a comparison. `apart` chooses it."""

    decimals: int
    exact_to: int

    def __call__(self, value: float | None, *, signed: bool = False) -> str:
        if value is None:
            return "-"
        return f"{round(value, self.exact_to):{'+' if signed else ''}z,.{self.decimals}f}"

    def interval(self, ci: tuple[float, float] | None, *, signed: bool = False) -> str:
        if ci is None:
            return "-"
        write = self
        if self(ci[0]) == self(ci[1]) and ci[1] - ci[0] > 10**-self.exact_to:
            write = apart(*ci)
        return " to ".join(write(end, signed=signed) for end in ci)


def apart(*compared: float | None) -> Notation:
    """The fewest decimals at which no two of these look alike, and none looks like zero."""
    values = sorted({0.0, *(value for value in compared if value is not None)})
    size = floor(log10(round(max(map(abs, values)), _MOST_DECIMALS) or 1))
    exact_to = min(_MOST_DECIMALS, max(0, _TRUE_DIGITS - size))
    different = [(a, b) for a, b in pairwise(values) if b - a > 10**-exact_to]
    decimals = 0 if size >= 2 else 1 if size == 1 else max(3, 1 - size)
    while True:
        write = Notation(decimals, exact_to)
        if decimals >= exact_to or all(write(a) != write(b) for a, b in different):
            return write
        decimals += 1


def show(value: float | None, *, signed: bool = False) -> str:
    """A figure that stands alone."""
    return apart(value)(value, signed=signed)


def interval(ci: tuple[float, float] | None, *, signed: bool = False) -> str:
    return apart(*ci or ()).interval(ci, signed=signed)


def move(old: float | None, new: float | None) -> tuple[str, str]:
    write = apart(old, new)
    return write(old), write(new)


def percents(*shares: float) -> list[str]:
    """Whole ones, unless two would then look alike."""
    write = apart(100, *(100 * share for share in shares))
    return [f"{write(100 * share)}%" for share in shares]


def when(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def some(names: Sequence[str], most: int = 5) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def shortened(text: str, limit: int) -> str:
    """Users' text as one line of at most `limit` characters."""
    line = " ".join(text.split())
    return line if len(line) <= limit else f"{line[: limit - 1]}…"
