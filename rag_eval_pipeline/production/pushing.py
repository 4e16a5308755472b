"""Sending scores out: what a target lacks, in batches, with a record of how each fared."""

from collections import Counter
from collections.abc import Sequence
from typing import Protocol

from rag_eval_pipeline.domain.base import Record, now
from rag_eval_pipeline.domain.scores import Score
from rag_eval_pipeline.domain.traces import Source, TraceScore
from rag_eval_pipeline.production.masking import mask
from rag_eval_pipeline.store.database import Store
from rag_eval_pipeline.store.trace_scores import record_pushes, unpushed

_BATCH = 100
_LONGEST_EXPLANATION = 600  # keeps a batch under Langfuse's 1 MiB, however it is escaped


class UnavailableError(Exception):
    """A target took nothing of a batch. The message says why, and holds no secret."""


class Target(Protocol):
    name: str
    key: str
    """Identifies the destination, so that a new one gets every score."""
    source: Source | None
    """It takes only scores of traces that came from there."""
    idempotent: bool
    """Sending a score twice makes no duplicate."""

    def send(self, scores: Sequence[TraceScore]) -> list[str | None]:
        """For each score, why it was rejected, or None."""


class Pushed(Record):
    target: str
    sent: int
    failed: int
    errors: dict[str, int]
    """Each reason for a failure, with its number of scores."""


def push(store: Store, target: Target) -> Pushed:
    started, sent, errors, available = now(), 0, Counter[str](), True
    while available and (scores := unpushed(store, target.key, target.source, started, _BATCH)):
        try:
            outcomes = target.send(scores)
        except UnavailableError as error:
            outcomes, available = [str(error)] * len(scores), False
        fared = list(zip(scores, outcomes, strict=True))
        record_pushes(store, target.key, fared, retry=target.idempotent or not available)
        sent += outcomes.count(None)
        errors.update(filter(None, outcomes))
    return Pushed(target=target.name, sent=sent, failed=errors.total(), errors=errors)


def explanation(score: Score) -> str | None:
    unsupported = [claim.text for claim in score.claims if not claim.supported]
    text = f"Unsupported: {' | '.join(unsupported)}" if unsupported else score.reason
    return text and mask(text)[:_LONGEST_EXPLANATION]
