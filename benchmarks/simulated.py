"""The product's gate, run on bare scores: no corpus, system or store."""

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path

from rag_eval_pipeline.domain.base import now
from rag_eval_pipeline.domain.cases import Case, Manifest
from rag_eval_pipeline.domain.replies import Attempt, Reply
from rag_eval_pipeline.domain.runs import CaseResult, Fingerprint, Run, RunInfo, Scoring
from rag_eval_pipeline.domain.scores import Score
from rag_eval_pipeline.domain.verdicts import Check, Decision
from rag_eval_pipeline.engine import ProjectSettings
from rag_eval_pipeline.gates.early_stopping import next_cases
from rag_eval_pipeline.gates.policy import Policy
from rag_eval_pipeline.gates.rule import decide, run_gate
from rag_eval_pipeline.gates.sample import GrowingSample
from rag_eval_pipeline.settings.loading import SettingsFile
from rag_eval_pipeline.stats.significance import Vector

METRIC = "recall@5"
_INFO = RunInfo(
    id="simulated",
    config="app",
    created_at=now(),
    golden=Manifest(name="v1", hash="", frozen_at=now(), snapshot="", review_rate=1),
    snapshot="",
    fingerprint=Fingerprint(settings={}),
    scoring=Scoring(judge={}, rules=""),
    metrics=(METRIC,),
    machine="",
)


class Gatekeeper:
    """Gates one metric. `types` and `weights` are repeated in turn over the cases."""

    def __init__(
        self,
        limits: Mapping[str, object] | None = None,
        types: Sequence[str] = ("factual",),
        weights: Sequence[float] = (1.0,),
    ) -> None:
        settings = {
            "corpus": "docs",
            "configs": {"app": {"kind": "builtin"}},
            "gates": {METRIC: limits or {"tolerance": "3%"}},
        }
        self.policy = Policy(ProjectSettings.model_validate(settings), SettingsFile(Path()))
        self._types, self._weights = types, weights

    def checks(self, before: Vector, after: Vector) -> list[Check]:
        return run_gate(self.policy, self.run(before), self.run(after))

    def full(self, before: Vector, after: Vector) -> Decision:
        return decide(self.checks(before, after))[0]

    def both_ways(self, before: Vector, after: Vector, seed: int) -> tuple[Decision, Decision, int]:
        """The full verdict, that of `--fast`, and the number of cases that `--fast` used."""
        baseline, candidate = self.run(before), self.run(after)
        waiting = {result.case_id: result for result in candidate.results}
        sample = GrowingSample([_case(name, result.type) for name, result in waiting.items()], seed)
        seen: list[CaseResult] = []
        while cases := next_cases(self.policy, baseline, sample, seen):
            seen += [waiting[case.id] for case in cases]
        part = Run(info=_INFO, results=sample.scaled_up(seen))
        full, fast = (decide(run_gate(self.policy, baseline, run))[0] for run in (candidate, part))
        return full, fast, len(seen)

    def run(self, values: Vector) -> Run:
        types, weights = self._types, self._weights
        results = (
            _result(f"c{n}", types[n % len(types)], weights[n % len(weights)], value)
            for n, value in enumerate(map(float, values))
        )
        return Run(info=_INFO, results=tuple(results))


@cache
def _case(name: str, kind: str) -> Case:
    return Case(id=name, question=name, type=kind)


@lru_cache(maxsize=20_000)
def _result(name: str, kind: str, weight: float, value: float) -> CaseResult:
    attempt = Attempt(case_id=name, reply=Reply(contexts=()))
    return CaseResult(
        attempt=attempt, type=kind, weight=weight, scores={METRIC: Score(value=value)}
    )
