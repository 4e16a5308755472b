"""A config's latest run, the baseline beside it, and every reason not to take it at its word."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from rag_eval_pipeline.domain.cases import Case, GoldenSet, Manifest
from rag_eval_pipeline.domain.causes import CaseOutcome
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.provenance import BASELINE, GATES, GOLDEN, JUDGE, METRICS
from rag_eval_pipeline.domain.rulings import Rulings
from rag_eval_pipeline.domain.runs import FAST, FULL, RETRIEVAL_ONLY, CaseResult, Run, together
from rag_eval_pipeline.domain.verdicts import Check, Verdict
from rag_eval_pipeline.engine import Engine
from rag_eval_pipeline.gates.caveats import provisional_note, scope_notes
from rag_eval_pipeline.gates.outcomes import by_case, outcomes_of
from rag_eval_pipeline.gates.overruling import Overruling
from rag_eval_pipeline.golden.versions import version_of
from rag_eval_pipeline.metrics.metric import Metric
from rag_eval_pipeline.store.golden import stored_cases
from rag_eval_pipeline.store.history import PastRun
from rag_eval_pipeline.store.releases import compared_with, verdict_of
from rag_eval_pipeline.store.runs import a_stale_case, load_run, run_info

Doubt = tuple[str, str]
"""A few words that go wherever the result does, and a sentence that explains them."""


@dataclass(frozen=True)
class RunSummary:
    engine: Engine
    golden: GoldenSet
    run: Run
    """As the gate read it: with all its repeats, and with people's rulings applied."""
    rulings: Rulings
    verdict: Verdict | None = None
    before: Run | None = None
    """The baseline, on the same cases and by the same judge; None where there is no such one."""
    earlier: PastRun | None = None
    """The last run with a verdict, where this one has none."""

    @property
    def config(self) -> str:
        return self.run.info.config

    @cached_property
    def cases(self) -> dict[str, Case]:
        return {case.id: case for case in self.golden.cases}

    @cached_property
    def results(self) -> dict[str, list[CaseResult]]:
        return by_case(self.run.results)

    @cached_property
    def baseline_results(self) -> dict[str, CaseResult]:
        return {result.case_id: result for result in self.before.results} if self.before else {}

    @cached_property
    def metrics(self) -> list[Metric]:
        return known_metrics(self.engine, self.run.info.metrics)

    @cached_property
    def gated(self) -> list[Metric]:
        """What the verdict was given on; without one, what a gate would look at today."""
        if self.verdict:
            names = {check.metric for check in self.verdict.checks}
        else:
            rules = self.engine.policy.rules((self.before or self.run).results)
            names = {rule.metric.name for rule in rules}
        return [metric for metric in self.metrics if metric.name in names]

    @cached_property
    def outdated(self) -> str | None:
        """Why the result no longer speaks for the project as it stands."""
        engine, info, verdict = self.engine, self.run.info, self.verdict
        if verdict:
            # Under `--against`, those were the git ref's, whatever this branch holds.
            changes = engine.outdates(
                verdict, *([GOLDEN, JUDGE, BASELINE, GATES] if verdict.against else [])
            )
        else:
            then = replace(info.provenance, at=None).without(GOLDEN, METRICS)
            changes = engine.changes_since(self.config, then)
        return f"This no longer holds, as {'; '.join(changes)}." if changes else None

    @cached_property
    def outcomes(self) -> dict[str, CaseOutcome]:
        """The verdict's own. A run without them is put through the gate's reckoning."""
        found = self.verdict.cases if self.verdict else ()
        old = list(self.baseline_results.values())
        found = found or outcomes_of(self.run.results, old, self.gated, list(self.checks.values()))
        return {outcome.id: outcome for outcome in found}

    @cached_property
    def checks(self) -> dict[tuple[str, str], Check]:
        """By metric and slice."""
        return {(c.metric, c.slice): c for c in self.verdict.checks} if self.verdict else {}

    @property
    def doubts(self) -> list[Doubt]:
        info, doubts = self.run.info, []
        if self.outdated:
            doubts.append(("out of date", f"{self.outdated} Run `rag-eval gate {self.config}`."))
        if info.scope != FULL:
            doubts.append(("partial", f"{self._extent} It cannot authorise a deploy."))
        if info.golden.provisional:
            unreviewed = f"Golden {info.golden.name} was frozen without review"
            doubts.append(("provisional", f"{unreviewed}, so its labels may be wrong."))
        if info.stale_versions or any(result.stale for result in self.run.results):
            doubts.append(("stale index", "Some replies rest on an older corpus. Re-index."))
        return doubts

    @property
    def caveats(self) -> list[str]:
        """The verdict's notes that `doubts` already covers."""
        info, total = self.run.info, len(self.golden.gated.cases)
        notes = scope_notes(info.scope, len(self.results), total)
        return [provisional_note(info.golden.name), *notes] if info.golden.provisional else notes

    @property
    def _extent(self) -> str:
        used, total = len(self.results), len(self.golden.gated.cases)
        parts = {
            FAST: f"This was a fast run, on {used:,} of {total:,} cases.",
            RETRIEVAL_ONLY: "Answers were not checked.",
        }
        scopes = self.run.info.scope.split("+")
        return " ".join(parts.get(scope, f"This run was on {scope} cases.") for scope in scopes)


