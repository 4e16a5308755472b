"""When one case's score counts as a failure, rather than as marks lost."""

from rag_eval_pipeline.domain.scores import Score
from rag_eval_pipeline.metrics.metric import Metric

_HALF_MARKS = 0.5


def falls_short(metric: Metric, score: Score) -> bool:
    """A claim without support, or half marks at most where the judge names no claims."""
    if score.value is None or not metric.bounded:
        return False
    marks = score.value if metric.higher_is_better else 1 - score.value
    return marks < 1 if score.claims else marks <= _HALF_MARKS
