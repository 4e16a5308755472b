"""What a reviewer may decide about a case, in the page or in a spreadsheet."""

from dataclasses import dataclass

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.corpus.quotes import anchor
from rag_eval_pipeline.domain.base import digest, now
from rag_eval_pipeline.domain.cases import UNANSWERABLE, Case
from rag_eval_pipeline.domain.contributions import named
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.verdicts import ALL_CASES
from rag_eval_pipeline.golden.columns import slips, type_name
from rag_eval_pipeline.golden.draft import Draft
from rag_eval_pipeline.golden.drift import lost_quotes, todays_evidence
from rag_eval_pipeline.golden.fields import INCLUDED, Values, differing, from_plain, to_plain
from rag_eval_pipeline.golden.history import CaseHistory
from rag_eval_pipeline.golden.pending import Decision, Undo

_NO_ANSWER = {"reference": None, "alternatives": (), "evidence": ()}


@dataclass(frozen=True)
class View:
    """A case as a reviewer was shown it. A decision is made on that, whatever came since."""

    history: CaseHistory
    corpus: Corpus

    @classmethod
    def at(cls, draft: Draft, case_id: str, revision: str | None = None) -> "View":
        """Without a revision, as it stands now."""
        history = draft.history(case_id)
        if revision is None:
            return cls(history, draft.corpus)
        keys = revision.split()[1:]
        if not keys or not {change.key for change in history.changes}.issuperset(keys):
            raise UserError(
                f"'{case_id}' was shown with changes that this copy of the project lacks. "
                "Merge the branch that it was shown from, and try again."
            )
        return cls(history.as_seen(keys), draft.corpus)

    @property
    def revision(self) -> str:
        """A hash of the words that its quotes have today, then the keys of its changes."""
        quotes = [(item.quote or "").split() for item in self.today.evidence]
        return " ".join([f"r{digest(quotes)[:6]}", *self.history.keys])

    @property
    def today(self) -> Case:
        return _today(self.history.case, self.corpus)

    def has_quotes_of(self, revision: str) -> bool:
        return revision.split()[0] == self.revision.split()[0]

    def reject(self, reviewer: str) -> Decision:
        return self._signed(reviewer, decision="invalid")

    def accept(self, reviewer: str, edit: Values) -> Decision:
        """Vouch for the case as `edit` leaves it, with its quotes in the corpus's present words.

        Only replacing a label is a defect: supplying a missing one or a `must_pass` is not.
        """
        seen, today, disputed = self.history.case, self.today, self.history.conflicts.keys()
        if unchosen := [name for name in disputed if name not in (*edit, INCLUDED)]:
            raise UserError(f"Two changes to its {unchosen[0]} disagree. Choose one first.")
        wanted = self._edited(edit)
        _require_labels(wanted, seen, self.corpus)
        names = {*differing(today, wanted), *disputed} - {INCLUDED}
        if lost_quotes(seen, self.corpus):
            names.add("evidence")
        if today.answerable and not wanted.answerable:
            names.update(_NO_ANSWER)  # so that labels given meanwhile are a conflict
        before, after = _labels(_today(self.history.undecided.case, self.corpus)), _labels(wanted)
        defect = any(before[name] and before[name] != after[name] for name in before)
        return self._signed(
            reviewer,
            decision="needs_edit" if defect else "valid",
            correction=to_plain({name: getattr(wanted, name) for name in sorted(names)}),
        )

    def _edited(self, edit: Values) -> Case:
        seen, today, corpus = self.history.case, self.today, self.corpus
        case = today.model_copy(update=from_plain(edit))
        if case.reference != today.reference and "alternatives" not in edit:
            case = case.model_copy(update={"alternatives": ()})  # other ways to say the old one
        if case.type != today.type:
            kind = type_name(case.type) or today.type
            if (kind := slips({kind: 1}).get(kind, kind)) == ALL_CASES:
                raise UserError(f"'{ALL_CASES}' names the whole set. Choose another type.")
            dropped = _NO_ANSWER if kind == UNANSWERABLE else {}
            case = case.model_copy(update={"type": kind, **dropped})
        gone = [quote.old for quote in lost_quotes(seen, corpus) if quote.new is None]
        for item in case.evidence if "evidence" in edit else seen.evidence:
            if item in gone and case.answerable:
                raise UserError(
                    f"The evidence in {item.doc_id} is gone. Remove or replace it, make the "
                    f"case {UNANSWERABLE}, or mark it invalid."
                )
        pinned = (
            item if item in today.evidence else anchor(item, corpus) for item in case.evidence
        )
        return case.model_copy(update={"evidence": tuple(dict.fromkeys(pinned))})

    def _signed(self, reviewer: str, **said: object) -> Decision:
        history = self.history
        signed = {"case_id": history.case.id, "reviewer": named(reviewer), "at": now()}
        return Decision.model_validate(said | signed | {"saw": history.keys})


def decide(
    draft: Draft, case_id: str, reviewer: str, edit: Values | None, revision: str | None = None
) -> Decision:
    """Accept the case at `revision` with `edit`, or with None, reject it."""
    view = View.at(draft, case_id, revision)
    if revision and not view.has_quotes_of(revision):
        raise UserError("This case's quote changed after it was shown, so nothing was saved.")
    return view.reject(reviewer) if edit is None else view.accept(reviewer, edit)


def undo(draft: Draft, reviewer: str) -> Undo:
    """Take back the latest decision that the reviewer made in the page."""
    own = [
        decision
        for history in draft.histories.values()
        for decision in history.decisions
        if decision.key not in history.frozen
        and (decision.reviewer, decision.source) == (reviewer.strip(), None)
    ]
    if not own:
        since = f" since {draft.parent.manifest.name} was frozen" if draft.parent else ""
        raise UserError(f"You have no decision to undo{since}.")
    latest = max(own, key=lambda decision: decision.at)
    return Undo(case_id=latest.case_id, at=latest.at)


def _today(case: Case, corpus: Corpus) -> Case:
    return case.model_copy(update={"evidence": todays_evidence(case, corpus)})


def _require_labels(case: Case, seen: Case, corpus: Corpus) -> None:
    if not case.answerable:
        return
    otherwise = f"If the corpus has no answer, make its type {UNANSWERABLE}."
    placed = case.relevant_evidence or not corpus.documents
    if case.from_production and not (case.reference and placed):
        raise UserError(f"A case from production needs a reference and evidence. {otherwise}")
    if seen.relevant_evidence and not placed:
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
