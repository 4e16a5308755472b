"""One cause for each failed case, from its findings and its scores on the gated metrics."""

from collections.abc import Iterator, Sequence

from rag_eval_pipeline.corpus.matching import FOUND_AT
from rag_eval_pipeline.domain.causes import Cause, Diagnosis
from rag_eval_pipeline.domain.figures import percents, show
from rag_eval_pipeline.domain.runs import CaseResult
from rag_eval_pipeline.domain.scores import FAITHFULNESS, Finding, Score, Status
from rag_eval_pipeline.domain.verdicts import Gate
from rag_eval_pipeline.metrics.metric import Metric
from rag_eval_pipeline.metrics.shortfall import falls_short
from rag_eval_pipeline.metrics.table import ABSTENTION, ANSWER_RATE
from rag_eval_pipeline.stats.significance import ROUNDING

_FULL_MARKS = 1 - ROUNDING
_FIRST, _SECOND = (Finding(rank=rank, sources=(rank,)) for rank in (1, 2))
_STALE = " A context holds text that has left the corpus, so the index is stale."

Faults = Iterator[tuple[Cause, str]]


def diagnose(
    result: CaseResult, metrics: Sequence[Metric], *, answer_first: bool = False
) -> Diagnosis | None:
    """None for a case that is sound on all of `metrics`.

    `answer_first` is for one whose ranking is not in question, as when only its answer got worse.
    """
    scores = [(m, result.scores[m.name]) for m in metrics if m.name in result.scores]
    for cause, detail in _Examination(result, scores).faults(answer_first):
        return Diagnosis(cause=cause, detail=detail + _STALE * result.stale)
    return None


