"""Putting loose replies to a judge, under the same rules as a run's."""

from collections.abc import Sequence

from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.protocols import Sample
from rag_eval_pipeline.domain.scores import FAITHFULNESS, Score
from rag_eval_pipeline.evaluation.judging import Judging
from rag_eval_pipeline.judges.adapter import BaseJudge
from rag_eval_pipeline.metrics.refusals import is_refusal
from rag_eval_pipeline.metrics.table import MetricTable
from rag_eval_pipeline.store.workspace import Workspace


def score_replies(
    workspace: Workspace, judge: BaseJudge, samples: Sequence[Sample], *, fresh: bool = False
) -> list[Score]:
    """The faithfulness of each. As in a run, no judge sees a refusal or blank contexts."""
    settled = {}
    for sample in samples:
        if is_refusal(sample.answer or "", workspace.settings.refusal_phrases):
            settled[sample.id] = Score(value=1.0, reason="a refusal claims nothing")
        elif not "".join(sample.contexts).strip():
            settled[sample.id] = Score(value=0.0, reason="the contexts hold no text")
    metrics = {FAITHFULNESS: MetricTable(workspace.settings)[FAITHFULNESS]}
    asked = [sample for sample in samples if sample.id not in settled]
    judged = Judging(workspace, judge, metrics).score(asked, fresh=fresh)
    if judged and all(scores[FAITHFULNESS].failed for scores in judged.values()):
        reason = judged[asked[0].id][FAITHFULNESS].reason
        raise UserError(f"The judge failed on every reply: {reason}.")
    return [settled.get(sample.id) or judged[sample.id][FAITHFULNESS] for sample in samples]
