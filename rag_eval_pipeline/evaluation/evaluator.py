"""Running a config over the cases of a golden version."""

import os
import platform
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self
from uuid import uuid4

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.domain.base import digest, now
from rag_eval_pipeline.domain.cases import Case, GoldenSet
from rag_eval_pipeline.domain.replies import Attempt
from rag_eval_pipeline.domain.runs import FULL, Baseline, CaseResult, Run, RunInfo
from rag_eval_pipeline.domain.spending import OverBudgetError, Spending
from rag_eval_pipeline.evaluation.independence import same_model_warnings
from rag_eval_pipeline.evaluation.inspection import (
    match,
    source_warnings,
    stale_versions,
    with_freshness,
)
from rag_eval_pipeline.evaluation.resuming import forget_interrupted, saved_replies
from rag_eval_pipeline.evaluation.scorer import Scorer
from rag_eval_pipeline.gates.must_pass import failing
from rag_eval_pipeline.gates.overruling import Overruling
from rag_eval_pipeline.gates.policy import Policy
from rag_eval_pipeline.store.golden import record_golden
from rag_eval_pipeline.store.journal import Journal
from rag_eval_pipeline.store.rulings import load_rulings
from rag_eval_pipeline.store.runs import record_run, record_start
from rag_eval_pipeline.store.workspace import Workspace
from rag_eval_pipeline.systems.adapter import Setup, adapter_of
from rag_eval_pipeline.systems.asking import Respondent


