"""One config held against one baseline: from results to checks, and from a run to a verdict."""

from collections.abc import Sequence
from functools import partial

from rag_eval_pipeline.calibration.correction import judge_notes
from rag_eval_pipeline.corpus.quotes import count_states
from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.runs import Baseline, CaseResult, Run
from rag_eval_pipeline.domain.verdicts import Basis, Check, Gate, Verdict, WorseCase
from rag_eval_pipeline.engine import Engine
from rag_eval_pipeline.evaluation.scorer import gives_answers
from rag_eval_pipeline.gates.diagnosis import count_causes
from rag_eval_pipeline.gates.must_pass import must_pass_check
from rag_eval_pipeline.gates.pairs import pair_up
from rag_eval_pipeline.gates.policy import RetrievalPolicy
from rag_eval_pipeline.gates.rule import decide, run_gate
from rag_eval_pipeline.release.caveats import provisional_note
from rag_eval_pipeline.release.differences import differences
from rag_eval_pipeline.stats.significance import ROUNDING
from rag_eval_pipeline.store.history import earlier_runs
from rag_eval_pipeline.store.releases import verdict_of

_WORSE_CASES = 20


class Trial:
    def __init__(self, engine: Engine, config: str, baseline: Baseline) -> None:
        self.engine, self.baseline = engine, baseline
        self.evaluator = engine.evaluator(config, engine.pinned(baseline.run.info.golden))
        self._cases = {case.id: case for case in self.evaluator.golden.cases}
        self._before = baseline.run
        if isinstance(engine.policy, RetrievalPolicy):
            # The file may hold a judge's values for metrics that labels alone score here.
            self._before = engine.scorer.rescore(self.evaluator.golden.cases, baseline.run)
        self._repeats: dict[str, CaseResult] = {}

    @property
    def before(self) -> Run:
        """The baseline's run as today's judge scores it. Only its stored replies are needed."""
        if not self.engine.scorer.is_current(self._before):
            self._before = self.engine.scorer.rescore(self.evaluator.golden.cases, self._before)
        return self._before

    def evaluate(
        self, cases: Sequence[Case], *, fresh: bool = False, beside: Sequence[CaseResult] = ()
    ) -> tuple[CaseResult, ...]:
        """`beside` is what the run holds already."""
        attempts = self.evaluator.ask(cases, fresh=fresh)
        return self.evaluator.score(cases, attempts, fresh=fresh, beside=beside)

    def must_pass(self, results: Sequence[CaseResult]) -> list[Check]:
        """The check of the must-pass cases, if there are any. Each that fails is asked again."""
        if not (own := [result for result in results if self._cases[result.case_id].must_pass]):
            return []
        rules = self.engine.policy.rules(self.before.results)
        return [must_pass_check(rules, own, partial(self._repeat, results))]

    def earlier_verdict(self, run: Run) -> Verdict | None:
        """The gate's own, if it still holds: that may rest on repeats of which `run` is only one.

        One that lacked scores does not hold, since the judge may have recovered.
        """
        given = verdict_of(self.engine.workspace.store, run.info.id)
        if given is None or not self.engine.scorer.is_current(run):
            return None
        if (given.basis.baseline, given.basis.gates) != (self.baseline.hash, self.engine.policy.id):
            return None
        gaps = any(c.gate is Gate.COVERAGE and c.decision != "pass" for c in given.checks)
        return given if given.verdict == "blocked" or not gaps else None

    def verdict(self, run: Run) -> Verdict:
        """`run` may hold a sample of the cases, or several results for each."""
        engine, info, before = self.engine, run.info, self.before
        if info.golden.hash != before.info.golden.hash:
            raise UserError(
                f"This run is on golden {info.golden.name}, but the baseline pins "
                f"{before.info.golden.name}. Evaluate '{info.config}' again."
            )
        # Asked only now: scoring the baseline may have shown that the served model has changed.
        if not engine.scorer.is_current(run):
            raise UserError(
                f"The judge or the metrics changed since this run. Evaluate '{info.config}' again."
            )
        checks = [*run_gate(engine.policy, before, run), *self.must_pass(run.results)]
        decision, reason = decide(checks)
        results = tuple({result.case_id: result for result in run.results}.values())
        once = run.model_copy(update={"results": results})
        gated = [rule.metric for rule in engine.policy.rules(before.results)]
        return Verdict(
            verdict=decision,
            reason=reason,
            config=info.config,
            compared_to=before.info.config,
            run_id=info.id,
            evaluated_at=info.created_at,
            scope=info.scope,
            golden=info.golden.name,
            provisional=info.golden.provisional,
            cases_used=len(results),
            evidence=count_states(item.state for result in results for item in result.findings),
            checks=tuple(checks),
            notes=self._notes(once),
            differences=differences(engine.workspace.store, before.info, info),
            worse_cases=self._worse_cases(run, checks),
            causes=count_causes(results, before.results, gated),
            earlier_runs=earlier_runs(engine.workspace.store, info, self.baseline.hash),
            basis=Basis(
                fingerprint=info.fingerprint.id,
                corpus=info.snapshot,
                golden=info.golden.hash,
                judge=info.scoring.id,
                baseline=self.baseline.hash,
                gates=engine.policy.id,
            ),
        )

    def _repeat(self, beside: Sequence[CaseResult], case_ids: Sequence[str]) -> list[CaseResult]:
        if new := [self._cases[name] for name in case_ids if name not in self._repeats]:
            again = self.evaluate(new, fresh=True, beside=beside)
            self._repeats |= {result.case_id: result for result in again}
        return [self._repeats[name] for name in case_ids]

    def _notes(self, run: Run) -> tuple[str, ...]:
        info = run.info
        notes, promotion = list(info.warnings), self.baseline.promotion
        if info.golden.provisional:
            notes.append(provisional_note(info.golden.name))
        if promotion.reason:
            notes.append(
                f"{promotion.by} promoted the baseline with the reason: {promotion.reason}"
            )
        if isinstance(self.engine.policy, RetrievalPolicy):
            return tuple(notes)
        unread = not any(r.metric.of_answer for r in self.engine.policy.rules(self.before.results))
        if unread and self.engine.policy.settings.gates is None and gives_answers(run.results):
            notes.append(
                "No gate read this system's answers, since the baseline has none. Look at their "
                f"scores with `rag-eval eval {info.config}`, and promote it to have them gated."
            )
        if why := self.engine.scorer.difference(self.baseline.run):
            notes.append(
                f"The baseline's replies were scored again, since {why}. "
                f"Save that with `rag-eval rescore {self.engine.compared_to(info.config)}`."
            )
        return (*notes, *judge_notes(self.engine.workspace, run))

    def _worse_cases(self, run: Run, checks: Sequence[Check]) -> tuple[WorseCase, ...]:
        """Those behind a stop come first; then those that lost most, over all the scores."""
        stops = [check for check in checks if check.decision != "pass"]
        culprits = {case_id for check in stops for case_id in check.worse_cases}
        values: dict[str, dict[str, tuple[float, float]]] = {}
        lost: dict[str, float] = {}
        for rule in self.engine.policy.rules(self._before.results):
            metric = rule.metric
            if not (metric.bounded or any(check.metric == metric.name for check in stops)):
                continue
            pairs = pair_up(metric, self._before.results, run.results)
            rows = zip(pairs.case_ids, pairs.before, pairs.after, pairs.losses, strict=True)
            for case_id, old, new, loss in rows:
                if loss > ROUNDING:
                    values.setdefault(case_id, {})[metric.name] = (float(old), float(new))
                    lost[case_id] = lost.get(case_id, 0) + loss * metric.bounded
        order = sorted(values, key=lambda name: (name not in culprits, -lost[name]))
        return tuple(
            WorseCase(id=name, question=self._cases[name].question, values=values[name])
            for name in order[:_WORSE_CASES]
        )
