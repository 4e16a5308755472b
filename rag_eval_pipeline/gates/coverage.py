"""Whether a run says enough for its scores to be believed."""

from collections import Counter
from collections.abc import Sequence

from rag_eval_pipeline.domain.runs import CaseResult, Run
from rag_eval_pipeline.domain.scores import Status
from rag_eval_pipeline.domain.verdicts import Check, Gate, Outcome
from rag_eval_pipeline.metrics.metric import Metric
from rag_eval_pipeline.settings.project import Settings
from rag_eval_pipeline.stats.significance import ROUNDING


def too_many_errors(metric: Metric, results: Sequence[CaseResult], limit: float) -> str | None:
    """A sentence on the metric's errors, if they are over `limit` of its applicable cases."""
    scores = [result.scores[metric.name] for result in results]
    applicable = sum(score.status is not Status.NOT_APPLICABLE for score in scores)
    reasons = Counter(score.reason for score in scores if score.failed)
    if reasons.total() <= limit * applicable + ROUNDING:
        return None
    return (
        f"{metric.name} failed on {reasons.total()} of {applicable} cases, "
        f"most often with: {reasons.most_common(1)[0][0]}."
    )


def run_checks(run: Run, settings: Settings) -> list[Check]:
    """What must hold of the run as a whole, whichever metrics are gated."""
    results = run.results
    errors = Counter(result.attempt.error for result in results if result.attempt.reply is None)
    labelled = sum(bool(result.findings) for result in results)
    outdated = sum(result.outdated for result in results)
    checks = [
        _share(
            "system_errors",
            errors.total() / len(results),
            settings.max_error_rate,
            f"The system failed on {errors.total()} of {len(results)} cases",
            f"Most often: {errors.most_common(1)[0][0]}." if errors else "",
        ),
        _share(
            "outdated_cases",
            outdated / max(1, labelled),
            settings.max_outdated,
            f"{outdated} of {labelled} labelled cases quote text that was since reworded",
            "Review them with `rag-eval review`, then freeze and promote to the new version.",
        ),
    ]
    if behind := [result.case_id for result in results if result.stale]:
        checks.append(_stale_contexts(run, behind, settings))
    if stale := run.info.stale_versions:
        reason = (
            f"The system has indexed corpus version {', '.join(stale[:3])}, but today's is "
            f"{run.info.snapshot}. Re-index it, and run this again."
        )
        checks.append(incomplete("corpus_version", reason))
    return checks


def text_checks(baseline: Run, run: Run, settings: Settings) -> list[Check]:
    """Ids earn credit, and stand for their documents, even where the text has been lost."""
    before = {result.case_id: result for result in baseline.results}
    rises = {
        result.case_id: _rise_in_textless(before[result.case_id], result) for result in run.results
    }
    if (share := sum(rises.values()) / len(rises)) <= ROUNDING:
        return []
    found = f"{share:.0%} more contexts than the baseline's have an id but none of its text"
    remedy = f"`rag-eval check {run.info.config}` shows how they are read."
    check = _share("context_text", share, settings.max_error_rate, found, remedy)
    return [check.model_copy(update={"worse_cases": tuple(c for c in rises if rises[c] > 0)[:10]})]


def _rise_in_textless(old: CaseResult, new: CaseResult) -> float:
    then, now = old.textless, new.textless or ()
    if then is None:
        # Such a run does not show which text was filled in, only which is not in the corpus.
        then = tuple(rank for rank, f in enumerate(old.freshness, 1) if f == "unknown")
        now = tuple(rank for rank in now if "unknown" in new.freshness[rank - 1 : rank])
    return len(now) / (len(new.attempt.contexts) or 1) - len(then) / (
        len(old.attempt.contexts) or 1
    )


def incomplete(name: str, reason: str) -> Check:
    return Check(metric=name, gate=Gate.COVERAGE, outcome=Outcome.INCOMPLETE, reason=reason)


def _stale_contexts(run: Run, behind: Sequence[str], settings: Settings) -> Check:
    limit, remedy = settings.max_stale, "Re-index the system, and run this again."
    # A recording has no index to bring up to date. It ages with the corpus, as labels do.
    if (config := settings.configs.get(run.info.config)) and config.replayed:
        limit, remedy = max(limit, settings.max_outdated), "Record the replies again."
    found = f"{len(behind)} of {len(run.results)} replies hold text that has left the corpus"
    check = _share("stale_contexts", len(behind) / len(run.results), limit, found, remedy)
    outcome = Outcome.MARGINAL if check.decision == "pass" else check.outcome
    return check.model_copy(update={"outcome": outcome, "worse_cases": tuple(behind[:10])})


def _share(name: str, share: float, limit: float, found: str, remedy: str) -> Check:
    over = share > limit + ROUNDING
    return Check(
        metric=name,
        gate=Gate.COVERAGE,
        outcome=Outcome.INCOMPLETE if over else Outcome.UNCHANGED,
        reason=f"{found}, over the limit of {limit:.0%}. {remedy}" if over else f"{found}.",
        candidate=share,
        tolerance=limit,
    )
