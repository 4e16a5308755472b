"""One metric's values on the cases that have one in both runs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rag_eval_pipeline.domain.runs import CaseResult
from rag_eval_pipeline.metrics.metric import Metric
from rag_eval_pipeline.metrics.summaries import case_values
from rag_eval_pipeline.stats.estimates import Estimate, Test, centre, difference
from rag_eval_pipeline.stats.significance import ROUNDING, Vector


@dataclass(frozen=True)
class Pairs:
    metric: Metric
    case_ids: Sequence[str]
    before: Vector
    after: Vector
    weights: Vector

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
    """The weights are the candidate's, which are today's."""
    old, new = case_values(metric, baseline), case_values(metric, candidate)
    case_ids = [case_id for case_id in new if case_id in old]
    columns = np.array([(old[case_id][0], *new[case_id]) for case_id in case_ids]).reshape(-1, 3)
    return Pairs(metric, case_ids, *columns.T)
