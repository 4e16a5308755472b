"""A config's results on a golden version, and baselines made of them."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Literal

from pydantic import Field, JsonValue

from rag_eval_pipeline.domain.base import Record, digest
from rag_eval_pipeline.domain.cases import Manifest
from rag_eval_pipeline.domain.conversations import is_empty
from rag_eval_pipeline.domain.provenance import (
    CORPUS,
    GOLDEN,
    JUDGE,
    METRICS,
    SYSTEM,
    Fingerprint,
    Provenance,
)
from rag_eval_pipeline.domain.replies import Attempt, Freshness
from rag_eval_pipeline.domain.scores import Finding, Score
from rag_eval_pipeline.domain.spending import Spending

FULL, FAST, RETRIEVAL_ONLY = "full", "fast", "retrieval"
"""A run's scope, unless it was on one split. The last two together are joined by a `+`."""
Identity = dict[str, JsonValue]
Shown = Literal["text", "chunk_ids", "links", "nothing"]
"""What a system shows of its sources. Without text, only labels that are chunk ids can be found."""
_LATER_DEFAULTS = {"steps"}


class CaseResult(Record):
    """Everything about one case in one run. It can be scored again without the corpus."""

    attempt: Attempt
    type: str
    tags: tuple[str, ...] = Field(default=(), exclude_if=is_empty)
    weight: float = 1.0
    abstained: bool = False
    shown: Shown = "text"
    findings: tuple[Finding, ...] = ()
    freshness: tuple[Freshness, ...] = ()
    """Of each context, by rank."""
    headings: dict[int, int] = Field(default={}, exclude_if=is_empty)
    """By rank, the length of what the system put before the corpus's text."""
    left: dict[int, str] = Field(default={}, exclude_if=is_empty)
    """By rank, the words of a stale context that have left the corpus."""
    textless: tuple[int, ...] | None = None
    """The ranks of the contexts that point at a source and bring none of its text. None in a run
    that did not look."""
    scores: dict[str, Score] = {}
    recheck: "CaseResult | None" = None
    """A must-pass case that failed, asked and judged once more without caches."""

    @property
    def case_id(self) -> str:
        return self.attempt.case_id

    @property
    def ranks_known(self) -> bool:
        """Otherwise evidence that was not found may well have been retrieved."""
        return self.shown in ("text", "chunk_ids")

    @property
    def stale(self) -> bool:
        """A context holds text that has left the corpus."""
        return "stale" in self.freshness

    @property
    def outdated(self) -> bool:
        """A quote was reworded, so the label may be wrong. A deleted one stays a miss."""
        states = {finding.state for finding in self.findings}
        return "changed" in states and "gone" not in states


def gives_answers(results: Sequence[CaseResult]) -> bool:
    """False for a system that only retrieves."""
    replies = [result.attempt.reply for result in results if result.attempt.reply]
    return not replies or any(reply.answers for reply in replies)


def sources_shown(results: Sequence[CaseResult]) -> Shown:
    """By the whole run, so that a system cannot escape a hard question by leaving them out."""
    replies = [result.attempt.reply for result in results if result.attempt.reply]
    if replies and not any(reply.names_sources for reply in replies):
        return "nothing"
    texts = {context.text is not None for reply in replies for context in reply.retrieved}
    return "links" if texts == {False} else "text"


def metrics_id(names: Iterable[str]) -> str:
    """A metric that joins the defaults in a new release does not outdate a stored result."""
    return digest([name for name in names if name not in _LATER_DEFAULTS])


class Scoring(Record):
    """Who scored a run, and how. Runs that differ here are never compared as they are."""

    judge: Identity
    rules: str
    version: int = 1
    """Of our own scoring code. A later one scores a baseline again, but leaves a verdict standing,
    since both of its runs were scored alike."""
    definitions: dict[str, Identity] = {}
    """For each metric that has one of its own: its model, rubric or source."""
    runtime: Identity = {}
    """The device and the arithmetic, where an embedded judge gave scores."""

    def is_like(self, other: "Scoring") -> bool:
        unknown = {"runtime"} if not (self.runtime and other.runtime) else None
        return self.model_dump(exclude=unknown) == other.model_dump(exclude=unknown)

    @property
    def id(self) -> str:
        """Of what the settings decide, so that it can be had on any machine, with no key."""
        return digest(
            declared(self.judge), self.rules, {n: declared(d) for n, d in self.definitions.items()}
        )


def declared(identity: Identity) -> Identity:
    """A judge's identity without `served`, which only a reply from its endpoint can tell."""
    return {key: value for key, value in identity.items() if key != "served"}


class RunInfo(Record):
    """What a run was made from."""

    id: str
    config: str
    created_at: datetime
    scope: str = FULL
    """Only a run of scope `full` can be promoted or deployed."""
    golden: Manifest
    snapshot: str
    fingerprint: Fingerprint
    imports: dict[str, str] = {}
    """The hash of each module of the user's that a `python` system loaded, by path."""
    scoring: Scoring
    metrics: tuple[str, ...]
    machine: str
    stale_versions: tuple[str, ...] = ()
    """Each `corpus_version` in the replies that is not the snapshot's."""
    spending: dict[str, Spending] = {}
    """On model endpoints, by the setting that names the model. What was cached cost nothing."""
    warnings: tuple[str, ...] = ()
    """Reasons to doubt the scores, which every report of the run shows."""

    @property
    def provenance(self) -> Provenance:
        parts = {SYSTEM: self.fingerprint.reading, CORPUS: self.snapshot, GOLDEN: self.golden.hash}
        if RETRIEVAL_ONLY not in self.scope:
            parts |= {JUDGE: self.scoring.id, METRICS: metrics_id(self.metrics)}
        return Provenance(parts | self.imports, self.created_at, self.fingerprint)


class Run(Record):
    info: RunInfo
    results: tuple[CaseResult, ...]


def together(repeats: Sequence[Run]) -> Run:
    """Repeats as one run, under the name of the last."""
    return Run(info=repeats[-1].info, results=tuple(r for run in repeats for r in run.results))


class Promotion(Record):
    by: str
    at: datetime
    reason: str | None = None
    replaces: str | None = None


class Baseline(Record):
    promotion: Promotion
    run: Run
    hash: str
    """Of the file's content, so that an edited baseline is another baseline."""
