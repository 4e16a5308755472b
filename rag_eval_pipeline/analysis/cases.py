"""One case in full: the candidate's reply beside the baseline's, each marked and diagnosed."""

from collections.abc import Iterator, Sequence
from typing import Literal

from rag_eval_pipeline.analysis.marking import find_claim, find_quote, merged
from rag_eval_pipeline.analysis.run_summary import RunSummary
from rag_eval_pipeline.domain.base import Record
from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.causes import Diagnosis
from rag_eval_pipeline.domain.documents import Span
from rag_eval_pipeline.domain.runs import CaseResult
from rag_eval_pipeline.domain.scores import FAITHFULNESS, Claim, Finding, Score, Status
from rag_eval_pipeline.gates.diagnosis import diagnose

Change = Literal["worse", "same", "better"]


class ShownContext(Record):
    """One context. `marks` are where evidence stands in it; a label on a document has none."""

    rank: int
    source: str | None
    text: str
    holds_evidence: bool
    marks: tuple[Span, ...]
    stale: bool
    left: str | None
    """The words of a stale one that have left the corpus."""


class Side(Record):
    """What one run made of a case. `marks` are where the answer's unsupported claims stand."""

    diagnosis: Diagnosis | None
    answer: str | None
    refused: bool
    error: str | None
    marks: tuple[Span, ...]
    unsupported: tuple[Claim, ...]
    unstated: tuple[Claim, ...]
    """The claims of the reference that the answer does not make."""
    findings: tuple[Finding, ...]
    contexts: tuple[ShownContext, ...]
    scores: dict[str, Score]


class CaseFile(Record):
    case: Case
    change: Change | None
    """None without a baseline."""
    worse_on: tuple[str, ...]
    candidate: Side
    baseline: Side | None


def case_file(summary: RunSummary, result: CaseResult) -> CaseFile:
    case, old = summary.cases[result.case_id], summary.baseline_results.get(result.case_id)
    candidate = _side(summary, case, result)
    baseline = _side(summary, case, old) if old else None
    losses = summary.losses.get(result.case_id, {})
    change: Change | None = None
    if baseline:
        change = "better" if baseline.diagnosis and not candidate.diagnosis else "same"
        if losses or (candidate.diagnosis and not baseline.diagnosis):
            change = "worse"
    return CaseFile(
        case=case, change=change, worse_on=tuple(losses), candidate=candidate, baseline=baseline
    )


def case_files(summary: RunSummary) -> list[CaseFile]:
    """Those that fail in either run, or lost marks. Must-pass cases and the worst come first."""
    ranked = []
    for result in summary.run.results:
        losses = summary.losses.get(result.case_id, {})
        old = summary.baseline_results.get(result.case_id)
        if losses or any(side and diagnose(side, summary.gated) for side in (result, old)):
            file = case_file(summary, result)
            fails = file.candidate.diagnosis is not None
            urgency = (fails and file.case.must_pass, file.change == "worse", fails)
            lost = sum(loss.size for loss in losses.values())
            ranked.append(((*urgency, lost, _shortfall(summary, result)), file))
    return [file for _, file in sorted(ranked, key=lambda item: item[0], reverse=True)]


def _shortfall(summary: RunSummary, result: CaseResult) -> float:
    scores = result.scores
    values = ((m, scores[m.name].value) for m in summary.gated if m.bounded and m.name in scores)
    return sum(1 - v if m.higher_is_better else v for m, v in values if v is not None)


def _side(summary: RunSummary, case: Case, result: CaseResult) -> Side:
    reply = result.attempt.reply
    answer = reply.answer if reply else None
    of_reference = (m.name for m in summary.metrics if m.judge_reads == ("answer", "reference"))
    unsupported = _lacking(result, [FAITHFULNESS])
    return Side(
        diagnosis=diagnose(result, summary.gated),
        answer=answer,
        refused=result.abstained,
        error=result.attempt.error,
        marks=merged(find_claim(answer or "", claim.text) for claim in unsupported),
        unsupported=unsupported,
        unstated=_lacking(result, list(of_reference)),
        findings=result.findings,
        contexts=tuple(_passages(case, result)),
        scores={
            metric.name: score
            for metric in summary.metrics
            if (score := result.scores.get(metric.name))
            and score.status is not Status.NOT_APPLICABLE
        },
    )


def _lacking(result: CaseResult, names: Sequence[str]) -> tuple[Claim, ...]:
    scores = (result.scores[name] for name in names if name in result.scores)
    return tuple(claim for score in scores for claim in score.claims if not claim.supported)


def _passages(case: Case, result: CaseResult) -> Iterator[ShownContext]:
    """Only what earned credit is marked, so a twin of the quote on another page is not."""
    labelled = list(zip(case.relevant_evidence, result.findings, strict=True))
    ranks = result.attempt.reply.ranks if result.attempt.reply else ()
    for place, (rank, context) in enumerate(zip(ranks, result.attempt.contexts, strict=True), 1):
        text = context.text or ""
        held = [(evidence, found) for evidence, found in labelled if place in found.holders]
        yield ShownContext(
            rank=rank,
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
