"""The next golden version as it stands: the last one, with the candidates and decisions since."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from math import ceil

from rag_eval_pipeline.domain.base import digest
from rag_eval_pipeline.domain.cases import Case, GoldenSet, ReviewTally
from rag_eval_pipeline.golden.pending import Candidate, Decision, read_pending
from rag_eval_pipeline.golden.versions import latest_version
from rag_eval_pipeline.settings.golden import GoldenSettings
from rag_eval_pipeline.store.workspace import Workspace


@dataclass(frozen=True)
class Draft:
    parent: GoldenSet | None
    candidates: dict[str, Case]
    decisions: dict[str, Decision]
    settings: GoldenSettings

    @classmethod
    def load(cls, workspace: Workspace) -> "Draft":
        parent = latest_version(workspace)
        candidates: dict[str, Case] = {}
        decisions: dict[str, Decision] = {}
        for entry in read_pending(workspace):
            if isinstance(entry, Candidate):
                candidates[entry.case.id] = entry.case
                decisions.pop(entry.case.id, None)  # it was about the case that this replaces
            else:
                decisions[entry.case_id] = entry
        return cls(parent, candidates, decisions, workspace.settings.golden)

    @property
    def changed(self) -> bool:
        return bool(self.candidates or self.decisions)

    @cached_property
    def cases(self) -> dict[str, Case]:
        """Every case by id, as it was before any decision."""
        carried = self.parent.cases if self.parent else ()
        return {case.id: case for case in carried} | self.candidates

    @cached_property
    def unvouched(self) -> list[Case]:
        """The cases that no review speaks for yet: new ones, and those of a provisional version."""
        provisional = self.parent is not None and self.parent.manifest.provisional
        cases = self.cases if provisional else self.candidates
        return [case for case in cases.values() if not case.human_verified]

    @cached_property
    def sample(self) -> list[Case]:
        """The cases to review: the set share of each type, rounded up.

        It is drawn by a seeded hash of each id, so every clone draws the same one.
        """
        sample = []
        for cases in _by_type(self.unvouched).values():
            drawn = sorted(cases, key=lambda case: digest(self.settings.seed, case.id))
            sample += drawn[: ceil(round(len(cases) * self.settings.review_rate, 9))]
        return sample

    @property
    def waiting(self) -> list[Case]:
        return [case for case in self.sample if case.id not in self.decisions]

    @property
    def tallies(self) -> dict[str, ReviewTally]:
        def tally(cases: list[Case]) -> ReviewTally:
            said = [self.decisions[c.id].decision for c in cases if c.id in self.decisions]
            return ReviewTally(
                candidates=len(cases),
                valid=said.count("valid"),
                corrected=said.count("needs_edit"),
                invalid=said.count("invalid"),
            )

        return {name: tally(cases) for name, cases in _by_type(self.unvouched).items()}

    def reviewed_cases(self) -> list[Case]:
        """The cases with the decisions applied: invalid ones dropped, the others verified."""
        cases = []
        for case in self.cases.values():
            if (decision := self.decisions.get(case.id)) is None:
                cases.append(case)
            elif decision.decision != "invalid":
                changes = {name: value for name, value in decision.correction if value is not None}
                signature = {"reviewer": decision.reviewer, "reviewed_at": decision.at}
                cases.append(
                    case.model_copy(update={**changes, **signature, "human_verified": True})
                )
        return cases


def _by_type(cases: Iterable[Case]) -> dict[str, list[Case]]:
    groups: dict[str, list[Case]] = {}
    for case in cases:
        groups.setdefault(case.type, []).append(case)
    return dict(sorted(groups.items()))
