"""Asking the judge: only for what is not cached, and believing only valid scores."""

from collections.abc import Iterator, Mapping, Sequence

from pydantic import ValidationError

from rag_eval_pipeline.domain.base import digest, explain
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.protocols import Judgement, Sample
from rag_eval_pipeline.domain.runs import Identity
from rag_eval_pipeline.domain.scores import FAITHFULNESS, Score, Status
from rag_eval_pipeline.judges.adapter import BaseJudge
from rag_eval_pipeline.judges.citations import Citations
from rag_eval_pipeline.judges.declining import in_doubt
from rag_eval_pipeline.judges.registry import open_definition
from rag_eval_pipeline.judges.remote import JudgeChangedError
from rag_eval_pipeline.metrics.metric import Metric
from rag_eval_pipeline.metrics.table import FAITHFULNESS_METRIC, REFUSAL
from rag_eval_pipeline.store.workspace import Workspace
from rag_eval_pipeline.text.answers import without_reasoning

_NO_SCORE = Score.judge_error("the judge gave no score")
_CHANGES = 3


class Judging:
    """`judge` scores the core metrics; a metric with a definition has a judge of its own."""

    def __init__(
        self, workspace: Workspace, judge: BaseJudge, metrics: Mapping[str, Metric]
    ) -> None:
        self._workspace = workspace
        # Citations are checked by asking for faithfulness, which the project need not name.
        self._metrics = {FAITHFULNESS: FAITHFULNESS_METRIC, REFUSAL.name: REFUSAL, **metrics}
        self.judge = judge
        self.own = {
            name: open_definition(workspace, metric.definition, judge)
            for name, metric in metrics.items()
            if metric.definition
        }
        self.runtime: Identity = {}
        """What the scores so far were computed on."""
        self.changed = False
        """The endpoint began to serve another model, so earlier calls of `score` are outdated."""

    def score(
        self, samples: Sequence[Sample], *, fresh: bool = False
    ) -> dict[str, dict[str, Score]]:
        """A score for every metric of every sample, by the sample's id, all by the same model.

        With `fresh`, no score or reply is read from the cache, or put in it.
        """
        self.judge.use_cache(not fresh)
        samples = [
            s.model_copy(update={"answer": s.answer and without_reasoning(s.answer)})
            for s in samples
        ]
        for _ in range(_CHANGES):
            try:
                return self._score_all(samples, fresh)
            except JudgeChangedError as change:
                self.changed, models = True, change
        raise UserError(
            f"The judge's endpoint keeps changing between {models}, whose scores cannot be "
            "compared. Set `judge.model` to one version, such as a dated name."
        )

    def refusals(self, samples: Sequence[Sample], *, fresh: bool = False) -> set[str]:
        """The ids of the answers that refuse by their meaning, if the judge can tell."""
        if not self.judge.reads_refusals or self._workspace.settings.refusal_phrases is not None:
            return set()
        asked = [s.model_copy(update={"metrics": (REFUSAL.name,)}) for s in samples if in_doubt(s)]
        scores = self._score_by(self.judge, asked, "Finding refusals", fresh)
        return {sample_id for (sample_id, _), score in scores if score.value}

    def _score_all(self, samples: Sequence[Sample], fresh: bool) -> dict[str, dict[str, Score]]:
        scores: dict[str, dict[str, Score]] = {sample.id: {} for sample in samples}
        citing = {name for name, metric in self._metrics.items() if metric.of_citations}
        shares = [("Judging", self.judge, self._metrics.keys() - self.own.keys() - citing)]
        shares += [(f"Scoring {name}", judge, {name}) for name, judge in self.own.items()]
        for label, judge, names in shares:
            theirs = [
                sample.model_copy(update={"metrics": metrics})
                for sample in samples
                if (metrics := tuple(name for name in sample.metrics if name in names))
            ]
            hidden: dict[str, object] = {} if judge.reads_alternatives else {"alternatives": ()}
            while theirs:
                asked = [sample.model_copy(update=hidden) for sample in theirs]
                for (sample_id, name), score in dict(
                    self._score_by(judge, asked, label, fresh)
                ).items():
                    scores[sample_id][name] = self._better(name, scores[sample_id].get(name), score)
                again = (self._next_reference(s, scores[s.id]) for s in theirs if hidden)
                theirs = list(filter(None, again))
        for name in citing:
            cited = [Citations(sample) for sample in samples if name in sample.metrics]
            asked = [question for citations in cited for question in citations.questions()]
            judged = dict(self._score_by(self.judge, asked, "Checking citations", fresh))
            for citations in cited:
                scores[citations.sample.id][name] = citations.score(judged)
        return scores

    def _next_reference(self, sample: Sample, scores: Mapping[str, Score]) -> Sample | None:
        """The sample under its next alternative, for the metrics that this could still raise."""
        metrics = tuple(
            name
            for name in sample.metrics
            if "reference" in self._metrics[name].judge_reads
            and not self._is_best(name, scores[name])
        )
        if not (metrics and sample.alternatives):
            return None
        turn = {"reference": sample.alternatives[0], "alternatives": sample.alternatives[1:]}
        return sample.model_copy(update={"metrics": metrics, **turn})

    def _is_best(self, name: str, score: Score) -> bool:
        metric = self._metrics[name]
        return metric.bounded and score.value == float(metric.higher_is_better)

    def _better(self, name: str, old: Score | None, new: Score) -> Score:
        """A failure on one reference leaves the best unknown, unless another gets full marks."""
        if old is None or self._is_best(name, new):
            return new
        if old.value is None or new.value is None:
            return old if old.failed else new
        gain = new.value - old.value
        return new if (gain if self._metrics[name].higher_is_better else -gain) > 0 else old

    def _score_by(
        self, judge: BaseJudge, samples: Sequence[Sample], label: str, fresh: bool
    ) -> Iterator[tuple[tuple[str, str], Score]]:
        runtime = judge.runtime() if samples else {}
        cache, identity = self._workspace.cache.section("judge"), digest(judge.identity() | runtime)
        self.runtime |= runtime
        waiting: dict[str, Sample] = {}
        for sample in samples:
            cached = {
                name: None if fresh else cache.get(self._key(identity, sample, name), Score)
                for name in sample.metrics
            }
            yield from (((sample.id, name), score or _NO_SCORE) for name, score in cached.items())
            if missing := tuple(name for name, score in cached.items() if score is None):
                waiting[sample.id] = sample.model_copy(update={"metrics": missing})
        dry_run = self._workspace.meter.dry_run
        if not waiting or (dry_run and not judge.estimates):
            return
        with self._workspace.progress("Estimating" if dry_run else label, len(waiting)) as advance:
            for judgement in map(_read, judge.score(list(waiting.values()))):
                if (asked := waiting.pop(judgement.id, None)) is None:
                    raise UserError(f"The judge scored '{judgement.id}' twice, or unasked.")
                identity = digest(judge.identity() | runtime)  # a first reply completes it
                for name in asked.metrics:
                    score = _believable(judgement.scores.get(name), self._metrics[name])
                    if not (score.failed or dry_run or fresh):
                        cache.put(self._key(identity, asked, name), score)
                    yield (asked.id, name), score
                advance(1)

    def _key(self, identity: str, sample: Sample, metric: str) -> str:
        reads: set[str] = {"question", "history", *self._metrics[metric].judge_reads}
        if "reference" in reads and sample.alternatives:
            reads.add("alternatives")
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
