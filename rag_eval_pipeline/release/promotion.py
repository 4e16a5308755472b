"""Moving a baseline."""

import math

from rag_eval_pipeline.domain.base import Record, now
from rag_eval_pipeline.domain.cases import GoldenSet
from rag_eval_pipeline.domain.errors import Refused, UserError
from rag_eval_pipeline.domain.provenance import GOLDEN
from rag_eval_pipeline.domain.runs import Baseline, Promotion, Run
from rag_eval_pipeline.domain.verdicts import Verdict
from rag_eval_pipeline.engine import Engine
from rag_eval_pipeline.gates.comparison import breach, breach_remedy
from rag_eval_pipeline.gates.coverage import run_checks, too_many_errors, unmeasured_gates
from rag_eval_pipeline.metrics.summaries import summarise, value_of
from rag_eval_pipeline.release.gating import GateRun
from rag_eval_pipeline.store.baselines import baseline_path, load_baseline, write_baseline
from rag_eval_pipeline.store.git import current_user, git
from rag_eval_pipeline.store.history import later_stop
from rag_eval_pipeline.store.releases import record_promotion, was_promoted
from rag_eval_pipeline.store.runs import latest_full_run, load_run


class Shift(Record):
    """One metric across a move to another golden version."""

    metric: str
    baseline: float | None
    on_old_cases: float | None
    """Today's system on the old version: its distance from `baseline` is the system's doing."""
    on_new_cases: float | None
    """Today's system on the new version: its distance from `on_old_cases` is the set's doing."""


class Promoted(Baseline):
    shifts: tuple[Shift, ...] = ()
    """Empty unless the golden version changed."""
    breaches: tuple[str, ...] = ()
    """A sentence for each floor or ceiling by which the gate would block this very run."""
    gated: tuple[str, ...] = ()
    """The metrics that the gate will hold against this baseline."""
    unmeasured: tuple[str, ...] = ()
    """A sentence for each gate that can never have a value."""
    floors: dict[str, float] = {}
    """Suggested for the judged metrics that have none: the low end of this run's 95% interval."""


def promote(
    engine: Engine,
    config: str,
    *,
    reason: str | None = None,
    golden: str | None = None,
    give_reason: str = "add --reason",
) -> Promoted:
    """Make a current, complete run the baseline. Replacing one needs a pass, or a reason.

    `give_reason` tells whoever is refused how to give one.
    """
    _require_a_reader(engine, config)
    workspace, old = engine.workspace, engine.baseline(config)
    reason = (reason or "").strip() or None
    if not (old or reason):
        _require_no_predecessor(engine, config, give_reason)
    pinned = engine.pinned(old.run.info.golden) if old else None
    target = pinned if pinned and not golden else engine.golden(config, golden)
    run = current_run(engine, config, target)
    if gaps := gaps_in(engine, run):
        raise Refused(f"'{config}' was not promoted, since its run is not complete. {gaps[0]}")
    shifts: tuple[Shift, ...] = ()
    if old and pinned:
        gate_run = GateRun(engine, config, old)
        moving = pinned.manifest.hash != target.manifest.hash
        on_old_cases = current_run(engine, config, pinned) if moving else run
        if not reason:
            verdict = gate_run.earlier_verdict(on_old_cases) or gate_run.verdict(on_old_cases)
            _require_pass(verdict, give_reason)
        if moving:
            shifts = _shifts(engine, gate_run.score_baseline(), on_old_cases, run)
    promotion = Promotion(
        by=current_user(workspace.root), at=now(), reason=reason, replaces=old.hash if old else None
    )
    baseline = _replace(engine, config, old, promotion, run)
    record_promotion(workspace.store, baseline)
    return Promoted(
        **dict(baseline),
        shifts=shifts,
        breaches=_breaches(engine, run),
        gated=tuple(rule.metric.name for rule in engine.policy.rules(run.results)),
        unmeasured=tuple(unmeasured_gates(engine.policy, run.results)),
        floors=_floors(engine, run),
    )


