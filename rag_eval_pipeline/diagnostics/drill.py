"""A drill: damage more and more of a config's real replies, until the gate blocks.

The damaged replies live only in memory, so there is nothing that could be promoted or deployed.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import Literal

from rag_eval_pipeline.diagnostics.damage import DAMAGES, Damage, Victim
from rag_eval_pipeline.domain.base import SCHEMA_VERSION, Record, digest
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.replies import Reply
from rag_eval_pipeline.domain.runs import CaseResult, Run
from rag_eval_pipeline.domain.verdicts import ALL_CASES, Check
from rag_eval_pipeline.engine import Engine
from rag_eval_pipeline.evaluation.evaluator import Evaluator
from rag_eval_pipeline.gates.comparison import breach, compare
from rag_eval_pipeline.gates.policy import Rule
from rag_eval_pipeline.gates.slices import type_checks
from rag_eval_pipeline.metrics.summaries import value_of
from rag_eval_pipeline.release.promotion import current_run, gaps_in

_SHARES = (0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1.0)
_FOREIGN_REPLIES = 50


class DamageResult(Record):
    kind: str
    outcome: Literal["blocked", "missed", "not_applicable"]
    applies_to: int
    """The replies to which this damage can be done."""
    blocked_at: int | None = None
    """The fewest damaged replies that the gate blocked."""
    share: float | None = None
    """Those replies, as a share of all the cases."""
    blocked_by: tuple[str, ...] = ()
    advice: str | None = None


class Drill(Record):
    format: Literal["rag-eval/drill"] = "rag-eval/drill"
    schema_version: int = SCHEMA_VERSION
    config: str
    golden: str
    provisional: bool
    cases: int
    passed: bool
    """Every kind of damage that applies was blocked."""
    damages: tuple[DamageResult, ...]


def drill(engine: Engine, config: str) -> Drill:
    """The undamaged run stands in for the baseline, so whatever blocks is the damage's doing."""
    evaluator = engine.evaluator(config)
    run = current_run(engine, config, engine.golden(config))
    if gaps := gaps_in(engine, run):
        raise UserError(f"A drill needs a complete run to damage. {gaps[0]}")
    rules = [_unbreached(rule, run) for rule in engine.policy.rules(run.results)]
    ground = _Ground(evaluator, run, [rule for rule in rules if rule.limits.severity == "block"])
    victims = _victims(evaluator, run, engine.policy.settings.golden.seed)
    damages = tuple(ground.drill(damage, victims) for damage in DAMAGES)
    outcomes = {damage.outcome for damage in damages}
    return Drill(
        config=config,
        golden=run.info.golden.name,
        provisional=run.info.golden.provisional,
        cases=len(run.results),
        passed="blocked" in outcomes and "missed" not in outcomes,
        damages=damages,
    )


def _unbreached(rule: Rule, run: Run) -> Rule:
    """A floor that the run is already under would block any damage, and none."""
    if breach(rule, value_of(rule.metric, run.results)) is None:
        return rule
    return replace(rule, limits=rule.limits.model_copy(update={"floor": None, "ceiling": None}))


def _victims(evaluator: Evaluator, run: Run, seed: int) -> list[Victim]:
    """In the seeded order in which they are damaged."""
    cases = {case.id: case for case in evaluator.golden.cases}
    shuffled = sorted(run.results, key=lambda result: digest("drill", seed, result.case_id))
    replies = [(result, reply) for result in shuffled if (reply := result.attempt.reply)]
    foreign = [context for _, reply in replies[-_FOREIGN_REPLIES:] for context in reply.retrieved]
    return [
        Victim(cases[result.case_id], reply, result.abstained, evaluator.corpus, foreign)
        for result, reply in replies
    ]


@dataclass(frozen=True)
class _Ground:
    evaluator: Evaluator
    run: Run
    rules: Sequence[Rule]

    def drill(self, damage: Damage, victims: Sequence[Victim]) -> DamageResult:
        """Replies are scored only as the share rises, so an early block saves the judge's time."""
        damaged = [(victim, reply) for victim in victims if (reply := damage.apply(victim))]
        found = DamageResult(kind=damage.name, outcome="not_applicable", applies_to=len(damaged))
        if not damaged:
            return found
        scored: list[CaseResult] = []

        def blocks(count: int) -> bool:
            return bool(self._blocking(scored[:count]))

        for count in sorted({ceil(share * len(damaged)) for share in _SHARES}):
            passed = len(scored)
            scored += self._score(damaged[passed:count])
            if blocks(count):
                least = bisect_left(range(count), True, lo=passed + 1, key=blocks)
                update = {
                    "outcome": "blocked",
                    "blocked_at": least,
                    "share": least / len(self.run.results),
                    "blocked_by": self._blocking(scored[:least]),
                }
                return found.model_copy(update=update)
        return found.model_copy(
            update={"outcome": "missed", "advice": self._advice(damage, scored)}
        )

    def _score(self, damaged: Sequence[tuple[Victim, Reply]]) -> Sequence[CaseResult]:
        real = {result.case_id: result.attempt for result in self.run.results}
        attempts = [real[v.case.id].model_copy(update={"reply": reply}) for v, reply in damaged]
        return self.evaluator.score(
            [victim.case for victim, _ in damaged], attempts, beside=self.run.results
        )

    def _checks(self, damaged: Sequence[CaseResult]) -> list[Check]:
        real, by_id = self.run.results, {result.case_id: result for result in damaged}
        mixed = [by_id.get(result.case_id, result) for result in real]
        overall = [compare(rule, real, mixed) for rule in self.rules]
        return overall + type_checks(self.rules, real, mixed)

    def _blocking(self, damaged: Sequence[CaseResult]) -> tuple[str, ...]:
        blocks = (check.metric for check in self._checks(damaged) if check.decision == "blocked")
        return tuple(dict.fromkeys(blocks))

    def _advice(self, damage: Damage, damaged: Sequence[CaseResult]) -> str:
        checks = [check for check in self._checks(damaged) if check.slice == ALL_CASES]
        if failed := [s.reason for result in damaged for s in result.scores.values() if s.failed]:
            return f"The judge failed on damaged replies, first with: {failed[0]}."
        if doubts := [check.metric for check in checks if check.cases_needed]:
            return (
                f"{', '.join(doubts)} saw it, but {len(damaged)} replies leave the verdict "
                "undecided. Add cases of this kind."
            )
        return (
            f"No gated metric moved past its limit. Gate {damage.caught_by}, or tighten that gate."
        )
