"""A gate run: evaluate a config, and hold it against its baseline."""

from contextlib import nullcontext
from dataclasses import dataclass
from typing import Literal

from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.runs import FULL, CaseResult, Run
from rag_eval_pipeline.domain.verdicts import FAST, RETRIEVAL_ONLY, Verdict
from rag_eval_pipeline.engine import Engine
from rag_eval_pipeline.gates.early_stopping import next_cases
from rag_eval_pipeline.gates.policy import RetrievalPolicy
from rag_eval_pipeline.gates.sample import GrowingSample
from rag_eval_pipeline.judges.registry import prefers_labels
from rag_eval_pipeline.release.base_ref import Standard, standard_at
from rag_eval_pipeline.release.caveats import scope_notes
from rag_eval_pipeline.release.trial import Trial
from rag_eval_pipeline.release.verdict_files import sealed
from rag_eval_pipeline.store.releases import record_comparison, record_verdict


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


def gate(engine: Engine, config: str, options: GateOptions | None = None) -> Verdict:
    options = options or GateOptions()
    with (
        nullcontext(Standard(engine))
        if options.against is None
        else standard_at(engine.workspace, options.against, config)
    ) as standard:
        engine = standard.engine
        if options.only:
            labels = prefers_labels(engine.workspace)
            engine = Engine(engine.workspace, RetrievalPolicy(engine.policy, prefer_labels=labels))
        trial = Trial(engine, config, engine.reference(config))
        with trial.evaluator:
            verdict = trial.verdict((_sampled if options.fast else _whole)(trial, options))
        record_comparison(engine.workspace.store, verdict.run_id, trial.before)
    notes = (*_caveats(options, verdict, trial), *standard.notes, *verdict.notes)
    told = {"notes": notes, "against": options.against, "accepted": standard.accepted}
    return _record(engine, verdict.model_copy(update=told))


def give_verdict(engine: Engine, run: Run) -> Verdict:
    """Judge a stored run against its config's baseline, unless the gate has done so already."""
    trial = Trial(engine, run.info.config, engine.reference(run.info.config))
    if earlier := trial.earlier_verdict(run):
        return earlier
    verdict = trial.verdict(run)
    record_comparison(engine.workspace.store, verdict.run_id, trial.before)
    return _record(engine, verdict)


def _whole(trial: Trial, options: GateOptions) -> Run:
    """Every case. Each repeat is stored as a run of its own, and the last stands for them all."""
    evaluator, results = trial.evaluator, list[CaseResult]()
    for _ in range(options.repeat):
        info = evaluator.begin(options.scope, resume=options.resume)
        scored = trial.evaluate(evaluator.golden.cases, fresh=options.repeat > 1)
        run = evaluator.finish(info, scored)
        results += run.results
    return run.model_copy(update={"results": tuple(results)})


def _sampled(trial: Trial, options: GateOptions) -> Run:
    evaluator, policy, results = trial.evaluator, trial.engine.policy, list[CaseResult]()
    sample = GrowingSample(evaluator.golden.cases, policy.settings.golden.seed)
    info = evaluator.begin(options.scope, resume=options.resume)
    while cases := next_cases(policy, trial.before, sample, results):
        results += trial.evaluate(cases, beside=results)
        if any(check.decision == "blocked" for check in trial.must_pass(results)):
            break
    run = evaluator.finish(info, results)
    return run.model_copy(update={"results": sample.scaled_up(run.results)})


def _caveats(options: GateOptions, verdict: Verdict, trial: Trial) -> list[str]:
    notes = scope_notes(options.scope, verdict.cases_used, len(trial.evaluator.golden.cases))
    if options.repeat > 1:
        notes.append(f"Each case's scores are the mean of {options.repeat} repeats.")
    return notes


def _record(engine: Engine, verdict: Verdict) -> Verdict:
    verdict = sealed(verdict)
    record_verdict(engine.workspace.store, verdict)
    return verdict
