"""The cases as data for the page's script, which draws one at a time and works nothing out."""

from typing import Any

from rag_eval_pipeline.analysis.cases import CaseFile, Side
from rag_eval_pipeline.analysis.report import ConfigReport, Report
from rag_eval_pipeline.domain.causes import Cause
from rag_eval_pipeline.domain.figures import percents, shortened
from rag_eval_pipeline.domain.scores import Claim
from rag_eval_pipeline.report import cases

_CONTEXT_ROOM, _ANSWER_ROOM = 1200, 8000

Json = dict[str, Any]
Passages = dict[tuple[str, ...], int]


def payload_of(report: Report) -> Json:
    """Most passages come up in many cases, so each is kept once and named by its number."""
    passages: Passages = {}
    return {
        "causes": {cause: cause.label for cause in Cause},
        "configs": [_config(config, passages) for config in report.configs],
        "passages": list(passages),
    }


def _config(config: ConfigReport, passages: Passages) -> Json:
    listed = {file.case.id: _case(file, passages) for file in config.cases}
    sound = [name for name in config.summary.results if name not in listed]
    return {"cases": list(listed.values()), "sound": sound}


def _case(file: CaseFile, passages: Passages) -> Json:
    case = file.case
    return _filled(
        id=case.id,
        question=case.question,
        setting=cases.setting_of(case),
        type=case.type,
        tags=case.tags,
        mustPass=case.must_pass,
        reference=case.reference,
        evidence=[[cases.place_of(item), item.quote] for item in case.relevant_evidence],
        change=file.change,
        worseOn=file.worse_on,
        stops=file.stops,
        scores=cases.score_rows(file),
        now=_side(file.candidate, passages),
        before=file.baseline and _side(file.baseline, passages),
    )


def _side(side: Side, passages: Passages) -> Json:
    contexts = []
    for context in cases.worth_showing(side.contexts):
        passage = (context.source or "", *cases.excerpt(context.text, context.marks, _CONTEXT_ROOM))
        number = passages.setdefault(passage, len(passages))
        contexts.append([context.number, number, *cases.traits_of(context)])
    return {"contexts": contexts} | _filled(
        cause=side.diagnosis and side.diagnosis.cause,
        detail=side.diagnosis and side.diagnosis.detail,
        answer=side.answer is not None and cases.excerpt(side.answer, side.marks, _ANSWER_ROOM),
        refused=side.refused,
        error=side.error,
        claims=[_claim(label, claim) for label, claim in cases.claims_of(side)],
        rulings=list(map(str, side.rulings)),
        steps=cases.step_lines(side),
        more=len(side.contexts) - len(contexts),
    )


def _claim(label: str, claim: Claim) -> list[str | None]:
    why = claim.reason
    if claim.probability is not None and not why:
        why = f"{percents(round(claim.probability, 2))[0]} likely to hold"
    return [label, claim.text, why, claim.passage and shortened(claim.passage, _CONTEXT_ROOM)]


def _filled(**fields: object) -> Json:
    return {name: value for name, value in fields.items() if value}
