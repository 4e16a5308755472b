"""What became of each case: the one reckoning behind a verdict's lists and counts."""

from collections import Counter
from collections.abc import Mapping, Sequence

from rag_eval_pipeline.domain.causes import CaseOutcome, Cause, CauseCount, Diagnosis
from rag_eval_pipeline.domain.runs import CaseResult
from rag_eval_pipeline.domain.verdicts import ALL_CASES, Check, Gate, Outcome
from rag_eval_pipeline.gates.diagnosis import diagnose
from rag_eval_pipeline.gates.must_pass import NAME as MUST_PASS
from rag_eval_pipeline.gates.pairs import Loss, losses_by_case
from rag_eval_pipeline.metrics.metric import Metric
from rag_eval_pipeline.metrics.summaries import by_slice


def outcomes_of(
    results: Sequence[CaseResult],
    baseline: Sequence[CaseResult],
    metrics: Sequence[Metric],
    checks: Sequence[Check] = (),
) -> tuple[CaseOutcome, ...]:
    """The cases that fail in either run, lost marks or stop the release, the most telling first.

    A case fails if any of its repeats does, since each of them pulls its mean down.
    """
    before = {result.case_id: result for result in baseline}
    losses = losses_by_case(metrics, checks, baseline, results)
    stopping = [(c, _behind(c, results, metrics, losses)) for c in checks if c.decision != "pass"]
    ranked = []
    for name, repeats in by_case(results).items():
        old, lost = before.get(name), losses.get(name, {})
        stops = tuple(check.label for check, culprits in stopping if name in culprits)
        retrieval_fell = any(m.gate is Gate.RETRIEVAL and m.name in lost for m in metrics)
        answer_first = MUST_PASS in stops or (bool(lost) and not retrieval_fell)
        then = diagnose(old, metrics, answer_first=answer_first) if old else None
        each = [diagnose(result, metrics, answer_first=answer_first) for result in repeats]
        if not (then or any(each) or lost or stops):
            continue
        badness = [(bool(d), _shortfall(r, metrics)) for d, r in zip(each, repeats, strict=True)]
        worst = badness.index(max(badness))
        now = _over_repeats(each, worst)
        worse, fixed = bool(lost or (now and not then)), then and not now
        outcome = CaseOutcome(
            id=name,
            change=("worse" if worse else "better" if fixed else "same") if old else None,
            diagnosis=now,
            baseline=then,
            lost={metric: (loss.before, loss.after) for metric, loss in lost.items()},
            stops=stops,
            repeat=worst,
        )
        urgency = (MUST_PASS in stops, bool(stops), outcome.change == "worse", bool(now))
        size = sum(loss.size for loss in lost.values())
        ranked.append(((*urgency, size, badness[worst]), outcome))
    return tuple(outcome for _, outcome in sorted(ranked, key=lambda row: row[0], reverse=True))


def count_causes(outcomes: Sequence[CaseOutcome], *, compared: bool) -> tuple[CauseCount, ...]:
    """The cause that grew most comes first. `compared` says that there was a baseline."""
    before, counts = Counter(o.baseline.cause for o in outcomes if o.baseline), []
    for cause in Cause:
        own = [outcome for outcome in outcomes if outcome.cause is cause]
        new = [outcome for outcome in own if not outcome.baseline]
        if own or before[cause]:
            counts.append(
                CauseCount(
                    cause=cause,
                    cases=len(own),
                    baseline=before[cause] if compared else None,
                    new=len(new) if compared else None,
                    example=(new or own)[0].id if own else None,
                )
            )
    return tuple(sorted(counts, key=lambda c: (min(0, (c.baseline or 0) - c.cases), -c.cases)))


def by_case(results: Sequence[CaseResult]) -> dict[str, list[CaseResult]]:
    """Each case's repeats, in order."""
    found: dict[str, list[CaseResult]] = {}
    for result in results:
        found.setdefault(result.case_id, []).append(result)
    return found


def _behind(
    check: Check,
    results: Sequence[CaseResult],
    metrics: Sequence[Metric],
    losses: Mapping[str, Mapping[str, Loss]],
) -> set[str]:
    """The ids of the cases that make a check stop the release."""
    own = [metric for metric in metrics if metric.name == check.metric]

    def counts(result: CaseResult) -> bool:
        if check.outcome is Outcome.INCOMPLETE and check.metric != MUST_PASS:
            found = diagnose(result, own)
            return found is not None and found.cause in (Cause.ERROR, Cause.OUTDATED)
        breach = check.outcome in (Outcome.BELOW_FLOOR, Outcome.ABOVE_CEILING)
        lost = check.metric in losses.get(result.case_id, {})
        return lost or (breach and _shortfall(result, own) > 0)

    due = results if check.slice == ALL_CASES else by_slice(results).get(check.slice, results)
    return {*check.worse_cases, *(result.case_id for result in due if counts(result))}


def _shortfall(result: CaseResult, metrics: Sequence[Metric]) -> float:
    scores = result.scores
    values = ((m, scores[m.name].value) for m in metrics if m.bounded and m.name in scores)
    return sum(1 - v if m.higher_is_better else v for m, v in values if v is not None)


def _over_repeats(each: Sequence[Diagnosis | None], worst: int) -> Diagnosis | None:
    if (found := each[worst]) is None or len(each) == 1:
        return found
    often = f"It failed in {sum(map(bool, each))} of {len(each)} repeats; the worst is shown."
    return Diagnosis(cause=found.cause, detail=f"{found.detail} {often}")
