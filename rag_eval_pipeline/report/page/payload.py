"""The cases as data for the page's script, which draws one at a time."""

from typing import Any

from rag_eval_pipeline.analysis.cases import CaseFile, Side
from rag_eval_pipeline.analysis.report import Report
from rag_eval_pipeline.domain.causes import Cause
from rag_eval_pipeline.domain.scores import Claim
from rag_eval_pipeline.report.cases import excerpt, place_of, score_rows, setting_of, worth_showing

_CONTEXT_ROOM, _ANSWER_ROOM = 1200, 8000

Json = dict[str, Any]


def payload_of(report: Report) -> Json:
    """Most passages come up in many cases, so each is kept once and named by its number."""
    passages: dict[tuple[str, ...], int] = {}
    configs = [[_case(file, passages) for file in config.cases] for config in report.configs]
    return {
        "causes": {cause: cause.label for cause in Cause},
        "configs": configs,
        "passages": list(passages),
    }


def _case(file: CaseFile, passages: dict[tuple[str, ...], int]) -> Json:
    case = file.case
    return _filled(
        id=case.id,
        question=case.question,
        setting=setting_of(case),
        type=case.type,
        tags=case.tags,
        mustPass=case.must_pass,
        reference=case.reference,
        evidence=[[place_of(item), item.quote] for item in case.relevant_evidence],
        change=file.change,
        worseOn=file.worse_on,
        scores=score_rows(file),
        now=_side(file.candidate, passages),
        before=file.baseline and _side(file.baseline, passages),
    )


def _side(side: Side, passages: dict[tuple[str, ...], int]) -> Json:
    contexts = []
    for context in worth_showing(side.contexts):
        passage = (context.source or "", *excerpt(context.text, context.marks, _CONTEXT_ROOM))
        number = passages.setdefault(passage, len(passages))
        contexts.append([context.rank, number, int(context.holds_evidence), int(context.stale)])
    return _filled(
        cause=side.diagnosis and side.diagnosis.cause,
        detail=side.diagnosis and side.diagnosis.detail,
        answer=side.answer is not None and excerpt(side.answer, side.marks, _ANSWER_ROOM),
        refused=side.refused,
        error=side.error,
        unsupported=list(map(_claim, side.unsupported)),
        unstated=list(map(_claim, side.unstated)),
        contexts=contexts,
        more=len(side.contexts) - len(contexts),
    )


def _claim(claim: Claim) -> list[str | None]:
    chance = None if claim.probability is None else f"{claim.probability:.0%} likely to hold"
    return [claim.text, claim.reason or chance]


def _filled(**fields: object) -> Json:
    return {name: value for name, value in fields.items() if value}
