"""The `golden` section."""

from pydantic import Field

from rag_eval_pipeline.settings.base import Section, Share


class GoldenSettings(Section):
    """How the golden set is made and weighed."""

    questions: int = Field(default=200, ge=1)
    """Cases that `generate` writes."""
    starter_cases: str | None = None
    """A file that Dagster imports, in place of generating, while the project has no cases."""
    review_rate: Share = Field(default=0.15, gt=0)
    """The share of each type that people must review, rounded up."""
    max_defect_rate: Share = 0.2
    """A type whose sample has a larger share of corrected and invalid cases gets twice the
    sample, until the share is within this or the whole type has been reviewed."""
    verified_weight: float = Field(default=3, ge=1)
    """The weight of a reviewed case in every score; other cases weigh 1."""
    seed: int = 0
    """Decides which passages get questions, and which cases are reviewed."""