class _Examination:
    def __init__(self, result: CaseResult, scores: Sequence[tuple[Metric, Score]]) -> None:
        self.result, self.scores = result, scores
        self.findings = result.findings if result.ranks_known else ()

    def faults(self, answer_first: bool) -> Faults:
        """All that is wrong, in the order of blame: a stage cannot do well on bad input.

        Evidence that is merely not first excuses no refusal and no invented claim, since the
        system had it. It does explain a faithful answer that was drawn from another passage.
        """
        yield from self._unscored()
        yield from self._missing()
        yield from self._ungrounded()
        wrong = list(self._wrong())
        if answer_first:
            yield from wrong
        if wrong and (pieces := [item for item in self.findings if len(item.sources) > 1]):
            yield Cause.SPLIT, f"The evidence came in pieces, at {_ranks(pieces[0].sources)}."
        yield from self._outranked()
        yield from wrong

    def _unscored(self) -> Faults:
        attempt = self.result.attempt
        if attempt.reply is None:
            yield Cause.ERROR, f"The system gave no reply: {attempt.error}"
        for metric, score in self.scores:
            if score.status is Status.JUDGE_ERROR:
                yield Cause.ERROR, f"The judge failed on {metric.name}: {score.reason}"
        if any(item.state == "gone" and item.rank is None for item in self.findings):
            yield Cause.OUTDATED, "Its evidence is gone from the corpus, and counts as a miss."
        if self.result.outdated and all(item.rank for item in self.result.findings):
            yield Cause.OUTDATED, "Its quote was reworded in the corpus, so the label may be wrong."

    def _missing(self) -> Faults:
        missed = [item for item in self.findings if item.rank is None]
        # Where only a sliver came, one chunk that was left behind may hold enough of the quote.
        if absent := [item for item in missed if item.coverage <= 1 - FOUND_AT]:
            total = len(self.findings)
            what = "the evidence" if total == 1 else f"{len(absent)} of its {total} passages"
            yield Cause.NOT_RETRIEVED, f"No context holds {what}."
        for item in missed:
            held = f"Only {percents(item.coverage)[0]} of the evidence came"
            yield Cause.SPLIT, f"{held}, at {_ranks(item.sources)}; the rest is in another chunk."
        for metric, score in self.scores:
            for item in self.findings:
                if metric.depth and item.rank and item.rank > metric.depth:
                    cut = f"{metric.name} looks at the first {metric.depth}"
                    if item.sources and item.sources[0] <= metric.depth:
                        yield Cause.SPLIT, f"The evidence lies at {_ranks(item.sources)}; {cut}."
                    yield Cause.RANKED_LOW, f"The evidence is at rank {item.rank}; {cut}."
            # What is left is for a judge to find: part of the reference that no context holds.
            judged = metric.gate is Gate.RETRIEVAL and metric.judge_reads
            if judged and falls_short(metric, score) and not (score.value and _minds_order(metric)):
                cause = Cause.NOT_RETRIEVED if self.findings else Cause.NOT_COVERED
                yield cause, _shortfall(metric, score)

    def _ungrounded(self) -> Faults:
        for metric, score in self.scores:
            if metric.name == ANSWER_RATE.name and score.value == 0:
                had = ", although the evidence was retrieved" if self.findings else ""
                yield Cause.REFUSED, f"It declined to answer{had}."
            if metric.name == ABSTENTION.name and score.value == 0:
                yield Cause.ANSWERED, "The corpus holds no answer, yet it gave one."
        for metric, score in self.scores:
            if metric.name == FAITHFULNESS and falls_short(metric, score):
                yield Cause.UNSUPPORTED, _shortfall(metric, score)

    def _wrong(self) -> Faults:
        for metric, score in sorted(self.scores, key=lambda pair: pair[0].of_citations):
            if metric.gate is Gate.GENERATION and falls_short(metric, score):
                cause = Cause.MISCITED if metric.of_citations else Cause.WRONG_ANSWER
                yield cause, _shortfall(metric, score)

    def _outranked(self) -> Faults:
        """Only where the order of the contexts costs marks on a gated metric."""
        for metric, score in self.scores:
            formula = metric.from_labels
            if not formula or score.value is None or score.value > _FULL_MARKS:
                continue
            if not self.findings and _minds_order(metric):
                yield Cause.RANKED_LOW, f"Useful contexts are not first: {_value(metric, score)}."
            elif self.findings and formula(_moved_up(self.findings)) > formula(self.findings):
                used = sorted({rank for item in self.findings for rank in item.sources})
                where = f"at {_ranks(used)}: {_value(metric, score)}."
                if used[0] == 1 and len(used) > len(self.findings):
                    yield Cause.SPLIT, f"The evidence came in pieces, {where}"
                yield Cause.RANKED_LOW, f"The evidence is {where}"


def _minds_order(metric: Metric) -> bool:
    formula = metric.from_labels
    return formula is not None and formula([_SECOND]) < formula([_FIRST])


def _moved_up(findings: Sequence[Finding]) -> list[Finding]:
    """The findings, had no context without evidence come before one with it."""
    used = sorted({rank for item in findings for rank in (*item.sources, item.rank) if rank})
    to = {rank: place for place, rank in enumerate(used, 1)}
    return [
        item.model_copy(
            update={"rank": to.get(item.rank or 0), "sources": tuple(to[r] for r in item.sources)}
        )
        for item in findings
    ]


def _shortfall(metric: Metric, score: Score) -> str:
    if not score.claims or metric.of_citations:
        return f"{_value(metric, score)}{f': {score.reason}' if score.reason else '.'}"
    lacking = sum(not claim.supported for claim in score.claims)
    holder = "answer lacks" if "contexts" not in metric.judge_reads else "contexts lack"
    whose = "reference" if "reference" in metric.judge_reads else "answer"
    share = f"{lacking} of the {whose}'s {len(score.claims)} claims"
    return f"The {holder} {share if len(score.claims) > 1 else f'what the {whose} states'}."


def _value(metric: Metric, score: Score) -> str:
    return f"{metric.name} is {show(score.value)}"


def _ranks(ranks: Sequence[int]) -> str:
    *first, last = ranks
    return f"ranks {', '.join(map(str, first))} and {last}" if first else f"rank {last}"
