"""Running a config over the cases of a golden version."""

import os
import platform
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from uuid import uuid4

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.corpus.matching import find_evidence, with_text
from rag_eval_pipeline.corpus.snapshots import is_current
from rag_eval_pipeline.domain.base import digest, now
from rag_eval_pipeline.domain.cases import Case, GoldenSet
from rag_eval_pipeline.domain.replies import Attempt
from rag_eval_pipeline.domain.runs import FULL, CaseResult, Run, RunInfo
from rag_eval_pipeline.evaluation.scorer import Scorer
from rag_eval_pipeline.store.golden import record_golden
from rag_eval_pipeline.store.runs import record_run
from rag_eval_pipeline.store.workspace import Workspace
from rag_eval_pipeline.systems.fingerprints import fingerprint_of
from rag_eval_pipeline.systems.opening import open_system


@dataclass(frozen=True)
class Evaluator:
    """One config on one corpus and golden version. `run` is the other four methods in turn."""

    workspace: Workspace
    config: str
    corpus: Corpus
    golden: GoldenSet
    scorer: Scorer

    def run(self) -> Run:
        """Evaluate every case, and store the run."""
        info, cases = self.begin(), self.golden.cases
        return self.finish(info, self.score(cases, self.ask(cases)))

    def begin(self, scope: str = FULL) -> RunInfo:
        """What the run is made from. Taken first, so that an edit during the run outdates it."""
        return RunInfo(
            id=uuid4().hex[:12],
            config=self.config,
            created_at=now(),
            scope=scope,
            golden=self.golden.manifest,
            snapshot=self.corpus.snapshot.id,
            fingerprint=fingerprint_of(self.workspace, self.workspace.config(self.config)),
            scoring=self.scorer.scoring,
            metrics=tuple(self.scorer.metrics),
            machine=digest(platform.node(), platform.machine(), os.cpu_count()),
        )

    def ask(self, cases: Sequence[Case]) -> list[Attempt]:
        """An attempt for each case, in the cases' order."""
        attempts = {}
        with (
            closing(open_system(self.workspace, self.config, self.corpus)) as system,
            self.workspace.progress(f"Asking {self.config}", len(cases)) as advance,
        ):
            for attempt in system.ask(cases):
                attempts[attempt.case_id] = attempt
                advance(1)
        return [attempts[case.id] for case in cases]

    def score(self, cases: Sequence[Case], attempts: Sequence[Attempt]) -> tuple[CaseResult, ...]:
        results = [self._match(*pair) for pair in zip(cases, attempts, strict=True)]
        return self.scorer.score(cases, results)

    def finish(self, info: RunInfo, results: Sequence[CaseResult]) -> Run:
        replies = (result.attempt.reply for result in results)
        versions = {reply.corpus_version for reply in replies if reply and reply.corpus_version}
        stale = sorted(
            v for v in versions if not is_current(self.workspace, self.corpus.snapshot, v)
        )
        run = Run(
            info=info.model_copy(update={"stale_versions": tuple(stale)}), results=tuple(results)
        )
        record_golden(self.workspace.store, self.golden)
        record_run(self.workspace.store, run)
        return run

    def _match(self, case: Case, attempt: Attempt) -> CaseResult:
        reply = attempt.reply and with_text(attempt.reply, self.corpus)
        return CaseResult(
            attempt=attempt.model_copy(update={"reply": reply}),
            type=case.type,
            findings=find_evidence(case, reply.contexts if reply else (), self.corpus),
        )
