"""The `gates` and `deploy` sections."""

from datetime import timedelta
from typing import Literal, Self

from pydantic import Field, model_validator

from rag_eval_pipeline.domain.verdicts import Severity
from rag_eval_pipeline.settings.base import Command, Duration, Section


class Tolerance(Section):
    """How much worse is still acceptable: `0.02`, or `3%` of the baseline."""

    amount: float = Field(ge=0)
    relative: bool = False

    @model_validator(mode="before")
    @classmethod
    def _from_scalar(cls, value: object) -> object:
        if isinstance(value, dict):
            return value
        text = str(value).strip()
        try:
            number = float(text.removesuffix("%"))
        except ValueError:
            raise ValueError("write a number, such as 0.02, or a percentage, such as 3%") from None
        return {"amount": number / 100, "relative": True} if "%" in text else {"amount": number}

    def of(self, baseline: float) -> float:
        return self.amount * abs(baseline) if self.relative else self.amount


class GateSettings(Section):
    """The rule for one metric."""

    tolerance: Tolerance | None = None
    """The largest acceptable change for the worse: a number is absolute, a percentage relative."""
    floor: float | None = None
    """The lowest acceptable value, where higher is better."""
    ceiling: float | None = None
    """The highest acceptable value, where lower is better."""
    severity: Severity = "block"
    """`warn` only reports."""
    strict: bool = False
    """Pass only when the 95% interval rules out a change beyond the tolerance."""
    test: Literal["t", "wilcoxon"] = "t"
    """The paired test for continuous scores. Pass/fail scores always get an exact test."""

    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        if self.tolerance is None and self.floor is None and self.ceiling is None:
            raise ValueError("a gate needs a tolerance, a floor or a ceiling")
        if self.strict and not (self.tolerance and self.tolerance.amount):
            raise ValueError("`strict` needs a tolerance above 0: no interval rules out every drop")
        return self


class DeploySettings(Section):
    """What may be released, and how."""

    configs: tuple[str, ...] = ()
    """The configs that may be deployed."""
    command: Command = ()
    """Run without a shell, with RAG_EVAL_CONFIG and RAG_EVAL_RUN_ID in its environment."""
    max_age: Duration = timedelta(hours=24)
    """How long a pass stays good."""
    auto: bool = False
    """Let runs that sensors start go on to `deployment`."""
    allow_provisional: bool = False
    """Accept a pass on a golden version that skipped its review."""
