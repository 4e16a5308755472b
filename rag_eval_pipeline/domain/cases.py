"""Cases, their evidence, and frozen sets of them."""

from collections import Counter
from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, JsonValue, model_validator

from rag_eval_pipeline.domain.base import Record, Text, digest
from rag_eval_pipeline.domain.conversations import History, Turn, is_empty

UNANSWERABLE = "unanswerable"

GeneratedType = Literal[
    "factual",
    "multi_hop",
    "negation",
    "adversarial",
    "identifier",
    "paraphrase",
    "follow_up",
    "unanswerable",
]

EvidenceState = Literal["intact", "moved", "changed", "gone"]
Split = Literal["dev", "validation", "test"]

_SPLIT_NAMES = {"train": "dev", "development": "dev", "val": "validation", "valid": "validation"}


def _split_name(value: object) -> object:
    name = value.strip().lower() if isinstance(value, str) else None
    return _SPLIT_NAMES.get(name, name) if name else value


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
    snapshot: str | None = None
    """The corpus that a model wrote from. Text that it lacked is new to the next version."""


class Case(Record):
    """One question, with what a right reply would say and retrieve."""

    id: Text
    question: Text
    history: History = ()
    vars: dict[str, JsonValue] = Field(default={}, exclude_if=is_empty)
    """What else the system is told, such as the tenant."""
    reference: Text | None = None
    alternatives: tuple[Text, ...] = Field(default=(), exclude_if=is_empty)
    """Other acceptable references. An answer is scored against the one that suits it best."""
    type: Text = "factual"
    tags: tuple[Text, ...] = Field(default=(), exclude_if=is_empty)
    evidence: tuple[Evidence, ...] = ()
    must_pass: bool = False
    origin: Origin | None = None
    split: Annotated[Split | None, BeforeValidator(_split_name)] = None
    human_verified: bool = False
    reviewer: str | None = None
    reviewed_at: datetime | None = None

    @property
    def references(self) -> tuple[str, ...]:
        return (self.reference, *self.alternatives) if self.reference else ()

    @property
    def messages(self) -> list[dict[str, str]]:
        """The history, and then the question."""
        return [dict(turn) for turn in (*self.history, Turn(role="user", content=self.question))]

    @property
    def identity(self) -> str:
        """Of all that a system is given."""
        return digest(self.messages, self.vars)

    @property
    def answerable(self) -> bool:
        return self.type != UNANSWERABLE

    @property
    def unlabelled(self) -> bool:
        """It has an answer, and nothing yet says what that is or where it stands."""
        return self.answerable and not (self.reference or self.evidence)

    @property
    def from_production(self) -> bool:
        return self.origin is not None and self.origin.kind == "trace"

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


class Ease(Record):
    """How easy the cases of one type and origin are for a retriever that only matches words."""

    type: str
    origin: str
    cases: int
    overlap: float
    """The mean share of a question's terms that stand in its evidence."""
    bm25_hit_at_1: float
    """Measured on at most 1,000 of the cases."""


class GoldenDiff(Record):
    """Case ids, by what happened to them since the version before."""

    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    edited: tuple[str, ...] = ()
    moved: tuple[str, ...] = ()
    reviewed: tuple[str, ...] = ()
    split: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return any(ids for _, ids in self)

    def __str__(self) -> str:
        return ", ".join(f"{len(ids)} {what}" for what, ids in self if ids) or "no case changed"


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
    defect_bounds: dict[str, float] = {}
    """By type, the most that is defective among all unreviewed cases, carried ones included."""
    ease: tuple[Ease, ...] = ()
    diff: GoldenDiff | None = None

    @property
    def label(self) -> str:
        return f"{self.name} (provisional: not reviewed)" if self.provisional else self.name


class GoldenSet(Record):
    manifest: Manifest
    cases: tuple[Case, ...]

    @property
    def types(self) -> dict[str, int]:
        return dict(sorted(Counter(case.type for case in self.cases).items()))

    @property
    def splits(self) -> dict[str, int]:
        return dict(sorted(Counter(case.split for case in self.cases if case.split).items()))

    @property
    def gated(self) -> "GoldenSet":
        """What a gate reads: where there is a validation split, neither dev nor test.

        A case that must pass is read wherever it stands.
        """
        if "validation" not in self.splits:
            return self
        cases = (c for c in self.cases if c.must_pass or c.split in ("validation", None))
        return self.model_copy(update={"cases": tuple(cases)})
