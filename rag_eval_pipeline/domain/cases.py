"""Cases, their evidence, and frozen sets of them."""

from collections import Counter
from datetime import datetime
from typing import Literal, Self

from pydantic import Field, model_validator

from rag_eval_pipeline.domain.base import Record, Text

UNANSWERABLE = "unanswerable"

EvidenceState = Literal["intact", "moved", "changed", "gone"]


class Evidence(Record):
    """A quote in a document, a whole document, or a chunk of the user's own index."""

    doc_id: Text | None = None
    quote: Text | None = None
    chunk_id: Text | None = None
    grade: int = Field(default=1, ge=0)
    start: int | None = None
    before: str = ""
    after: str = ""
    """`start`, `before` and `after` tell the quote from its twins when the document changes."""
    alternatives: tuple["Evidence", ...] = ()
    """Other passages that answer equally well: retrieving any one earns the credit."""

    @model_validator(mode="after")
    def _points_somewhere(self) -> Self:
        if not (self.doc_id or self.quote or self.chunk_id):
            raise ValueError("evidence needs a doc_id, a quote or a chunk_id")
        return self


class Origin(Record):
    """Where a case came from. `name` is the model, the file or the trace id."""

    kind: Literal["model", "file", "trace"]
    name: str
    prompt_version: str | None = None


class Case(Record):
    """One question, with what a right reply would say and retrieve."""

    id: Text
    question: Text
    reference: Text | None = None
    type: Text = "factual"
    evidence: tuple[Evidence, ...] = ()
    must_pass: bool = False
    origin: Origin | None = None
    split: str | None = None
    human_verified: bool = False
    reviewer: str | None = None
    reviewed_at: datetime | None = None

    @property
    def answerable(self) -> bool:
        return self.type != UNANSWERABLE

    @property
    def relevant_evidence(self) -> tuple[Evidence, ...]:
        """The evidence that a reply should retrieve. Grade 0 marks a passage as not relevant."""
        return tuple(item for item in self.evidence if item.grade) if self.answerable else ()


class ReviewTally(Record):
    """What review found among the new cases of one type."""

    candidates: int = 0
    valid: int = 0
    corrected: int = 0
    invalid: int = 0
    unreviewed: int = 0
    defect_rate: float | None = None
    """The share of the random sample that was corrected or invalid."""
    defect_bound: float | None = None
    """At 95%, at most this share of the unreviewed cases is defective. None while the sample
    is unfinished, or when every case was reviewed."""

    @property
    def reviewed(self) -> int:
        return self.valid + self.corrected + self.invalid


class Manifest(Record):
    """Describes a golden version. `hash` identifies its cases; `name` is for people."""

    name: str
    hash: str
    frozen_at: datetime
    snapshot: str
    parent: str | None = None
    provisional: bool = False
    review_rate: float
    review: dict[str, ReviewTally] = {}

    @property
    def label(self) -> str:
        return f"{self.name} (provisional: not reviewed)" if self.provisional else self.name


class GoldenSet(Record):
    manifest: Manifest
    cases: tuple[Case, ...]

    @property
    def types(self) -> dict[str, int]:
        return dict(sorted(Counter(case.type for case in self.cases).items()))
