"""One case in full: the candidate's reply beside the baseline's, each marked and diagnosed."""

from collections.abc import Iterator, Sequence

from rag_eval_pipeline.analysis.marking import find_claim, find_quote, merged
from rag_eval_pipeline.analysis.run_summary import RunSummary
from rag_eval_pipeline.domain.base import Record
from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.causes import CaseOutcome, Change, Diagnosis
from rag_eval_pipeline.domain.documents import Span
from rag_eval_pipeline.domain.replies import Reply
from rag_eval_pipeline.domain.rulings import Ruling, content_of
from rag_eval_pipeline.domain.runs import CaseResult
from rag_eval_pipeline.domain.scores import FAITHFULNESS, Claim, Finding, Score, Status
from rag_eval_pipeline.metrics.metric import Metric
from rag_eval_pipeline.metrics.summaries import case_values
from rag_eval_pipeline.text.answers import cites, read_answer

_OF_REFERENCE = ("answer", "reference")


class ShownContext(Record):
    """One context. `marks` are where evidence stands in it; a label on a document has none."""

    number: int
    """Its place among all the reply's contexts, by which an answer cites it."""
    rank: int
    cited: bool
    source: str | None
    text: str
    holds_evidence: bool
    marks: tuple[Span, ...]
    stale: bool
    left: str | None
    """The words of a stale one that have left the corpus."""


class ShownStep(Record):
    name: str | None
    contexts: tuple[int, ...]
    """The numbers of those that it found, in its own order."""


class Side(Record):
    """What one run made of a case: of repeats, the worst reply, with the mean of their scores.

    `marks` are where the answer's unsupported claims stand.
    """

    diagnosis: Diagnosis | None
    answer: str | None
    refused: bool
    error: str | None
    marks: tuple[Span, ...]
    unsupported: tuple[Claim, ...]
    unstated: tuple[Claim, ...]
    """The claims of the reference that the answer does not make."""
    miscited: tuple[Claim, ...]
    findings: tuple[Finding, ...]
    contexts: tuple[ShownContext, ...]
    steps: tuple[ShownStep, ...]
    scores: dict[str, Score]
    rulings: tuple[Ruling, ...]


class CaseFile(Record):
    case: Case
    change: Change | None
    """None without a baseline."""
    worse_on: tuple[str, ...]
    stops: tuple[str, ...]
    """The checks that stop the release, and that it counts against."""
    values: dict[str, tuple[float | None, float | None]]
    """By metric, the baseline's value and the candidate's, as the gate paired them."""
    candidate: Side
    baseline: Side | None


def case_file(summary: RunSummary, case_id: str) -> CaseFile:
    case, repeats = summary.cases[case_id], summary.results[case_id]
    old = summary.baseline_results.get(case_id)
    outcome = summary.outcomes.get(case_id) or CaseOutcome(
        id=case_id, change="same" if old else None
    )
    now = _side(summary, case, repeats, outcome.repeat, outcome.diagnosis)
    then = _side(summary, case, [old], 0, outcome.baseline) if old else None
    names = dict.fromkeys(name for side in (now, then) if side for name in side.scores)
    return CaseFile(
        case=case,
        change=outcome.change,
        worse_on=tuple(outcome.lost),
        stops=outcome.stops,
        values={n: outcome.lost.get(n) or (_value(then, n), _value(now, n)) for n in names},
        candidate=now,
        baseline=then,
    )


def case_files(summary: RunSummary) -> list[CaseFile]:
    """Those that the verdict lists, in its order, and then any other that a person ruled on."""
    ruled = dict.fromkeys(r.case_id for r in summary.rulings.all if r.case_id in summary.results)
    files = (case_file(summary, case_id) for case_id in summary.outcomes | ruled)
    return [f for f in files if f.case.id in summary.outcomes or f.candidate.rulings]


def _value(side: Side | None, metric: str) -> float | None:
    return side.scores[metric].value if side and metric in side.scores else None


def _side(
    summary: RunSummary,
    case: Case,
    repeats: Sequence[CaseResult],
    shown: int,
    diagnosis: Diagnosis | None,
) -> Side:
    result, metrics = repeats[shown], summary.metrics
    reply = result.attempt.reply
    answer = reply.answer if reply else None
    unsupported = _lacking(result, [FAITHFULNESS])
    scores = {m.name: score for m in metrics if (score := _over(repeats, shown, m))}
    replies = [r.attempt.reply for r in repeats if r.attempt.reply and summary.rulings.all]
    contents = dict.fromkeys(content_of(case, own) for own in replies)
    return Side(
        diagnosis=diagnosis,
        answer=answer,
        refused=result.abstained,
        error=result.attempt.error,
        marks=merged(find_claim(answer or "", claim.text) for claim in unsupported),
        unsupported=unsupported,
        unstated=_lacking(result, [m.name for m in metrics if m.judge_reads == _OF_REFERENCE]),
        miscited=_lacking(result, [m.name for m in metrics if m.of_citations]),
        findings=result.findings,
        contexts=tuple(_passages(case, result)),
        steps=tuple(_steps(reply)) if reply else (),
        scores=scores,
        rulings=tuple(r for c in contents for m in metrics for r in summary.rulings.on(c, m.name)),
    )


def _over(repeats: Sequence[CaseResult], shown: int, metric: Metric) -> Score | None:
    """The score of the repeat that is shown, with the value of them all."""
    score = repeats[shown].scores.get(metric.name)
    if score and len(repeats) > 1 and (means := case_values(metric, repeats)):
        [(mean, _)] = means.values()
        status = Status.SCORED if score.value is None else score.status
        return score.model_copy(update={"value": mean, "status": status})
    return score if score and score.status is not Status.NOT_APPLICABLE else None


def _steps(reply: Reply) -> Iterator[ShownStep]:
    numbers = {context: number for number, context in enumerate(reply.retrieved, 1)}
    for step in reply.steps or ():
        yield ShownStep(name=step.name, contexts=tuple(numbers[c] for c in step.contexts))


def _lacking(result: CaseResult, names: Sequence[str]) -> tuple[Claim, ...]:
    scores = (result.scores[name] for name in names if name in result.scores)
    return tuple(claim for score in scores for claim in score.claims if not claim.supported)


def _passages(case: Case, result: CaseResult) -> Iterator[ShownContext]:
    """Only what earned credit is marked, so a twin of the quote on another page is not."""
    labelled = list(zip(case.relevant_evidence, result.findings, strict=True))
    reply = result.attempt.reply
    ranks, answer = (reply.ranks, reply.answer or "") if reply else ((), "")
    cited = {n for part in read_answer(answer) for n in part.cites} if cites(answer) else set()
    for place, (rank, context) in enumerate(zip(ranks, result.attempt.contexts, strict=True), 1):
        text = context.text or ""
        held = [(evidence, found) for evidence, found in labelled if place in found.holders]
        yield ShownContext(
            number=place,
            rank=rank,
            cited=place in cited,
            source=context.doc_id or context.id,
            text=text,
            holds_evidence=bool(held),
            marks=merged(
                find_quote(text, item.quote, reworded=found.state == "changed")
                for evidence, found in held
                for item in (evidence, *evidence.alternatives)
                if item.quote
            ),
            stale="stale" in result.freshness[place - 1 : place],
            left=result.left.get(place),
        )
