"""Whether a run says enough for its scores to be believed."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from rag_eval_pipeline.domain.figures import percents
from rag_eval_pipeline.domain.runs import CaseResult, Run, sources_shown
from rag_eval_pipeline.domain.scores import Status
from rag_eval_pipeline.domain.verdicts import Check, Gate, Outcome
from rag_eval_pipeline.gates.policy import Policy
from rag_eval_pipeline.metrics.metric import Metric
from rag_eval_pipeline.metrics.scoring import WHY_UNSEEN, unseen
from rag_eval_pipeline.settings.project import Settings
from rag_eval_pipeline.stats.significance import ROUNDING

_IN_ALL = {
    "the case has no": "no case has",
    "the case is": "every case is",
    "the reply does not report": "no reply reports",
}
_OF_ALL = re.compile("|".join(_IN_ALL))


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


def why_no_value(metric: Metric, results: Sequence[CaseResult]) -> str | None:
    """A clause, if no case has a value on the metric and none failed to get one."""
    scores = [result.scores[metric.name] for result in results if result.attempt.reply]
    if not scores or any(score.status is not Status.NOT_APPLICABLE for score in scores):
        return None
    reasons = Counter(score.reason for score in scores)
    # What the system lacks is the cause even where the metric applies to few cases.
    reason = min(reasons, key=lambda text: (str(text).startswith("the case"), -reasons[text]))
    if str(reason).startswith("the case") and any(r.scores[metric.name].failed for r in results):
        return "the system failed on each case that it applies to"
    return _OF_ALL.sub(lambda match: _IN_ALL[match[0]], reason or "it applies to no case")


def unmeasured_gates(policy: Policy, baseline: Sequence[CaseResult]) -> Iterator[str]:
    """The gates that can never have a value against this baseline, and what follows from that."""
    rules = policy.rules(baseline)
    for rule in rules:
        if why := why_no_value(rule.metric, baseline):
            result = "be undecided" if rule.limits.severity == "block" else "warn"
            yield (
                f"The gate on {rule.metric.name} can never have a value, since {why}. Every "
                f"verdict will {result} until that changes, or `gates` is set without it."
            )
    if policy.settings.gates is not None:
        return
    gated, left_out = {rule.metric.name for rule in rules}, defaultdict(list)
    for metric in policy.metrics:
        labelled = metric.from_labels or "reference" in metric.judge_reads
        # What the replies lack is among the run's own warnings.
        due = labelled and metric.name not in gated and not unseen(metric, baseline[0])
        if due and (why := why_no_value(metric, baseline)):
            left_out[why].append(metric.name)
    yield from (f"Not gated, since {why}: {', '.join(names)}." for why, names in left_out.items())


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
    had = any(c.text for result in baseline.results for c in result.attempt.contexts)
    if had and sources_shown(run.results) != "text" and not any(r.ranks_known for r in run.results):
        reason = (
            f"The baseline had contexts, and now {WHY_UNSEEN[sources_shown(run.results)]}. Return "
            f"them again, or accept that with `rag-eval promote {run.info.config} --reason`."
        )
        outcome = Outcome.REGRESSION
        return [Check(metric="context_text", gate=Gate.COVERAGE, outcome=outcome, reason=reason)]
    before = {result.case_id: result for result in baseline.results}
    rises = {
        result.case_id: _rise_in_textless(before[result.case_id], result) for result in run.results
    }
    if (share := sum(rises.values()) / len(rises)) <= ROUNDING:
        return []
    more, _ = percents(share, settings.max_error_rate)
    found = f"{more} more contexts than the baseline's have an id but none of its text"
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
    over, (_, most) = share > limit + ROUNDING, percents(share, limit)
    return Check(
        metric=name,
        gate=Gate.COVERAGE,
        outcome=Outcome.INCOMPLETE if over else Outcome.UNCHANGED,
        reason=f"{found}, over the limit of {most}. {remedy}" if over else f"{found}.",
        candidate=share,
        tolerance=limit,
        ceiling=limit,
    )
