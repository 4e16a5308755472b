"""A config's results on a golden version, and baselines made of them."""

from datetime import datetime

from pydantic import JsonValue

from rag_eval_pipeline.domain.base import Record, digest
from rag_eval_pipeline.domain.cases import Manifest
from rag_eval_pipeline.domain.replies import Attempt, Freshness
from rag_eval_pipeline.domain.scores import Finding, Score
from rag_eval_pipeline.domain.spending import Spending

FULL = "full"


class CaseResult(Record):
    """Everything about one case in one run. It can be scored again without the corpus."""

    attempt: Attempt
    type: str
    weight: float = 1.0
    abstained: bool = False
    findings: tuple[Finding, ...] = ()
    freshness: tuple[Freshness, ...] = ()
    """Of each context, by rank."""
    scores: dict[str, Score] = {}

    @property
    def case_id(self) -> str:
        return self.attempt.case_id

    @property
    def stale(self) -> bool:
        """A context holds text that has left the corpus."""
        return "stale" in self.freshness

    @property
    def outdated(self) -> bool:
        """A quote was reworded, so the label may be wrong. A deleted one stays a miss."""
        states = {finding.state for finding in self.findings}
        return "changed" in states and "gone" not in states


class Fingerprint(Record):
    """All that can be seen of a system from outside."""

    settings: dict[str, JsonValue]
    files: dict[str, str] = {}
    code: str | None = None

    @property
    def id(self) -> str:
        return digest(self.settings, self.files, self.code)


class Scoring(Record):
    """Who scored a run, and how. Runs that differ here are never compared as they are."""

    judge: dict[str, JsonValue]
    rules: str
    definitions: dict[str, dict[str, JsonValue]] = {}
    """For each metric that has one of its own: its model, rubric or source."""

    @property
    def id(self) -> str:
        """Of what the settings decide, so that it can be had on any machine, with no key."""
        return digest(
            declared(self.judge), self.rules, {n: declared(d) for n, d in self.definitions.items()}
        )


def declared(identity: dict[str, JsonValue]) -> dict[str, JsonValue]:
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
    scoring: Scoring
    metrics: tuple[str, ...]
    machine: str
    stale_versions: tuple[str, ...] = ()
    """Each `corpus_version` in the replies that is not the snapshot's."""
    spending: dict[str, Spending] = {}
    """On model endpoints, by the setting that names the model. What was cached cost nothing."""
    warnings: tuple[str, ...] = ()
    """Reasons to doubt the scores, which every report of the run shows."""


class Run(Record):
    info: RunInfo
    results: tuple[CaseResult, ...]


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
