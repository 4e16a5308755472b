"""Routes for ruling on the scores behind a verdict."""

from fastapi import APIRouter

from rag_eval_pipeline.domain.base import Record
from rag_eval_pipeline.domain.replies import Context
from rag_eval_pipeline.domain.rulings import Ruling, Rulings
from rag_eval_pipeline.domain.runs import CaseResult
from rag_eval_pipeline.domain.scores import Score
from rag_eval_pipeline.domain.verdicts import Decision
from rag_eval_pipeline.gates.overruling import ruled_score
from rag_eval_pipeline.golden.fields import asides_of
from rag_eval_pipeline.release.appeals import Appeal, Point, appealable
from rag_eval_pipeline.web.requests import Opened, Signed

_LISTED = 200

router = APIRouter()


class ScoredReply(Record):
    content: str
    answer: str | None
    contexts: tuple[Context, ...]
    score: Score
    if_good: float | None
    if_bad: float | None
    good: bool | None
    rulings: list[Ruling]
    saw: tuple[str, ...]


class ShownPoint(Record):
    case_id: str
    question: str
    references: tuple[str, ...]
    must_pass: bool
    asides: dict[str, str]
    metric: str
    meaning: str
    baseline: ScoredReply | None
    candidate: ScoredReply


class ShownAppeal(Record):
    config: str
    configs: list[str]
    verdict: Decision
    reason: str
    recorded: bool
    """Whether the stored verdict has today's rulings in it."""
    fewest: int | None
    points: list[ShownPoint]
    unlisted: int


class Overrule(Signed):
    config: str
    content: str
    metric: str
    good: bool | None
    note: str = ""
    saw: tuple[str, ...] = ()


@router.get("/api/appeal")
def appeal(engine: Opened, config: str | None = None) -> ShownAppeal:
    found = Appeal(engine, config)
    return ShownAppeal(
        config=found.given.config,
        configs=[verdict.config for verdict in appealable(engine)],
        verdict=found.verdict.verdict,
        reason=found.verdict.reason,
        recorded=found.verdict is found.given,
        fewest=found.fewest,
        points=[_shown(point, engine.rulings) for point in found.points[:_LISTED]],
        unlisted=len(found.points[_LISTED:]),
    )


@router.post("/api/rulings")
def rule(engine: Opened, asked: Overrule) -> ShownAppeal:
    Appeal(engine, asked.config).rule(**asked.model_dump(exclude={"config"}))
    return appeal(engine.reopened(), asked.config)


def _shown(point: Point, rulings: Rulings) -> ShownPoint:
    case, metric = point.case, point.metric

    def side(result: CaseResult) -> ScoredReply:
        content, score, reply = (
            point.content(result),
            result.scores[metric.name],
            result.attempt.reply,
        )
        return ScoredReply(
            content=content,
            answer=reply.answer if reply else None,
            contexts=result.attempt.contexts,
            score=score,
            if_good=ruled_score(metric, score, True).value,
            if_bad=ruled_score(metric, score, False).value,
            good=rulings.good(content, metric.name),
            rulings=rulings.on(content, metric.name),
            saw=rulings.keys(content, metric.name),
        )

    return ShownPoint(
        case_id=case.id,
        question=case.question,
        references=case.references if "reference" in metric.judge_reads else (),
        must_pass=case.must_pass,
        asides=asides_of(case),
        metric=metric.name,
        meaning=metric.meaning,
        baseline=side(point.before) if point.before else None,
        candidate=side(point.after),
    )
