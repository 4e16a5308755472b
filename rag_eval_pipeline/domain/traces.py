"""What a live system did: traces, the steps that they are made of, ratings and alerts."""

from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, field_validator

from rag_eval_pipeline.domain.base import Record, Text
from rag_eval_pipeline.domain.conversations import History
from rag_eval_pipeline.domain.replies import MAX_CONTEXTS, Context, Reply, Usage
from rag_eval_pipeline.domain.scores import Score

TOTAL = "total"
"""The stage that spans the whole request."""

Source = Literal["jsonl", "otlp", "langfuse"]
Reason = Literal["rated_down", "added", "sampled"]


def in_utc(moment: datetime) -> datetime:
    if not 2000 <= moment.year < 2200:
        raise ValueError(f"the year {moment.year} is not that of a trace")
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _stated(value: object) -> object:
    """Text without a digit, such as "n/a", says that the figure is not known."""
    return None if isinstance(value, str) and not any(map(str.isdigit, value)) else value


Moment = Annotated[datetime, AfterValidator(in_utc)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
_Amount = Annotated[float, Field(ge=0, le=1e9)]


class Trace(Reply):
    """One question that a user asked, and the reply that they got."""

    id: Name
    time: Moment
    question: Text
    history: History = ()
    contexts: tuple[Context, ...] = Field(max_length=MAX_CONTEXTS)
    session: str | None = None
    cost_usd: Annotated[_Amount | None, BeforeValidator(_stated)] = None
    latency_ms: dict[Name, _Amount] = Field(default={}, max_length=20)
    """By stage. A bare number is read as the total."""
    source: Source = "jsonl"
    span_id: str | None = None
    """The span that gave the answer, to which scores are attached."""

    @field_validator("latency_ms", mode="before")
    @classmethod
    def _from_total(cls, value: object) -> object:
        stages = value if isinstance(value, dict) else {TOTAL: value}
        return {name: time for name, time in stages.items() if _stated(time) is not None}


class Step(Record):
    """One span of a trace, in the same terms whichever convention it was written in."""

    trace_id: Name
    id: Name
    parent: str | None = None
    source: Source
    kind: Literal["retrieval", "rerank", "generation", "tool", "other"]
    start: Moment
    end: Moment
    input: str | None = None
    history: History = ()
    output: str | None = None
    contexts: tuple[Context, ...] | None = None
    session: str | None = None
    corpus_version: str | None = None
    usage: Usage | None = None
    cost_usd: Annotated[float | None, BeforeValidator(_stated)] = Field(default=None, ge=0)


class Rating(Record):
    """A user's word on a trace; below 0 is bad. It may arrive before the trace, or long after."""

    trace_id: Name
    value: float
    time: Moment | None = None
    comment: str | None = None


class TraceScore(Record):
    """One metric on one trace, as it is pushed."""

    trace_id: str
    span_id: str | None
    time: Moment
    """The trace's."""
    metric: str
    score: Score
    judge: str
    scored_at: Moment

    @property
    def value(self) -> float:
        assert self.score.value is not None, "only scores with a value are pushed"
        return self.score.value


class TraceRow(Record):
    """A trace in a list."""

    id: str
    time: Moment
    question: str
    answer: str | None
    session: str | None
    corpus_version: str | None
    rating: float | None
    comment: str | None
    faithfulness: Score | None
    sampled: bool
    case_id: str | None
    """The case that it became, or whose question it repeats."""


class TraceFilter(Record, extra="forbid"):
    """Which traces to list. What is None lets all through."""

    ids: tuple[str, ...] | None = None
    since: Moment | None = None
    until: Moment | None = None
    min_score: float | None = None
    max_score: float | None = None
    rating: Literal["down", "up", "none"] | None = None
    corpus_version: str | None = None
    limit: int = Field(default=50, ge=1)


class Seen(Record):
    """What the user saw, for the reviewer of a queued trace. All of its text is masked."""

    time: datetime
    why: Reason
    answer: str | None = None
    contexts: tuple[Context, ...] = ()
    rating: float | None = None
    comment: str | None = None
    faithfulness: float | None = None
    unsupported: tuple[str, ...] = ()
    """The claims of the answer that the judge found no support for."""
    corpus_version: str | None = None


class Alert(Record):
    """One episode of one rule. It is announced once, however long it lasts."""

    rule: str
    message: str
    started_at: Moment
    last_seen_at: Moment
    ended_at: Moment | None = None
    posted: bool = False
    """The webhook has accepted it, or there was none to post to."""
