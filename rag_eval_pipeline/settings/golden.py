"""The `golden` section."""

from math import isclose
from typing import Annotated

from pydantic import BeforeValidator, Field, field_validator

from rag_eval_pipeline.domain.cases import GeneratedType, Split
from rag_eval_pipeline.settings.base import Section, Share

Weight = Annotated[float, Field(ge=0), BeforeValidator(lambda value: str(value).removesuffix("%"))]


class GoldenSettings(Section):
    """How the golden set is made and weighed."""

    questions: int = Field(default=200, ge=1)
    """Cases that `generate` writes."""
    mix: dict[GeneratedType, Weight] = {
        "factual": 35,
        "multi_hop": 10,
        "negation": 10,
        "adversarial": 10,
        "identifier": 10,
        "paraphrase": 10,
        "unanswerable": 15,
    }
    """The weight of each type in what `generate` writes. A type that is left out gets none."""
    starter_cases: str | None = None
    """A file that Dagster imports, in place of generating, while the project has no cases."""
    review_rate: Share = Field(default=0.15, gt=0)
    """The share of each type that people must review, rounded up."""
    max_defect_rate: Share = 0.2
    """A type whose sample has a larger share of corrected and invalid cases gets twice the
    sample, until the share is within this or the whole type has been reviewed."""
    verified_weight: float = Field(default=3, ge=1)
    """The weight of a reviewed case in every score; other cases weigh 1."""
    splits: dict[Split, Share] | None = None
    """The shares of `dev`, `validation` and `test`. The gate then reads validation only."""
    seed: int = 0
    """Decides which passages get questions, and which cases are reviewed."""

    @field_validator("mix")
    @classmethod
    def _names_a_type(cls, mix: dict[GeneratedType, float]) -> dict[GeneratedType, float]:
        if not any(mix.values()):
            raise ValueError("give at least one type a weight above 0")
        return mix

    @field_validator("splits")
    @classmethod
    def _divides_the_set(cls, splits: dict[Split, float] | None) -> dict[Split, float] | None:
        if splits is not None and not splits.get("validation"):
            raise ValueError("give `validation` a share, since the gate reads it")
        if splits is not None and not isclose(sum(splits.values()), 1, abs_tol=0.011):
            raise ValueError("the shares must add up to 100%")
        return splits
