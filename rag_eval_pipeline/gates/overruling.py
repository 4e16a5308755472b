"""Scores as people's rulings leave them."""

from collections.abc import Iterable, Iterator, Sequence

from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.figures import show
from rag_eval_pipeline.domain.rulings import Ruling, Rulings, content_of
from rag_eval_pipeline.domain.runs import CaseResult, Run
from rag_eval_pipeline.domain.scores import Score, Status
from rag_eval_pipeline.metrics.metric import Metric
from rag_eval_pipeline.metrics.shortfall import falls_short


def is_open_to_ruling(metric: Metric, result: CaseResult) -> bool:
    """A judge's score, or its failure to give one. What labels measure is no matter of opinion."""
    score = result.scores.get(metric.name)
    judged = metric.judge_reads and metric.bounded and not metric.from_labels
    return bool(judged and score and score.status in (Status.SCORED, Status.JUDGE_ERROR))


def ruled_score(metric: Metric, score: Score, good: bool | None) -> Score:
    """Failing a reply that the judge failed too leaves it the marks that the judge gave."""
    if good is None or (not good and falls_short(metric, score)):
        return score
    value = float(good == metric.higher_is_better)
    return score if value == score.value else Score(value=value, reason="a person's ruling")


class Overruling:
    """Rulings on the cases of one golden version."""

    def __init__(self, rulings: Rulings, cases: Sequence[Case], metrics: Iterable[Metric]) -> None:
        self._rulings, self._metrics = rulings, list(metrics)
        ruled = {ruling.case_id for ruling in rulings.all}
        self._cases = {case.id: case for case in cases if case.id in ruled}

    def run(self, run: Run) -> Run:
        return run.model_copy(update={"results": self.results(run.results)})

    def results(self, results: Iterable[CaseResult]) -> tuple[CaseResult, ...]:
        return tuple(map(self._result, results))

    def met(self, *runs: Run) -> tuple[Ruling, ...]:
        """The rulings on replies of these runs."""
        found = (self._rulings.on(content, m.name) for _, m, content in self._scores(runs))
        return tuple(dict.fromkeys(ruling for own in found for ruling in own))

    def notes(self, run: Run, whose: str) -> list[str]:
        """A sentence for each ruling that changed a score, or that another's contradicts."""
        lines = []
        for score, metric, content in self._scores([run]):
            good = self._rulings.good(content, metric.name)
            said = " ".join(map(str, self._rulings.on(content, metric.name)))
            if said and good is None:
                lines.append(
                    f"Rulings on {whose} reply disagree, so the judge's score stands. {said}"
                )
            elif ruled_score(metric, score, good) != score:
                was = "no score" if score.value is None else show(score.value)
                lines.append(f"Ruling on {whose} reply, where the judge gave {was}. {said}")
        return list(dict.fromkeys(lines))

    def _result(self, result: CaseResult) -> CaseResult:
        if result.case_id not in self._cases:
            return result
        scores = {
            metric.name: ruled_score(metric, score, self._rulings.good(content, metric.name))
            for score, metric, content in self._own_scores(result)
        }
        recheck = result.recheck and self._result(result.recheck)
        return result.model_copy(update={"scores": result.scores | scores, "recheck": recheck})

    def _scores(self, runs: Iterable[Run]) -> Iterator[tuple[Score, Metric, str]]:
        for result in (result for run in runs for result in run.results):
            for own in filter(None, (result, result.recheck)):
                yield from self._own_scores(own)

    def _own_scores(self, result: CaseResult) -> Iterator[tuple[Score, Metric, str]]:
        if (case := self._cases.get(result.case_id)) and (reply := result.attempt.reply):
            content = content_of(case, reply)
            for metric in self._metrics:
                if is_open_to_ruling(metric, result):
                    yield result.scores[metric.name], metric, content
