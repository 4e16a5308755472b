"""Putting loose replies to a judge, under the same rules as a run's."""

from collections.abc import Sequence

from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.protocols import Sample
from rag_eval_pipeline.domain.replies import Reply
from rag_eval_pipeline.domain.scores import Score
from rag_eval_pipeline.evaluation.judging import Judging
from rag_eval_pipeline.judges.adapter import BaseJudge
from rag_eval_pipeline.metrics.refusals import has_abstained
from rag_eval_pipeline.metrics.scoring import settled
from rag_eval_pipeline.metrics.table import MetricTable
from rag_eval_pipeline.store.workspace import Workspace

_CLAIMS_NOTHING = Score(value=1.0, reason="a refusal claims nothing")


def score_replies(
    workspace: Workspace, judge: BaseJudge, samples: Sequence[Sample], *, fresh: bool = False
) -> list[Score]:
    """On the one metric that all name. As in a run, no judge sees a refusal or blank contexts."""
    (name,) = {name for sample in samples for name in sample.metrics}
    metric, known = MetricTable(workspace.settings)[name], {}
    judging = Judging(workspace, judge, {name: metric})
    declined = judging.refusals(samples, fresh=fresh)
    for sample in samples:
        reply = Reply.model_validate({"answer": sample.answer, "contexts": sample.contexts})
        refused = sample.id in declined or has_abstained(reply, workspace.settings.refusal_phrases)
        if score := settled(metric, reply, sample.references, abstained=refused):
            known[sample.id] = _CLAIMS_NOTHING if score.value is None else score
    asked = [sample for sample in samples if sample.id not in known]
    judged = judging.score(asked, fresh=fresh)
    if judged and all(scores[name].failed for scores in judged.values()):
        raise UserError(f"The judge failed on every reply: {judged[asked[0].id][name].reason}.")
    return [known.get(sample.id) or judged[sample.id][name] for sample in samples]
