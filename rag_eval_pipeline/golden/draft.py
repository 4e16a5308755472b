"""The next golden version as it stands: the last one, with the candidates and decisions since."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.corpus.snapshots import take_snapshot
from rag_eval_pipeline.domain.base import Record
from rag_eval_pipeline.domain.cases import Case, GoldenSet, ReviewTally
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.golden.drift import LostQuote, lost_quotes
from rag_eval_pipeline.golden.pending import Candidate, Decision, read_pending
from rag_eval_pipeline.golden.sampling import TypeSample
from rag_eval_pipeline.golden.versions import latest_version
from rag_eval_pipeline.store.workspace import Workspace

Reason = Literal["gone", "changed", "sample", "larger_sample", "unlabelled", "trace"]

_WHY: dict[Reason, str] = {
    "gone": "Its evidence is no longer in the corpus.",
    "changed": "Its quote was reworded, so the reference may be wrong.",
    "sample": "It was drawn at random, and speaks for the unreviewed cases of its type.",
    "larger_sample": "The sample of its type had too many defects, so a larger one was drawn.",
    "unlabelled": "It has neither evidence nor a reference yet.",
    "trace": "A user asked it in production.",
}


class Task(Record):
    """A case that needs a person, and why. `done` ones stay listed, to show progress."""

    case: Case
    reason: Reason
    lost: tuple[LostQuote, ...] = ()
    done: bool

    @property
    def why(self) -> str:
        return _WHY[self.reason]

    @property
    def blocks(self) -> bool:
        """Whether it holds up a freeze. Users' raw questions wait for a later version instead."""
        return not self.done and self.reason not in ("unlabelled", "trace")


@dataclass(frozen=True)
class Draft:
    workspace: Workspace
    parent: GoldenSet | None
    candidates: dict[str, Case]
    decisions: dict[str, Decision]
    given_corpus: Corpus | None

    @classmethod
    def load(cls, workspace: Workspace, corpus: Corpus | None = None) -> "Draft":
        """Without `corpus`, a snapshot is taken when quotes first have to be found."""
        parent = latest_version(workspace)
        sides = {case.id: case.split for case in parent.cases} if parent else {}
        candidates: dict[str, Case] = {}
        decisions: dict[str, Decision] = {}
        for entry in read_pending(workspace):
            if isinstance(entry, Candidate):
                # A case that is imported again stays on its side of the splits.
                split = sides.get(entry.case.id) or entry.case.split
                candidates[entry.case.id] = entry.case.model_copy(update={"split": split})
                decisions.pop(entry.case.id, None)  # it was about the case that this replaces
            else:
                decisions[entry.case_id] = entry
        return cls(workspace, parent, candidates, decisions, corpus)

    @cached_property
    def corpus(self) -> Corpus:
        return self.given_corpus or take_snapshot(self.workspace)

    @cached_property
    def cases(self) -> dict[str, Case]:
        """Every case by id, as it was before any decision."""
        return self._carried | self.candidates

    @cached_property
    def held(self) -> dict[str, Case]:
        """The candidates that stay out of every version until a person has decided on them."""
        undecided = (case for case in self.candidates.values() if case.id not in self.decisions)
        return {case.id: case for case in undecided if _raw(case)}

    @property
    def changed(self) -> bool:
        return bool(self.decisions) or len(self.candidates) > len(self.held)

    @cached_property
    def tasks(self) -> dict[str, Task]:
        """All that needs a person, by case id, the most pressing first."""
        reasons: dict[str, Reason] = {}
        for sample in self._samples.values():
            reasons |= dict.fromkeys((case.id for case in sample.drawn), "larger_sample")
            reasons |= dict.fromkeys((case.id for case in sample.first), "sample")
        raw = {case.id: reason for case in self.candidates.values() if (reason := _raw(case))}
        drifted = {id_: task for id_, case in self.cases.items() if (task := self._drift(case))}
        return drifted | {
            id_: Task(case=self.cases[id_], reason=reason, done=id_ in self.decisions)
            for id_, reason in (reasons | raw).items()
            if id_ not in drifted
        }

    @property
    def sample(self) -> list[Case]:
        """The cases of all tasks, decided or not."""
        return [task.case for task in self.tasks.values()]

    @property
    def waiting(self) -> list[Case]:
        return [task.case for task in self.tasks.values() if not task.done]

    @property
    def blocking(self) -> list[Task]:
        return [task for task in self.tasks.values() if task.blocks]

    @property
    def ready(self) -> bool:
        """Whether there is something new, and nothing holds up its freeze."""
        return self.changed and not self.blocking

    @cached_property
    def tallies(self) -> dict[str, ReviewTally]:
        """What review has found so far among the new cases, by type."""
        return {name: sample.tally() for name, sample in self._samples.items()}

    def case(self, case_id: str) -> Case:
        if case_id not in self.cases:
            raise UserError(f"There is no case '{case_id}'.")
        return self.cases[case_id]

    def reviewed(self, case: Case) -> Case | None:
        """A case with its decision applied: None if it is invalid, else verified."""
        if (decision := self.decisions.get(case.id)) is None:
            return case
        if decision.decision == "invalid":
            return None
        signed = {"human_verified": True, "reviewer": decision.reviewer, "reviewed_at": decision.at}
        return decision.correction.apply(case).model_copy(update=signed)

    def reviewed_cases(self) -> list[Case]:
        """The cases of the next version."""
        fresh = {id_: case for id_, case in self.candidates.items() if id_ not in self.held}
        return list(filter(None, map(self.reviewed, (self._carried | fresh).values())))

    @cached_property
    def _carried(self) -> dict[str, Case]:
        return {case.id: case for case in self.parent.cases} if self.parent else {}

    @cached_property
    def _samples(self) -> dict[str, TypeSample]:
        """Of the cases that no review speaks for: new ones, and those of a provisional version."""
        provisional = self.parent is not None and self.parent.manifest.provisional
        by_type: dict[str, list[Case]] = {}
        for case in (self.cases if provisional else self.candidates).values():
            if not case.human_verified and not _raw(case):
                by_type.setdefault(case.type, []).append(case)
        settings = self.workspace.settings.golden
        return {
            name: TypeSample(cases, self.decisions, settings)
            for name, cases in sorted(by_type.items())
        }

    def _drift(self, case: Case) -> Task | None:
        """A decision settles a lost quote only while the evidence that it leaves still stands."""
        decided = self.reviewed(case)
        unsettled = lost_quotes(decided, self.corpus) if decided else ()
        lost = unsettled or (lost_quotes(case, self.corpus) if case.id in self.decisions else ())
        if not lost or case.id in self.held:
            return None
        reason: Reason = "changed" if all(quote.new for quote in lost) else "gone"
        return Task(case=case, reason=reason, lost=lost, done=not unsettled)


def _raw(case: Case) -> Reason | None:
    """Why a sample cannot speak for this case, if it cannot."""
    if case.human_verified:
        return None
    if case.from_production:
        return "trace"
    return "unlabelled" if case.unlabelled else None
