"""The next golden version as it stands: the last one, with the candidates and decisions since."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.corpus.snapshots import take_snapshot
from rag_eval_pipeline.domain.base import Record, digest
from rag_eval_pipeline.domain.cases import Case, GoldenDiff, GoldenSet, ReviewTally
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.golden.diff import diff_cases
from rag_eval_pipeline.golden.drift import LostQuote, lost_quotes, repinned
from rag_eval_pipeline.golden.history import CaseHistory, histories
from rag_eval_pipeline.golden.pending import Decision, read_pending
from rag_eval_pipeline.golden.sampling import TypeSample
from rag_eval_pipeline.golden.splits import assign_splits
from rag_eval_pipeline.golden.versions import latest_version
from rag_eval_pipeline.store.workspace import Workspace

Reason = Literal[
    "conflict", "altered", "gone", "changed", "sample", "larger_sample", "unlabelled", "trace"
]

_WHY: dict[Reason, str] = {
    "conflict": "Two changes to it disagree, and neither author had seen the other's.",
    "altered": "It was found valid, and an import or an undo has changed it since.",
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
    histories: dict[str, CaseHistory]
    given_corpus: Corpus | None

    @classmethod
    def load(cls, workspace: Workspace, corpus: Corpus | None = None) -> "Draft":
        """Without `corpus`, a snapshot is taken when quotes first have to be found."""
        parent = latest_version(workspace)
        return cls(workspace, parent, histories(read_pending(workspace), parent), corpus)

    @cached_property
    def corpus(self) -> Corpus:
        return self.given_corpus or take_snapshot(self.workspace)

    @cached_property
    def cases(self) -> dict[str, Case]:
        """Every case by id, rejected ones too, without the decisions since the last freeze."""
        return {id_: history.undecided.case for id_, history in self.histories.items()}

    @cached_property
    def candidates(self) -> dict[str, Case]:
        """Those that are new since the last freeze, or that a file has changed."""
        before = ((id_, history.undecided) for id_, history in self._news.items())
        return {id_: history.case for id_, history in before if _is_new(history)}

    @cached_property
    def decisions(self) -> dict[str, Decision]:
        return {id_: history.decision for id_, history in self._news.items() if history.decision}

    @cached_property
    def conflicts(self) -> list[str]:
        return [id_ for id_, h in self._news.items() if h.conflicts and not h.rejected]

    @cached_property
    def held(self) -> dict[str, Case]:
        """The candidates that stay out of every version until a person has decided on them."""
        undecided = (case for id_, case in self.candidates.items() if not self._news[id_].decisions)
        return {case.id: case for case in undecided if _raw(case)}

    @property
    def changed(self) -> bool:
        """Whether a person or a file has given the next version something."""
        return bool(self.decisions) or any(
            (None if history.rejected else history.case) != history.parent
            for id_, history in self._news.items()
            if id_ not in self.held
        )

    @property
    def revision(self) -> str:
        """Changes whenever the next version would."""
        news = {id_: h.keys for id_, h in self._news.items() if id_ not in self.held}
        return digest(news, self.corpus.snapshot.id, self.parent and self.parent.manifest.hash)

    @cached_property
    def tasks(self) -> dict[str, Task]:
        """All that needs a person, by case id, the most pressing first."""
        reasons: dict[str, Reason] = {}
        for sample in self._samples.values():
            reasons |= dict.fromkeys((case.id for case in sample.drawn), "larger_sample")
            reasons |= dict.fromkeys((case.id for case in sample.first), "sample")
        raw = {case.id: reason for case in self.candidates.values() if (reason := _raw(case))}
        found = filter(None, map(self._trouble, self.cases.values()))
        troubled = {t.case.id: t for t in sorted(found, key=lambda t: t.reason != "conflict")}
        return troubled | {
            id_: Task(case=self.cases[id_], reason=reason, done=id_ in self.decisions)
            for id_, reason in (reasons | raw).items()
            if id_ not in troubled
        }

    @cached_property
    def without_evidence(self) -> dict[str, Case]:
        """Other cases that came with a reference alone. They hold nothing up."""
        before = ((id_, history.undecided) for id_, history in self.histories.items())
        return {
            id_: history.case
            for id_, history in before
            if self.corpus.documents and id_ not in self.tasks and not history.decisions
            if history.case.answerable and history.case.reference and not history.case.evidence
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

    def history(self, case_id: str) -> CaseHistory:
        if case_id not in self.histories:
            raise UserError(f"There is no case '{case_id}'.")
        return self.histories[case_id]

    def reviewed_cases(self) -> list[Case]:
        """The cases of the next version."""
        kept = (history for id_, history in self.histories.items() if id_ not in self.held)
        return [history.case for history in kept if not history.rejected]

    @cached_property
    def next_cases(self) -> list[Case]:
        """The same as they would be frozen: pinned to today's corpus, and each in a split."""
        settings = self.workspace.settings.golden
        cases = [repinned(case, self.corpus) for case in self.reviewed_cases()]
        if settings.splits:
            return assign_splits(cases, self.corpus, settings.splits, settings.seed)
        return cases

    @cached_property
    def diff(self) -> GoldenDiff | None:
        return diff_cases(self.parent.cases, self.next_cases) if self.parent else None

    @cached_property
    def _news(self) -> dict[str, CaseHistory]:
        return {id_: history for id_, history in self.histories.items() if history.has_news}

    @cached_property
    def _samples(self) -> dict[str, TypeSample]:
        """Of the cases that no review speaks for: new ones, and those of a provisional version."""
        provisional = self.parent.cases if self.parent and self.parent.manifest.provisional else ()
        by_type: dict[str, list[Case]] = {}
        carried = {case.id: self.cases[case.id] for case in provisional}
        for case in (carried | self.candidates).values():
            if not case.human_verified and not _raw(case):
                by_type.setdefault(case.type, []).append(case)
        settings = self.workspace.settings.golden
        return {
            name: TypeSample(cases, self.decisions, settings)
            for name, cases in sorted(by_type.items())
        }

    def _trouble(self, case: Case) -> Task | None:
        """A decision settles a lost quote only while the evidence that it leaves still stands."""
        history = self.histories[case.id]
        unsettled = () if history.rejected else lost_quotes(history.case, self.corpus)
        if history.has_news and history.conflicts and not history.rejected:
            return Task(case=case, reason="conflict", lost=unsettled, done=False)
        if history.altered:
            return Task(case=case, reason="altered", lost=unsettled, done=False)
        lost = unsettled or (lost_quotes(case, self.corpus) if case.id in self.decisions else ())
        if not lost or case.id in self.held:
            return None
        reason: Reason = "changed" if all(quote.new for quote in lost) else "gone"
        return Task(case=case, reason=reason, lost=lost, done=not unsettled)


def _is_new(history: CaseHistory) -> bool:
    return history.has_news and not history.rejected and history.case != history.parent


def _raw(case: Case) -> Reason | None:
    """Why a sample cannot speak for this case, if it cannot."""
    if case.human_verified:
        return None
    if case.from_production:
        return "trace"
    return "unlabelled" if case.unlabelled else None
