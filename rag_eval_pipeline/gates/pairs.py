"""One metric's values in two runs, case by case."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rag_eval_pipeline.domain.runs import CaseResult
from rag_eval_pipeline.domain.verdicts import Check
from rag_eval_pipeline.metrics.metric import Metric
from rag_eval_pipeline.metrics.summaries import case_values, value_of
from rag_eval_pipeline.stats.estimates import Estimate, Test, centre, difference
from rag_eval_pipeline.stats.significance import ROUNDING, Vector


@dataclass(frozen=True)
class Pairs:
    metric: Metric
    case_ids: Sequence[str]
    before: Vector
    after: Vector
    weights: Vector
    entered: int = 0
    """How many of the cases had no value in the baseline."""

    def __len__(self) -> int:
        return len(self.case_ids)

    @property
    def baseline(self) -> float:
        return centre(self.before, self.weights, self.metric.percentile)

    @property
    def losses(self) -> Vector:
        """By how much each case got worse, whichever way the metric runs."""
        return self.loss_sign * (self.after - self.before)

    @property
    def loss_sign(self) -> int:
        """Times a change, it gives a loss."""
        return -1 if self.metric.higher_is_better else 1

    def change(self, test: Test = "t") -> Estimate:
        metric = self.metric
        return difference(
            self.before,
            self.after,
            self.weights,
            metric.percentile,
            bounded=metric.bounded,
            test=test,
        )

    def worst(self, count: int) -> tuple[str, ...]:
        """The cases that lost most, worst first."""
        losses = self.losses
        order = np.argsort(-losses, kind="stable")[:count]
        return tuple(self.case_ids[at] for at in order if losses[at] > ROUNDING)


def pair_up(
    metric: Metric, baseline: Sequence[CaseResult], candidate: Sequence[CaseResult]
) -> Pairs:
    """Every case with a value in the candidate, under the candidate's weights.

    One that had none in the baseline, as when that refused, is held to the baseline's figure. So
    new answers must be as good as the old ones were on the whole.
    """
    old, usual = case_values(metric, baseline), value_of(metric, baseline)
    new = case_values(metric, candidate) if old else {}
    rows = [(old[name][0] if name in old else usual, *new[name]) for name in new]
    before, after, weights = np.array(rows).reshape(-1, 3).T
    return Pairs(metric, list(new), before, after, weights, len(new.keys() - old.keys()))


def pair_flawless(
    metric: Metric, baseline: Sequence[CaseResult], candidate: Sequence[CaseResult]
) -> Pairs:
    """As `pair_up`, with full marks as 1 and anything less as 0."""

    def flawless(result: CaseResult) -> CaseResult:
        if (score := result.scores.get(metric.name)) is None or score.value is None:
            return result
        whole = score.model_copy(update={"value": float(score.value > 1 - ROUNDING)})
        return result.model_copy(update={"scores": {metric.name: whole}})

    return pair_up(metric, list(map(flawless, baseline)), list(map(flawless, candidate)))


class Loss(NamedTuple):
    before: float
    after: float
    size: float
    """In marks; for a budget, as a share."""


def losses_by_case(
    metrics: Iterable[Metric],
    checks: Iterable[Check],
    baseline: Sequence[CaseResult],
    candidate: Sequence[CaseResult],
) -> dict[str, dict[str, Loss]]:
    """What each case lost, by metric. A budget counts only where it stops the release."""
    stops = {check.metric for check in checks if check.decision != "pass"}
    found: dict[str, dict[str, Loss]] = {}
    for metric in (m for m in metrics if m.bounded or m.name in stops):
        pairs = pair_up(metric, baseline, candidate)
        columns = (pairs.before.tolist(), pairs.after.tolist(), pairs.losses.tolist())
        for name, old, new, loss in zip(pairs.case_ids, *columns, strict=True):
            if loss > ROUNDING:
                size = loss if metric.bounded else loss / (abs(old) + abs(new))
                found.setdefault(name, {})[metric.name] = Loss(old, new, size)
    return found
