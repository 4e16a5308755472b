"""A gate run: evaluate a config, and hold it against its baseline."""

from rag_eval_pipeline.corpus.quotes import count_states
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.runs import Baseline, Run
from rag_eval_pipeline.domain.verdicts import Basis, Verdict
from rag_eval_pipeline.gates.rule import decide, run_gate
from rag_eval_pipeline.release.bench import Bench
from rag_eval_pipeline.store.releases import record_verdict


def gate(bench: Bench, config: str) -> Verdict:
    bench.reference(config)  # without a baseline, stop before the slow part
    return give_verdict(bench, bench.evaluator(config).run())


def give_verdict(bench: Bench, run: Run) -> Verdict:
    """Judge a stored run against its config's baseline, and store the verdict."""
    verdict = compare_runs(bench, bench.reference(run.info.config), run)
    record_verdict(bench.workspace.store, verdict)
    return verdict


def compare_runs(bench: Bench, baseline: Baseline, run: Run) -> Verdict:
    info, before = run.info, baseline.run
    if info.golden.hash != before.info.golden.hash:
        raise UserError(
            f"This run is on golden {info.golden.name}, but the baseline pins "
            f"{before.info.golden.name}. Evaluate '{info.config}' again."
        )
    if not bench.scorer.is_current(run):
        raise UserError(
            f"The judge or the metrics changed since this run. Evaluate '{info.config}' again."
        )
    notes = []
    if info.golden.provisional:
        notes.append(f"Golden {info.golden.name} is provisional: nobody has reviewed its cases.")
    if reason := baseline.promotion.reason:
        notes.append(f"{baseline.promotion.by} promoted the baseline with the reason: {reason}")
    if not bench.scorer.is_current(before):
        before = bench.scorer.rescore(bench.pinned(before.info.golden).cases, before)
        notes.append(
            "The judge or the metrics differ from the baseline's, so its replies were scored "
            f"again. Save that with `rag-eval rescore {before.info.config}`."
        )
    checks = run_gate(bench.policy, before, run)
    decision, reason = decide(checks)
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
        cases_used=len(run.results),
        evidence=count_states(item.state for result in run.results for item in result.findings),
        checks=tuple(checks),
        notes=tuple(notes),
        basis=Basis(
            fingerprint=info.fingerprint.id,
            corpus=info.snapshot,
            golden=info.golden.hash,
            judge=info.scoring.id,
            baseline=baseline.hash,
            gates=bench.policy.id,
        ),
    )
