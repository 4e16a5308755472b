"""Asking the judge: only for what is not cached, and believing only valid scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pydantic import ValidationError

from rag_eval_pipeline.domain.base import digest, explain
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.protocols import Judge, Judgement, Sample
from rag_eval_pipeline.domain.scores import Score, Status
from rag_eval_pipeline.metrics.metric import Metric
from rag_eval_pipeline.store.workspace import Workspace

_NO_SCORE = Score.judge_error("the judge gave no score")


@dataclass(frozen=True)
class Judging:
    workspace: Workspace
    judge: Judge
    metrics: Mapping[str, Metric]

    def score(self, samples: Sequence[Sample]) -> dict[str, dict[str, Score]]:
        """A score for every metric of every sample, by the sample's id."""
        cache, identity = self.workspace.cache.section("judge"), digest(self.judge.identity())
        scores: dict[str, dict[str, Score]] = {}
        open_samples: dict[str, Sample] = {}
        for sample in samples:
            cached = {m: cache.get(self._key(identity, sample, m), Score) for m in sample.metrics}
            scores[sample.id] = {name: score or _NO_SCORE for name, score in cached.items()}
            if missing := tuple(name for name, score in cached.items() if score is None):
                open_samples[sample.id] = sample.model_copy(update={"metrics": missing})
        if not open_samples:
            return scores
        with self.workspace.progress("Judging", len(open_samples)) as advance:
            for judgement in map(_read, self.judge.score(list(open_samples.values()))):
                if (asked := open_samples.pop(judgement.id, None)) is None:
                    raise UserError(f"The judge scored '{judgement.id}' twice, or unasked.")
                for name in asked.metrics:
                    score = _believable(judgement.scores.get(name), self.metrics[name])
                    scores[asked.id][name] = score
                    if not score.failed:
                        cache.put(self._key(identity, asked, name), score)
                advance(1)
        return scores

    def _key(self, identity: str, sample: Sample, metric: str) -> str:
        reads = {"question", *self.metrics[metric].judge_reads}
        return digest(identity, metric, sample.model_dump(include=reads))


def _read(judgement: object) -> Judgement:
    try:
        return Judgement.model_validate(judgement)
    except ValidationError as error:
        if isinstance(judgement, Mapping) and isinstance(judgement.get("scores"), Mapping):
            fault = Score.judge_error(f"not a valid score: {explain(error)}")
            return Judgement(
                id=str(judgement.get("id")), scores=dict.fromkeys(judgement["scores"], fault)
            )
        raise UserError(
            f"The judge gave something that is no judgement: {explain(error)}."
        ) from None


def _believable(score: Score | None, metric: Metric) -> Score:
    """A judge can score or fail. It cannot excuse a case, and no value is clamped."""
    if score is None or score.status is Status.JUDGE_ERROR:
        return score or _NO_SCORE
    if score.status is not Status.SCORED or score.value is None:
        return _NO_SCORE
    if metric.bounded and not 0 <= score.value <= 1:
        return Score.judge_error(f"the judge gave {score.value:g}, which is not between 0 and 1")
    return score
