"""Which new cases of one type people must review, and what that says about the rest."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from math import ceil

from rag_eval_pipeline.domain.base import digest
from rag_eval_pipeline.domain.cases import Case, ReviewTally
from rag_eval_pipeline.golden.pending import Decision
from rag_eval_pipeline.settings.golden import GoldenSettings
from rag_eval_pipeline.stats.defects import most_defects


class TypeSample:
    """Drawn by a seeded hash of each id, so that every clone draws the same cases."""

    def __init__(
        self, cases: Sequence[Case], decisions: Mapping[str, Decision], settings: GoldenSettings
    ) -> None:
        self._cases = sorted(cases, key=lambda case: digest(settings.seed, case.id))
        self._decisions = decisions
        self._limit = settings.max_defect_rate
        self._sizes = [max(1, ceil(round(len(cases) * settings.review_rate, 9)))]
        while self._sizes[-1] < len(cases):
            self._sizes.append(min(2 * self._sizes[-1], len(cases)))

    @property
    def first(self) -> list[Case]:
        """The set share of the type, rounded up."""
        return self._cases[: self._sizes[0]]

    @cached_property
    def drawn(self) -> list[Case]:
        """The first sample, doubled for as long as its defects are over the limit."""
        samples = (self._cases[:size] for size in self._sizes)
        within = (s for s in samples if self._defects(s) <= round(self._limit * len(s), 9))
        return next(within, self._cases)

    def tally(self) -> ReviewTally:
        said = self._said(self._cases)
        tally = ReviewTally(
            candidates=len(self._cases),
            valid=said.count("valid"),
            corrected=said.count("needs_edit"),
            invalid=said.count("invalid"),
            unreviewed=len(self._cases) - len(said),
        )
        # Cases that a reviewer picked are no random sample, so only the drawn ones give a rate.
        sampled, found = len(self._said(self.drawn)), self._defects(self.drawn)
        rates = {"defect_rate": found / sampled if sampled else None}
        if tally.unreviewed and sampled == len(self.drawn):
            most = most_defects(len(self._cases), sampled, found, len(self._sizes) - 1)
            left = max(0, most - self._defects(self._cases))
            rates["defect_bound"] = min(1, left / tally.unreviewed)
        return tally.model_copy(update=rates)

    def _said(self, cases: Sequence[Case]) -> list[str]:
        return [self._decisions[case.id].decision for case in cases if case.id in self._decisions]

    def _defects(self, cases: Sequence[Case]) -> int:
        return sum(word != "valid" for word in self._said(cases))
