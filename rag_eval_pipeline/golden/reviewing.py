"""What a reviewer may decide about a case, in the page or in a spreadsheet."""

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.corpus.quotes import anchor
from rag_eval_pipeline.domain.base import digest, now
from rag_eval_pipeline.domain.cases import UNANSWERABLE, Case
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.verdicts import ALL_CASES
from rag_eval_pipeline.golden.draft import Draft
from rag_eval_pipeline.golden.drift import lost_quotes, todays_evidence
from rag_eval_pipeline.golden.pending import Correction, Decision, Undo
from rag_eval_pipeline.tables.formats import column_name


def revision_of(draft: Draft, case: Case) -> str:
    """Changes with anything that a reviewer's decision would rest on or replace."""
    decided, decision = draft.reviewed(case) or case, draft.decisions.get(case.id)
    quotes = [item.quote for item in todays_evidence(decided, draft.corpus)]
    labels = decided.model_dump(include={"question", "reference", "type", "must_pass"})
    return digest(labels, quotes, decision and str(decision.at))


def decide(
    draft: Draft, case_id: str, reviewer: str, edit: Correction | None, revision: str | None
) -> Decision:
    """Accept a case with `edit` on top of any earlier decision's, or with None, reject it.

    `revision` is of the case as the reviewer saw it.
    """
    case = draft.case(case_id)
    if revision not in (None, revision_of(draft, case)):
        raise UserError("This case changed after it was shown, so nothing was saved.")
    if edit is None:
        return reject(case, reviewer)
    return accept(case, edit, draft.corpus, reviewer, draft.reviewed(case))


def undo(draft: Draft, reviewer: str) -> Undo:
    """Take back the reviewer's latest decision."""
    if not (own := [d for d in draft.decisions.values() if d.reviewer == reviewer.strip()]):
        since = f" since {draft.parent.manifest.name} was frozen" if draft.parent else ""
        raise UserError(f"You have no decision to undo{since}.")
    latest = max(own, key=lambda decision: decision.at)
    return Undo(case_id=latest.case_id, at=latest.at)


def reject(case: Case, reviewer: str) -> Decision:
    return Decision(case_id=case.id, decision="invalid", reviewer=_named(reviewer), at=now())


def accept(
    case: Case, edit: Correction, corpus: Corpus, reviewer: str, earlier: Case | None = None
) -> Decision:
    """Vouch for a case as `edit` leaves it, with its quotes in the corpus's present words.

    `earlier` is the case as an earlier decision left it, if the edit is to go on from there.
    Only replacing a label counts as a defect: supplying a missing one or a `must_pass` does not.
    """
    earlier = earlier or case
    start = _today(earlier, corpus)
    wanted = _tidied(edit, start, corpus).apply(start)
    gone = [quote.old for quote in lost_quotes(earlier, corpus) if quote.new is None]
    if gone and wanted.answerable and edit.evidence is None:
        raise UserError(
            f"The evidence in {gone[0].doc_id} is gone. Choose other evidence, make the case "
            f"{UNANSWERABLE}, or mark it invalid."
        )
    _require_labels(wanted, had_evidence=bool(case.relevant_evidence))
    before, after = _labels(_today(case, corpus)), _labels(wanted)
    defect = any(before[name] and before[name] != after[name] for name in before)
    changes = {
        name: "" if value is None else value
        for name in Correction.model_fields
        if (value := getattr(wanted, name)) != getattr(case, name)
    }
    return Decision(
        case_id=case.id,
        decision="needs_edit" if defect else "valid",
        correction=Correction.model_validate(changes),
        reviewer=_named(reviewer),
        at=now(),
    )


def _today(case: Case, corpus: Corpus) -> Case:
    return case.model_copy(update={"evidence": todays_evidence(case, corpus)})


def _tidied(edit: Correction, case: Case, corpus: Corpus) -> Correction:
    tidy: dict[str, object] = {}
    if edit.reference is not None:
        tidy["reference"] = edit.reference.strip()
    if edit.evidence is not None:
        pinned = (item if item in case.evidence else anchor(item, corpus) for item in edit.evidence)
        tidy["evidence"] = tuple(dict.fromkeys(pinned))
    if edit.type not in (None, case.type):
        tidy["type"] = kind = column_name(edit.type)
        if kind == ALL_CASES:
            raise UserError(f"'{ALL_CASES}' names the whole set. Choose another type.")
        if kind == UNANSWERABLE:
            tidy |= {"reference": "", "evidence": ()}
    return edit.model_copy(update=tidy)


def _require_labels(case: Case, *, had_evidence: bool) -> None:
    if not case.answerable:
        return
    otherwise = f"If the corpus has no answer, make its type {UNANSWERABLE}."
    if case.from_production and not (case.reference and case.relevant_evidence):
        raise UserError(f"A case from production needs a reference and evidence. {otherwise}")
    if had_evidence and not case.relevant_evidence:
        raise UserError(f"The case has no evidence left. Choose some. {otherwise}")
    if not (case.reference or case.relevant_evidence):
        raise UserError(f"The case needs a reference or evidence. {otherwise}")


def _labels(case: Case) -> dict[str, object]:
    """What a case says, white space and positions aside."""
    return {
        "question": case.question.split(),
        "reference": (case.reference or "").split(),
        "type": case.type,
        "evidence": {(e.doc_id, e.chunk_id, *(e.quote or "").split()) for e in case.evidence},
    }


def _named(reviewer: str) -> str:
    if not reviewer.strip():
        raise UserError("Give your name first: each decision is signed with it.")
    return reviewer