def rescore(engine: Engine, config: str) -> Baseline:
    """Score a baseline's stored replies with today's judge and metrics, and save that."""
    if (old := engine.baseline(config)) is None:
        engine.workspace.config(config)
        raise UserError(f"'{config}' has no baseline. Make one with `rag-eval promote {config}`.")
    run = engine.scorer.rescore(engine.pinned(old.run.info.golden).cases, old.run)
    if gaps := gaps_in(engine, run):
        raise Refused(f"The baseline was left as it is, since the new scores have gaps. {gaps[0]}")
    return _replace(engine, config, old, old.promotion, run)


def current_run(engine: Engine, config: str, golden: GoldenSet) -> Run:
    """The config's latest run, if it is complete and nothing has changed since; else a new one."""
    info = latest_full_run(engine.store, config, golden.manifest.hash)
    if (
        info is not None
        and info.golden == golden.manifest
        and not engine.changes_since(config, info.provenance.without(GOLDEN))
        and not later_stop(engine.store, config, info.id, info.created_at)
        and engine.scorer.is_current(run := load_run(engine.store, info))
        and not gaps_in(engine, run)
    ):
        return run
    return engine.evaluator(config, golden).run()


def _require_a_reader(engine: Engine, config: str) -> None:
    owner = engine.compared_to(config)
    if config not in map(engine.compared_to, engine.settings.configs):
        raise Refused(
            f"'{config}' was not promoted: it is gated against '{owner}', so no gate would read "
            f"its baseline. Remove its `compare_to`, or promote '{owner}' with its settings."
        )


def _require_no_predecessor(engine: Engine, config: str, give_reason: str) -> None:
    """Deleting a baseline must not be a quiet way of accepting a drop."""
    path = baseline_path(engine.workspace, config)
    in_git = git(engine.workspace.root, "rev-list", "-1", "HEAD", "--", str(path))
    if in_git or was_promoted(engine.store, config):
        raise Refused(
            f"'{config}' was not promoted: it has had a baseline, and baselines/{path.name} is "
            f"gone. Restore that from git or, to start afresh, {give_reason} and say why."
        )


def _require_pass(verdict: Verdict, give_reason: str) -> None:
    if not verdict.passed:
        raise Refused(
            f"'{verdict.config}' was not promoted: against its baseline it is {verdict.verdict}. "
            f"{verdict.reason}\nTo accept that, {give_reason} and say why."
        )


def _breaches(engine: Engine, run: Run) -> tuple[str, ...]:
    return tuple(
        f"{found[1]} The gate will block even an unchanged system. {breach_remedy(rule)}"
        for rule in engine.policy.rules(run.results)
        if rule.limits.severity == "block"
        and (found := breach(rule, value_of(rule.metric, run.results)))
    )


def _floors(engine: Engine, run: Run) -> dict[str, float]:
    """A tolerance lets a system sink a little with each promotion. A floor stops that."""
    floors = {}
    for rule in engine.policy.rules(run.results):
        metric, limits = rule.metric, rule.limits
        wanted = metric.judge_reads and metric.bounded and metric.higher_is_better
        found = summarise(metric, run.results) if wanted and limits.floor is None else None
        if found and found.ci and found.value and limits.tolerance:
            low = min(found.ci[0], found.value - limits.tolerance.of(found.value))
            floors[metric.name] = math.floor(100 * low) / 100
    return {name: floor for name, floor in floors.items() if floor > 0}


def _shifts(engine: Engine, *runs: Run) -> tuple[Shift, ...]:
    rows = ((m.name, [value_of(m, run.results) for run in runs]) for m in engine.policy.metrics)
    return tuple(
        Shift(metric=name, baseline=values[0], on_old_cases=values[1], on_new_cases=values[2])
        for name, values in rows
        if any(value is not None for value in values)
    )


def gaps_in(engine: Engine, run: Run) -> list[str]:
    settings = engine.settings
    whole = (check.reason for check in run_checks(run, settings) if check.decision != "pass")
    each = (
        too_many_errors(rule.metric, run.results, settings.max_error_rate)
        for rule in engine.policy.rules(run.results)
    )
    return [gap for gap in (*whole, *each) if gap]


def _replace(
    engine: Engine, config: str, old: Baseline | None, promotion: Promotion, run: Run
) -> Baseline:
    workspace = engine.workspace
    with workspace.records_lock:
        if load_baseline(workspace, config) != old:
            raise Refused("The baseline was moved by someone else meanwhile. Run this again.")
        return write_baseline(workspace, config, promotion, run)
