"""A gate run: evaluate a config, score its baseline alike, and record the verdict."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Literal

from rag_eval_pipeline.calibration.correction import judge_notes
from rag_eval_pipeline.domain.errors import Refused, UserError
from rag_eval_pipeline.domain.figures import some
from rag_eval_pipeline.domain.runs import (
    FAST,
    FULL,
    RETRIEVAL_ONLY,
    Baseline,
    CaseResult,
    Run,
    together,
)
from rag_eval_pipeline.domain.verdicts import Gate, Verdict
from rag_eval_pipeline.engine import Engine
from rag_eval_pipeline.gates.caveats import scope_notes
from rag_eval_pipeline.gates.early_stopping import next_cases
from rag_eval_pipeline.gates.overruling import Overruling
from rag_eval_pipeline.gates.policy import RetrievalPolicy
from rag_eval_pipeline.gates.sample import GrowingSample
from rag_eval_pipeline.gates.verdict import must_pass_checks, verdict_on
from rag_eval_pipeline.golden.versions import load_version, version_names
from rag_eval_pipeline.release.base_ref import BaseRef, base_ref_at
from rag_eval_pipeline.release.verdict_files import sealed
from rag_eval_pipeline.store.history import earlier_runs
from rag_eval_pipeline.store.releases import record_comparison, record_verdict, verdict_of
from rag_eval_pipeline.store.runs import load_run
from rag_eval_pipeline.store.snapshots import corpus_diff


@dataclass(frozen=True)
class GateOptions:
    fast: bool = False
    only: Literal["retrieval"] | None = None
    against: str | None = None
    repeat: int = 1
    resume: bool = False

    def __post_init__(self) -> None:
        if self.only not in (None, RETRIEVAL_ONLY):
            raise UserError(f"--only takes '{RETRIEVAL_ONLY}', not '{self.only}'.")
        if self.repeat < 1 or (self.repeat > 1 and (self.fast or self.resume)):
            raise UserError("--repeat takes a count from 1, and goes without --fast and --resume.")

    @property
    def scope(self) -> str:
        return "+".join(filter(None, [FAST if self.fast else None, self.only])) or FULL


def gate(engine: Engine, config: str, options: GateOptions) -> Verdict:
    ref = options.against
    with nullcontext(BaseRef(engine)) if ref is None else base_ref_at(engine, ref, config) as base:
        engine = base.engine
        if options.only:
            engine = Engine(engine.workspace, RetrievalPolicy(engine.policy))
        gate_run = GateRun(engine, config, engine.reference(config))
        with gate_run.evaluator:
            runs = [gate_run.sample(options)] if options.fast else gate_run.whole(options)
        verdict = gate_run.verdict(together(runs))
    notes = scope_notes(options.scope, verdict.cases_used, len(gate_run.cases))
    if options.repeat > 1:
        notes.append(f"Each case's scores are the mean of {options.repeat} repeats.")
        verdict = verdict.model_copy(update={"repeats": tuple(run.info.id for run in runs)})
    told = {"notes": (*notes, *base.notes, *verdict.notes), "accepted": base.accepted}
    return gate_run.record(verdict.model_copy(update=told | {"against": ref}))


def score_baseline(engine: Engine, config: str) -> None:
    """Pay for any new scores of the baseline now, so that a verdict finds them in the cache."""
    if baseline := engine.reference_if_any(config):
        GateRun(engine, config, baseline).score_baseline()


def judge_latest_run(engine: Engine, config: str) -> Verdict:
    """The verdict on a run that is already stored, unless that run is outdated."""
    gate_run = GateRun(engine, config, engine.reference(config))
    if (info := engine.latest_run(config)) is None:
        raise UserError(f"'{config}' has no run to judge. Materialize eval_results first.")
    if changes := engine.changes_since(config, info.provenance):
        raise Refused(
            f"Run {info.id} of '{config}' is outdated: {'; '.join(changes)}. "
            "Materialize eval_results again."
        )
    run = load_run(engine.store, info)
    return gate_run.earlier_verdict(run) or gate_run.record(gate_run.verdict(run))


class GateRun:
    """One config against one baseline: all the asking and reading around `verdict_on`."""

    def __init__(self, engine: Engine, config: str, baseline: Baseline) -> None:
        self._engine, self._filed, self._before = engine, baseline, baseline.run
        self.evaluator = engine.evaluator(config, engine.pinned(baseline.run.info.golden))
        self.cases = self.evaluator.golden.cases
        if not engine.policy.reads_answers:
            # The file may hold a judge's values for metrics that labels alone score here.
            self._before = engine.scorer.rescore(self.cases, baseline.run)

    def score_baseline(self) -> Run:
        """Have today's judge score the baseline's stored replies, if another did."""
        if not self._engine.scorer.is_current(self._before):
            self._before = self._engine.scorer.rescore(self.cases, self._before)
        return self._before

    def whole(self, options: GateOptions) -> list[Run]:
        """Every case. Each repeat is stored as a run of its own."""
        evaluator, fresh = self.evaluator, options.repeat > 1
        begun = (
            evaluator.begin(options.scope, resume=options.resume) for _ in range(options.repeat)
        )
        return [evaluator.finish(run, evaluator.evaluate(self.cases, fresh=fresh)) for run in begun]

    def sample(self, options: GateOptions) -> Run:
        """As many cases as it takes to know the verdict on them all."""
        evaluator, policy, results = self.evaluator, self._engine.policy, list[CaseResult]()
        sample = GrowingSample(self.cases, policy.settings.golden.seed)
        info = evaluator.begin(options.scope, resume=options.resume)
        people = Overruling(self._engine.rulings, self.cases, policy.metrics)
        ruled = list[CaseResult]()
        while cases := next_cases(
            policy, before := people.run(self.score_baseline()), sample, ruled
        ):
            results += evaluator.evaluate(cases, beside=results)
            ruled = list(people.results(results))
            checks = must_pass_checks(policy.rules(before.results), self.cases, ruled)
            if any(check.decision == "blocked" for check in checks):
                break
        run = evaluator.finish(info, results)
        return run.model_copy(update={"results": sample.scaled_up(run.results)})

    def earlier_verdict(self, run: Run) -> Verdict | None:
        """The gate's own, if it still holds: that may rest on repeats of which `run` is only one.

        One that lacked scores does not hold, since the judge may have recovered.
        """
        engine, given = self._engine, verdict_of(self._engine.store, run.info.id)
        if given is None or not engine.scorer.is_current(run):
            return None
        then = given.basis.baseline, given.basis.gates, given.basis.rulings
        if then != (self._filed.hash, engine.policy.id, engine.rulings.id):
            return None
        gaps = any(c.gate is Gate.COVERAGE and c.decision != "pass" for c in given.checks)
        return given if given.verdict == "blocked" or not gaps else None

    def verdict(self, run: Run) -> Verdict:
        engine, info = self._engine, run.info
        baseline = self._filed.model_copy(update={"run": self.score_baseline()})
        # Asked only now: scoring the baseline may have shown that the served model has changed.
        if why := engine.scorer.difference(run):
            raise UserError(f"This run is outdated, since {why}. Evaluate '{info.config}' again.")
        verdict = verdict_on(run, baseline, self.cases, engine.policy, engine.rulings)
        told = {
            "notes": (*verdict.notes, *self._notes(run), *self._newer_must_pass()),
            "differences": tuple(self._differences(run)),
            "earlier_runs": earlier_runs(engine.store, info, baseline.hash),
        }
        return verdict.model_copy(update=told)

    def record(self, verdict: Verdict) -> Verdict:
        record_comparison(self._engine.store, verdict.run_id, self._before)
        record_verdict(self._engine.store, verdict := sealed(verdict))
        return verdict

    def _notes(self, run: Run) -> Iterator[str]:
        engine, once = self._engine, {result.case_id: result for result in run.results}
        if not engine.policy.reads_answers:
            return
        if why := engine.scorer.difference(self._filed.run):
            yield (
                f"The baseline's replies were scored again, since {why}. "
                f"Save that with `rag-eval rescore {engine.compared_to(run.info.config)}`."
            )
        yield from judge_notes(engine.workspace, Run(info=run.info, results=tuple(once.values())))

    def _newer_must_pass(self) -> Iterator[str]:
        workspace, config = self._engine.workspace, self.evaluator.config
        if (newest := version_names(workspace)[-1]) == self.evaluator.golden.manifest.name:
            return
        held = {(case.id, case.question, case.references) for case in self.cases if case.must_pass}
        due = (case for case in load_version(workspace, newest).cases if case.must_pass)
        if unheld := [c.id for c in due if (c.id, c.question, c.references) not in held]:
            yield (
                f"Golden {newest} has must-pass cases that this gate did not hold it to: "
                f"{some(unheld)}. Try them with `rag-eval eval {config} --golden {newest}`."
            )

    def _differences(self, run: Run) -> Iterator[str]:
        old, new = self._before.info, run.info
        if old.snapshot != new.snapshot:
            if diff := corpus_diff(self._engine.store, old.snapshot, new.snapshot):
                yield f"corpus: {diff} ({some([*diff.changed, *diff.removed, *diff.added])})"
            else:
                yield f"corpus: snapshot {old.snapshot} is now {new.snapshot}"
        yield from new.fingerprint.differences_from(old.fingerprint)