def latest_summary(engine: Engine, config: str, past: Sequence[PastRun]) -> RunSummary | None:
    """The newest run counts, so an earlier pass never stands in for it.

    Only a trial that no gate would read, on another golden version or split, is passed over.
    """
    store, baseline = engine.store, engine.reference_if_any(config)
    pinned = baseline and baseline.run.info.golden.hash
    if not (own := [run for run in past if run.info.config == config]):
        return None
    gateable = [r for r in own if r.verdict or (r.info.golden.hash, r.info.scope) == (pinned, FULL)]
    last = (gateable or own)[-1]
    repeats = filter(None, (run_info(store, name) for name in last.repeats or [last.info.id]))
    run = together([load_run(store, info) for info in repeats])
    if verdict := verdict_of(store, run.info.id):
        return summary_of(engine, run, verdict, compared_with(store, run.info.id))
    before = baseline.run if baseline and _comparable(baseline.run, run) else None
    earlier = next((run for run in reversed(own) if run.verdict), None)
    return replace(summary_of(engine, run, None, before), earlier=earlier)


def summary_of_one(engine: Engine, past: PastRun, case_id: str) -> RunSummary | None:
    """Enough of a full run to show one case. None where its verdict does not tell the rest."""
    store, info = engine.store, past.info
    verdict = verdict_of(store, info.id) if info.scope == FULL else None
    if not (verdict and (verdict.cases or verdict.passed)):
        return None
    repeats = [own for name in past.repeats if (own := run_info(store, name))] or [info]
    ids = [case_id, *a_stale_case(store, past.repeats or [info.id])]
    run = together([load_run(store, own, ids) for own in repeats])
    golden = GoldenSet(manifest=info.golden, cases=stored_cases(store, info.golden.hash, ids))
    return summary_of(engine, run, verdict, compared_with(store, info.id, ids), golden)


def summary_of(
    engine: Engine,
    run: Run,
    verdict: Verdict | None = None,
    before: Run | None = None,
    golden: GoldenSet | None = None,
) -> RunSummary:
    """Under the rulings that the verdict met; without one, under today's."""
    golden = golden or _golden(engine, run.info.golden)
    rulings = Rulings(verdict.rulings) if verdict else engine.rulings
    people = Overruling(rulings, golden.cases, known_metrics(engine, run.info.metrics))
    return RunSummary(
        engine, golden, people.run(run), rulings, verdict, before and people.run(before)
    )


def known_metrics(engine: Engine, names: Iterable[str]) -> list[Metric]:
    """A run may hold scores of a custom metric that the settings no longer define."""
    metrics = []
    for name in names:
        with suppress(UserError):
            metrics.append(engine.policy.table[name])
    return metrics


def _golden(engine: Engine, manifest: Manifest) -> GoldenSet:
    """The store's copy serves where the version came from a git ref, or its file is gone."""
    with suppress(UserError):
        if (golden := version_of(engine.workspace, manifest)).manifest.hash == manifest.hash:
            return golden
    return GoldenSet(manifest=manifest, cases=stored_cases(engine.store, manifest.hash))


def _comparable(baseline: Run, run: Run) -> bool:
    old, new = baseline.info, run.info
    return (
        old.id != new.id
        and new.scope == FULL
        and old.golden.hash == new.golden.hash
        and old.scoring.is_like(new.scoring)
        and set(new.metrics) <= set(old.metrics)
    )
