"""The few cases that explain a stop, with enough of their text to be understood alone."""

import re
from collections.abc import Sequence

from rapidfuzz import fuzz, process, utils

from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.causes import CaseOutcome, TellingCase
from rag_eval_pipeline.domain.conversations import Turn
from rag_eval_pipeline.domain.figures import shortened
from rag_eval_pipeline.domain.runs import CaseResult, Run
from rag_eval_pipeline.domain.scores import FAITHFULNESS, Claim
from rag_eval_pipeline.gates.must_pass import NAME as MUST_PASS
from rag_eval_pipeline.gates.outcomes import by_case
from rag_eval_pipeline.metrics.metric import Metric
from rag_eval_pipeline.text.answers import without_reasoning

_CASES, _TURNS, _ROOM = 3, 2, 500
_PIECE = re.compile(rf".{{1,{_ROOM}}}(?!\S)|.{{{_ROOM}}}", re.DOTALL)


def telling_cases(
    outcomes: Sequence[CaseOutcome],
    run: Run,
    before: Run,
    cases: Sequence[Case],
    metrics: Sequence[Metric],
) -> tuple[TellingCase, ...]:
    """Of those behind the stop, the worst of each cause before a second of any."""
    culprits = [outcome for outcome in outcomes if outcome.stops]
    # Under a floor, faults that the baseline had count too, but they did not break it.
    culprits = [o for o in culprits if o.change == "worse" or MUST_PASS in o.stops] or culprits
    firsts = {outcome.cause: outcome.id for outcome in reversed(culprits) if outcome.cause}
    chosen = sorted(culprits, key=lambda outcome: outcome.id not in firsts.values())[:_CASES]
    by_id, new, old = {c.id: c for c in cases}, by_case(run.results), by_case(before.results)
    return tuple(_told(o, by_id[o.id], new[o.id][o.repeat], old[o.id][0], metrics) for o in chosen)


def _told(
    outcome: CaseOutcome, case: Case, result: CaseResult, old: CaseResult, metrics: Sequence[Metric]
) -> TellingCase:
    names = sorted((m.name for m in metrics), key=lambda name: name != FAITHFULNESS)
    failed = ((n, c) for n in names for c in result.scores[n].claims if not c.supported)
    metric, claim = next(failed, (None, None))
    found = zip(case.relevant_evidence, result.findings, strict=False)
    missed = next((e.quote or e.doc_id for e, finding in found if finding.rank is None), None)
    sought = claim.text if claim else missed or case.reference or case.question
    return TellingCase(
        id=case.id,
        history=tuple(
            Turn(role=turn.role, content=shortened(turn.content, _ROOM))
            for turn in case.history[-_TURNS:]
        ),
        question=shortened(case.question, _ROOM),
        reference=_cut(case.reference),
        baseline_answer=_answer(old),
        answer=_answer(result),
        metric=metric,
        claim=claim and _cut_claim(claim),
        missed=_cut(missed) if result.ranks_known else None,
        nearest=None if claim and claim.passage else _nearest(sought, result),
    )


def _answer(result: CaseResult) -> str | None:
    if (reply := result.attempt.reply) is None:
        return _cut(f"(no reply: {result.attempt.error})")
    return _cut(without_reasoning(reply.answer or "")) or ("(refused)" if reply.answers else None)


def _nearest(sought: str, result: CaseResult) -> str | None:
    pieces = [piece for c in result.attempt.contexts for piece in _PIECE.findall(c.text or "")]
    scorer, plain = fuzz.token_set_ratio, utils.default_process
    best = process.extractOne(sought, pieces, scorer=scorer, processor=plain)
    return _cut(best[0]) if best else None


def _cut_claim(claim: Claim) -> Claim:
    texts = {name: _cut(getattr(claim, name)) for name in ("passage", "reason")}
    return claim.model_copy(update={"text": shortened(claim.text, _ROOM), **texts})


def _cut(text: str | None) -> str | None:
    return shortened(text, _ROOM) if text else None
