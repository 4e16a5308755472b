"""Settling a verdict: the judge's scores that it turns on, and people's rulings on them."""

from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from rag_eval_pipeline.domain.base import now
from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.contributions import named
from rag_eval_pipeline.domain.errors import Refused, UserError
from rag_eval_pipeline.domain.rulings import Ruling, Rulings, content_of
from rag_eval_pipeline.domain.runs import FULL, RETRIEVAL_ONLY, CaseResult
from rag_eval_pipeline.domain.verdicts import Verdict
from rag_eval_pipeline.engine import Engine
from rag_eval_pipeline.gates.overruling import is_open_to_ruling, ruled_score
from rag_eval_pipeline.gates.verdict import verdict_on
from rag_eval_pipeline.metrics.metric import Metric
from rag_eval_pipeline.metrics.shortfall import falls_short
from rag_eval_pipeline.release.gating import judge_latest_run
from rag_eval_pipeline.store.golden import stored_cases
from rag_eval_pipeline.store.releases import compared_with, last_verdicts
from rag_eval_pipeline.store.rulings import save_ruling
from rag_eval_pipeline.store.runs import load_run, run_info


@dataclass(frozen=True)
class Point:
    """One judged score of one case, in the baseline and now."""

    case: Case
    metric: Metric
    before: CaseResult | None
    after: CaseResult

    @property
    def loss(self) -> float:
        """By the judge's scores. Where it gave none, the worst is assumed."""
        old, new = (self._marks(result) for result in (self.before, self.after))
        return (1.0 if old is None else old) - (new or 0.0)

    def content(self, result: CaseResult) -> str:
        assert result.attempt.reply is not None
        return content_of(self.case, result.attempt.reply)

    def _marks(self, result: CaseResult | None) -> float | None:
        value = result.scores[self.metric.name].value if result else None
        return value if value is None or self.metric.higher_is_better else 1 - value


def appealable(engine: Engine) -> list[Verdict]:
    """Each config's last verdict, if a judge had a part in it. Stops first, then the newest."""
    found = (v for v in last_verdicts(engine.store) if v.config in engine.settings.configs)
    return sorted((v for v in found if RETRIEVAL_ONLY not in v.scope), key=lambda v: v.passed)


class Appeal:
    """A verdict's two runs, from the store. It asks no system and no judge."""

    def __init__(self, engine: Engine, config: str | None = None) -> None:
        given = next((v for v in appealable(engine) if config in (None, v.config)), None)
        info = given and run_info(engine.store, given.run_id)
        before = given and compared_with(engine.store, given.run_id)
        if not (given and info and before):
            raise UserError("There is no verdict to rule on yet. Run `rag-eval gate CONFIG`.")
        if given.basis.gates != engine.policy.id or {*engine.scorer.metrics} - {*info.metrics}:
            raise UserError(
                f"The gates have changed since that verdict. Run `rag-eval gate {given.config}`."
            )
        self._engine, self.given, self._run = engine, given, load_run(engine.store, info)
        self._baseline = engine.reference(given.config).model_copy(update={"run": before})
        asked = {result.case_id for result in before.results}
        self._cases = [c for c in stored_cases(engine.store, info.golden.hash) if c.id in asked]

    @cached_property
    def verdict(self) -> Verdict:
        """With today's rulings."""
        rulings = self._engine.rulings
        return self.given if rulings.id == self.given.basis.rulings else self._under(rulings)

    @cached_property
    def points(self) -> list[Point]:
        """Those that changed, or that fall short where that stops it. The most decisive first."""
        stopping = [check for check in self._under(Rulings()).checks if check.decision != "pass"]
        metrics = {check.metric for check in stopping}
        culprits = {name for check in stopping for name in check.worse_cases}

        def stops(point: Point) -> tuple[bool, bool]:
            short = falls_short(point.metric, point.after.scores[point.metric.name])
            alone = point.case.must_pass and point.case.id in culprits and short
            return alone, point.metric.name in metrics and (short or point.loss > 0)

        found = [point for point in self._all_points() if point.loss or any(stops(point))]
        return sorted(found, key=lambda p: (*stops(p), p.loss * p.after.weight), reverse=True)

    @cached_property
    def fewest(self) -> int | None:
        """How many more rulings for the candidate, taken in order, would give a pass, if any."""
        rulings = self._engine.rulings
        hoped = [
            Ruling(
                case_id=point.case.id,
                metric=point.metric.name,
                content=point.content(point.after),
                good=True,
                reviewer="-",
                at=now(),
            )
            for point in self.points
            if not rulings.on(point.content(point.after), point.metric.name)
        ]

        def passes(count: int) -> bool:
            return self._under(Rulings([*rulings.all, *hoped[:count]])).passed

        if self.verdict.passed:
            return 0
        count = bisect_left(range(len(hoped) + 1), True, lo=1, key=passes)
        return count if count <= len(hoped) else None

    def rule(
        self,
        content: str,
        metric: str,
        good: bool | None,
        *,
        reviewer: str,
        note: str,
        saw: tuple[str, ...],
    ) -> None:
        """Save a ruling and, where the verdict can be had from the stored run, a new verdict."""
        sides = ((p, side) for p in self.points for side in filter(None, (p.after, p.before)))
        found = [(p, r) for p, r in sides if (p.content(r), p.metric.name) == (content, metric)]
        if not found:
            raise UserError("That reply is not in the last gate run, so nothing was saved.")
        point, result = found[0]
        score, reply = result.scores[metric], result.attempt.reply
        overrules = ruled_score(point.metric, score, good) != score
        if overrules and not note.strip():
            raise UserError("Say in the note why the judge is wrong.")
        ruling = Ruling(
            saw=saw,
            case_id=point.case.id,
            metric=metric,
            content=content,
            good=good,
            note=" ".join(note.split()) or None,
            reviewer=named(reviewer),
            at=now(),
            judged=score.value,
            overrules=overrules,
            question=point.case.question,
            answer=(reply and reply.answer) or "",
        )
        save_ruling(self._engine.workspace, ruling)
        if self._rests_on_the_stored_run():
            with suppress(Refused, UserError):  # outdated, as the page then says
                judge_latest_run(self._engine.reopened(), self.given.config)

    def _rests_on_the_stored_run(self) -> bool:
        """One from a sample, repeats or another ref does not. Only a gate run replaces that."""
        given, latest = self.given, self._engine.latest_run(self.given.config)
        own = given.scope == FULL and not given.against and latest and latest.id == given.run_id
        return bool(own) and self._under(Rulings(given.rulings)).checks == given.checks

    def _under(self, rulings: Rulings) -> Verdict:
        return verdict_on(self._run, self._baseline, self._cases, self._engine.policy, rulings)

    def _all_points(self) -> Iterator[Point]:
        before = {result.case_id: result for result in self._baseline.run.results}
        cases = {case.id: case for case in self._cases}
        for rule in self._engine.policy.rules(self._baseline.run.results):
            for after in self._run.results:
                if is_open_to_ruling(metric := rule.metric, after):
                    old = before[after.case_id]
                    old_side = old if is_open_to_ruling(metric, old) else None
                    yield Point(cases[after.case_id], metric, old_side, after)
