"""What one command spends on model endpoints, and the cap on it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from threading import Condition

from rag_eval_pipeline.domain.base import Record
from rag_eval_pipeline.domain.errors import UserError


class OverBudgetError(UserError):
    """The next call could pass the cap. It was not made, and all before it are cached."""


class Spending(Record):
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = 0.0
    """None where a model has no price in the settings."""

    def __add__(self, other: "Spending") -> "Spending":
        return self._plus(other, 1)

    def __sub__(self, other: "Spending") -> "Spending":
        return self._plus(other, -1)

    def _plus(self, other: "Spending", sign: int) -> "Spending":
        ours, theirs = self.cost_usd, other.cost_usd
        return Spending(
            calls=self.calls + sign * other.calls,
            input_tokens=self.input_tokens + sign * other.input_tokens,
            output_tokens=self.output_tokens + sign * other.output_tokens,
            cost_usd=None if ours is None or theirs is None else ours + sign * theirs,
        )


class Meter:
    """Counts every call of a command. On a dry run, calls are estimated and not made."""

    def __init__(self, max_cost: float | None = None, *, dry_run: bool = False) -> None:
        if max_cost is not None and not max_cost >= 0:
            raise UserError("The spending cap is in US dollars, and must be 0 or more.")
        self.max_cost = max_cost
        self.dry_run = dry_run
        self.spent: dict[str, Spending] = {}
        """By the setting that names the model, such as `judge`."""
        self._held: list[float] = []
        self._dearest: dict[str, float] = {}
        self._changed = Condition()

    @property
    def total(self) -> Spending:
        return sum(self.spent.values(), Spending())

    def since(self, earlier: Mapping[str, Spending]) -> dict[str, Spending]:
        """What was spent after `earlier`, a copy of `spent`, was taken."""
        added = {role: now - earlier.get(role, Spending()) for role, now in self.spent.items()}
        return {role: spending for role, spending in added.items() if spending.calls}

    def record(self, role: str, spending: Spending) -> None:
        with self._changed:
            self.spent[role] = self.spent.get(role, Spending()) + spending
            self._dearest[role] = max(self._dearest.get(role, 0), spending.cost_usd or 0)

    @contextmanager
    def call(self, role: str, at_most: float | None) -> Iterator[Callable[[Spending], None]]:
        """Hold back the most that a call can cost, so that calls in flight cannot pass the cap."""
        with self._changed:
            held = self._reserve(role, at_most)
            self._held.append(held)
        try:
            yield lambda spending: self.record(role, spending)
        finally:
            with self._changed:
                self._held.remove(held)
                self._changed.notify_all()

    def _reserve(self, role: str, at_most: float | None) -> float:
        if self.max_cost is None:
            return 0.0
        if at_most is None:
            raise UserError(
                f"A spending cap needs the model's price. Set `{role}.price` in US dollars for a "
                "million tokens, such as {input: 0.15, output: 0.60}; 0 for a server of your own."
            )
        while True:
            # `at_most` rests on a guess at the prompt's tokens; a real bill corrects it.
            needed, spent = max(at_most, self._dearest.get(role, 0)), self.total.cost_usd or 0
            if spent + sum(self._held) + needed <= self.max_cost:
                return needed
            if not self._held:
                raise OverBudgetError(
                    f"Stopped at ${spent:.4f}, since the next call could pass the cap of "
                    f"${self.max_cost:g}. What was paid for is kept: run this again to go on, "
                    "with a higher --max-cost if need be."
                )
            self._changed.wait()
