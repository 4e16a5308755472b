"""Scores: one for each case and metric, and the summaries derived from them."""

from enum import StrEnum
from typing import Self

from pydantic import model_validator

from rag_eval_pipeline.domain.base import Record
from rag_eval_pipeline.domain.cases import EvidenceState

FAITHFULNESS = "faithfulness"
CORRECTNESS = "correctness"


class Status(StrEnum):
    SCORED = "scored"
    NOT_APPLICABLE = "not_applicable"
    OUTDATED = "outdated"
    SYSTEM_ERROR = "system_error"
    JUDGE_ERROR = "judge_error"


class Claim(Record):
    """One statement that a judge checked, with the passage that it checked it against."""

    text: str
    supported: bool
    probability: float | None = None
    passage: str | None = None
    reason: str | None = None


class Score(Record):
    status: Status = Status.SCORED
    value: float | None = None
    reason: str | None = None
    claims: tuple[Claim, ...] = ()

    @model_validator(mode="after")
    def _value_fits_status(self) -> Self:
        if self.status is Status.SCORED and self.value is None:
            raise ValueError("a score needs a value")
        if self.value is not None and self.status not in (Status.SCORED, Status.SYSTEM_ERROR):
            raise ValueError(f"a {self.status} score has no value")
        return self

    @classmethod
    def from_claims(cls, claims: tuple[Claim, ...]) -> "Score":
        """The share of `claims` that are supported. No claims is a failure, never full marks."""
        if not claims:
            return cls.judge_error("the judge found no claim to check")
        return cls(value=sum(claim.supported for claim in claims) / len(claims), claims=claims)

    @classmethod
    def judge_error(cls, reason: str) -> "Score":
        return cls(status=Status.JUDGE_ERROR, reason=reason)

    @property
    def failed(self) -> bool:
        return self.status in (Status.SYSTEM_ERROR, Status.JUDGE_ERROR)


class Finding(Record):
    """How one piece of evidence fared in one reply."""

    grade: int = 1
    state: EvidenceState = "intact"
    rank: int | None = None
    """The first rank, from 1, by which the contexts held it."""
    coverage: float = 0.0
    """The share of it that all the contexts together held."""
    sources: tuple[int, ...] = ()
    """The ranks of the contexts that added to that share."""
    places: tuple[int, ...] | None = None
    """Where those stand, from 1, among all the contexts of a reply whose steps share ranks."""

    @property
    def holders(self) -> tuple[int, ...]:
        return self.sources if self.places is None else self.places


class Summary(Record):
    """One metric over a set of cases."""

    value: float | None
    ci: tuple[float, float] | None
    scored: int
    not_applicable: int
    outdated: int
    errors: int