@dataclass
class Evaluator:
    """One config on one corpus and golden version. `run` is `begin`, `evaluate` and `finish`.

    Inside a `with` block the system stays up from one `ask` to the next.
    """

    workspace: Workspace
    config: str
    corpus: Corpus
    golden: GoldenSet
    scorer: Scorer
    policy: Policy
    baseline: Baseline | None = None
    """Only to recognise text that was in the corpus then."""
    prepared: bool = False
    """Whether the config's `prepare` has run for this evaluation, here or in another process."""

    def __post_init__(self) -> None:
        self.adapter = adapter_of(self.workspace, self.config)
        self.imports: dict[str, str] = {}
        self._spent_before: dict[str, Spending] = {}
        self._system: Respondent | None = None
        self._holders = 0
        self._journal: Journal | None = None
        self._saved: dict[str, Attempt] = {}

    def __enter__(self) -> Self:
        self._holders += 1
        return self

    def __exit__(self, *failure: object) -> None:
        self._holders -= 1
        if self._system and not self._holders:
            self._system.close()
            self._system = None

    def run(self, scope: str = FULL, *, resume: bool = False) -> Run:
        """Evaluate every case, and store the run."""
        return self.finish(self.begin(scope, resume=resume), self.evaluate(self.golden.cases))

    def begin(self, scope: str = FULL, *, resume: bool = False) -> RunInfo:
        """What the run is made from. Taken first, so that an edit during the run outdates it.

        From here to `finish`, replies are saved as they arrive. With `resume`, those that an
        interrupted run saved are not asked for again.
        """
        info, self._spent_before = self.describe(scope), dict(self.workspace.meter.spent)
        record_start(self.workspace.store, info)
        info, self._saved = saved_replies(self.workspace, info) if resume else (info, {})
        if self._prepare():
            # What `prepare` wrote is part of the system that will answer.
            info = info.model_copy(update={"fingerprint": self.adapter.fingerprint(self.workspace)})
        self._journal = Journal.start(self.workspace, info)
        self.imports |= info.imports
        return info

    def evaluate(
        self, cases: Sequence[Case], *, fresh: bool = False, beside: Sequence[CaseResult] = ()
    ) -> tuple[CaseResult, ...]:
        """`ask` and `score`, and both once more for each must-pass case that fails."""
        with self:
            results = self.score(cases, self.ask(cases, fresh=fresh), fresh=fresh, beside=beside)
            due = (result for case, result in zip(cases, results, strict=True) if case.must_pass)
            people = Overruling(load_rulings(self.workspace), cases, self.policy.metrics)
            failed = failing(self.policy.rules(results), people.results(due))
            whole = [*beside, *results]
            again = [case for case in cases if case.id in failed]
            rechecks = self.score(again, self.ask(again, fresh=True), fresh=True, beside=whole)
        by_id = {result.case_id: result for result in rechecks}
        return tuple(r.model_copy(update={"recheck": by_id.get(r.case_id)}) for r in results)

    def ask(self, cases: Sequence[Case], *, fresh: bool = False) -> list[Attempt]:
        """An attempt for each case, in the cases' order.

        With `fresh` the system really answers again: nothing cached or saved is used, and the
        attempts are not saved for a resumed run.
        """
        attempts = {} if fresh else dict(self._saved)
        if missing := [case for case in cases if case.id not in attempts]:
            self._prepare()
            with self, self.workspace.progress(f"Asking {self.config}", len(missing)) as advance:
                for attempt in self._open().ask(missing, fresh=fresh):
                    attempts[attempt.case_id] = attempt
                    self._note_imports(self._open().imports)
                    # A failure is not saved: it may be the interruption itself.
                    if self._journal and attempt.reply and not fresh:
                        self._journal.add(attempt)
                    self._count_cost(attempt)
                    advance(1)
        return [attempts[case.id] for case in cases]

    def score(
        self,
        cases: Sequence[Case],
        attempts: Sequence[Attempt],
        *,
        fresh: bool = False,
        beside: Sequence[CaseResult] = (),
    ) -> tuple[CaseResult, ...]:
        """The options are those of `Scorer.score`. Nothing is stored."""
        results = [match(*pair, self.corpus) for pair in zip(cases, attempts, strict=True)]
        return self.scorer.score(cases, results, fresh=fresh, beside=beside)

    def finish(self, info: RunInfo, results: Sequence[CaseResult]) -> Run:
        """Note what casts doubt on the run as a whole, such as a stale index, and store it."""
        workspace, corpus, cases = self.workspace, self.corpus, self.golden.cases
        results = with_freshness(workspace, corpus, self.baseline, cases, results)
        run = self.scorer.seal(cases, Run(info=info, results=results))
        found = {
            "spending": workspace.meter.since(self._spent_before),
            "stale_versions": stale_versions(workspace, corpus, results),
            "warnings": (
                *_unread(info),
                *self.adapter.mistakes(cases),
                *source_warnings(run.results, self.scorer.metrics.values()),
                *same_model_warnings(workspace, run, cases),
            ),
            "imports": dict(sorted(self.imports.items())),
        }
        run = run.model_copy(update={"info": run.info.model_copy(update=found)})
        record_golden(workspace.store, self.golden)
        record_run(workspace.store, run)
        if self._journal:
            self._journal.discard()
        forget_interrupted(self.workspace, info)
        self._journal, self._saved = None, {}
        return run

    def describe(self, scope: str = FULL, *, code: bool = True) -> RunInfo:
        """What a run that began here and now would be made from."""
        return RunInfo(
            id=uuid4().hex[:12],
            config=self.config,
            created_at=now(),
            scope=scope,
            golden=self.golden.manifest,
            snapshot=self.corpus.snapshot.id,
            fingerprint=self.adapter.fingerprint(self.workspace, code=code),
            scoring=self.scorer.scoring,
            metrics=tuple(self.scorer.metrics),
            machine=digest(platform.node(), platform.machine(), os.cpu_count()),
        )

    def _prepare(self) -> bool:
        """Run the config's `prepare`, once. True if it ran just now."""
        due, self.prepared = not self.prepared, True
        return due and self.adapter.rebuild(self.workspace, self.config, self.corpus.snapshot)

    def _note_imports(self, loaded: Mapping[str, str]) -> None:
        if new := {path: found for path, found in dict(loaded).items() if path not in self.imports}:
            self.imports |= new
            if self._journal:
                self._journal.note(self.imports)

    def _count_cost(self, attempt: Attempt) -> None:
        """What a user's own system says that it spent counts towards a cap, once it is known."""
        meter, reply = self.workspace.meter, attempt.reply
        if reply and reply.cost_usd and not self.adapter.cacheable:
            tokens = reply.usage.model_dump() if reply.usage else {}
            meter.record(
                f"configs.{self.config}", Spending(calls=1, cost_usd=reply.cost_usd, **tokens)
            )
            if meter.max_cost is not None and (spent := meter.total.cost_usd or 0) > meter.max_cost:
                raise OverBudgetError(
                    f"Stopped at ${spent:.4f}, since what '{self.config}' says it spent passed the "
                    f"cap of ${meter.max_cost:g}. Its replies are kept: add --resume to go on."
                )

    def _open(self) -> Respondent:
        if self._system is None:
            setup = Setup(self.workspace, self.config, self.corpus, self.golden.cases)
            self._system = self.adapter.open(setup)
        return self._system


def _unread(info: RunInfo) -> list[str]:
    warning = "The code could not be read, so this run cannot authorise a deploy"
    return [f"{warning} ({info.fingerprint.unread})."] if info.fingerprint.unread else []
