"""One case, worked out from all that was said of it in the page, in sheets, files and branches."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from rag_eval_pipeline.domain.cases import Case, GoldenSet
from rag_eval_pipeline.domain.contributions import standing
from rag_eval_pipeline.domain.traces import Seen
from rag_eval_pipeline.golden.fields import FIELDS, INCLUDED, meaning
from rag_eval_pipeline.golden.pending import (
    CARRIED,
    Candidate,
    Change,
    Decision,
    Entry,
    Freeze,
    Undo,
)


class Signature(NamedTuple):
    human_verified: bool = False
    reviewer: str | None = None
    reviewed_at: datetime | None = None


@dataclass(frozen=True)
class CaseHistory:
    """Each field has the value of the changes to it that stand. Fields never affect each other."""

    changes: tuple[Change, ...]
    """Oldest first, with those that were undone."""
    undone: frozenset[str]
    frozen: frozenset[str]
    """The keys that the newest version took in."""
    parent: Case | None
    """The case in that version."""

    @cached_property
    def live(self) -> list[Change]:
        return [change for change in self.changes if change.key not in self.undone]

    @property
    def keys(self) -> tuple[str, ...]:
        """What someone who looks at the case now has seen."""
        return tuple(change.key for change in self.live)

    @property
    def candidates(self) -> list[Candidate]:
        return [change for change in self.changes if isinstance(change, Candidate)]

    @property
    def decisions(self) -> list[Decision]:
        return [change for change in self.live if isinstance(change, Decision)]

    @property
    def seen(self) -> Seen | None:
        return next((candidate.seen for candidate in self.candidates if candidate.seen), None)

    @cached_property
    def has_news(self) -> bool:
        return self.frozen != set(self.keys)

    def as_seen(self, keys: Collection[str]) -> "CaseHistory":
        """As it stood for someone who was shown `keys`."""
        return replace(self, undone=frozenset(c.key for c in self.changes if c.key not in keys))

    @cached_property
    def undecided(self) -> "CaseHistory":
        """Without the decisions since the last freeze."""
        new = {decision.key for decision in self.decisions} - self.frozen
        return replace(self, undone=self.undone | new) if new else self

    def standing(self, field: str) -> list[Change]:
        said = [change for change in self.live if field in change.values]
        if len(said) < 2:
            return said
        stand = standing(said)
        keys = {change.key for change in stand}
        replaced = [meaning(change.values[field]) for change in said if change.key not in keys]
        # A file that two branches imported is no objection to what one of them then decided.
        return [c for c in stand if not (_is_first(c) and meaning(c.values[field]) in replaced)]

    @cached_property
    def conflicts(self) -> dict[str, list[Change]]:
        """The fields on which people who had not seen each other's changes differ."""
        found = {name: self.standing(name) for name in (INCLUDED, *FIELDS) if len(self.live) > 1}
        return {
            name: sides
            for name, sides in found.items()
            if any(meaning(c.values[name]) != meaning(sides[0].values[name]) for c in sides)
        }

    @cached_property
    def rejected(self) -> bool:
        return not any(change.values[INCLUDED] for change in self.standing(INCLUDED))

    @cached_property
    def case(self) -> Case:
        """A field in conflict has its latest value."""
        if self.parent and not self.has_news:
            return self.parent
        if len(self.live) == 1 and isinstance(only := self.live[0], Candidate):
            return only.case
        values = {name: said[-1].values[name] for name in FIELDS if (said := self.standing(name))}
        if self.parent:
            # A freeze pins quotes to their places, and a case never leaves its split.
            if self.standing("evidence") == self.as_seen(self.frozen).standing("evidence"):
                values["evidence"] = self.parent.evidence
            values["split"] = self.parent.split or values.get("split")
        return self.candidates[-1].case.model_copy(update=values | self._signature._asdict())

    @property
    def altered(self) -> bool:
        """Someone found it valid, and it is no longer what they saw."""
        return bool(self.decisions) and not (self.rejected or self.case.human_verified)

    @cached_property
    def decision(self) -> Decision | None:
        """The one since the last freeze that settles the case. Of several, one with a defect."""
        new = [d for d in standing(self.decisions) if d.key not in self.frozen]
        if not new or self.altered or (self.conflicts and not self.rejected):
            return None
        return max(new, key=lambda decision: (decision.decision != "valid", decision.at))

    @cached_property
    def _signature(self) -> Signature:
        """A case is verified where a person has seen, or written, every field as it stands."""
        signed, vouched = Signature(), set[str]()
        for change in self.live:
            if isinstance(change, Candidate) and change.case.human_verified:
                signed = Signature(True, change.case.reviewer, change.case.reviewed_at)
                vouched.add(change.key)
            elif isinstance(change, Decision) and self._vouches(change):
                signed = Signature(True, change.reviewer, change.at)
                vouched |= {change.key, *change.saw}
        keys = ({change.key for change in self.standing(name)} for name in FIELDS)
        return signed if all(own & vouched for own in keys if own) else Signature()

    def _vouches(self, decision: Decision) -> bool:
        """One that rests on a correction which was then undone does not."""
        return decision.decision != "invalid" and not any(
            isinstance(change, Decision) and change.correction
            for change in self.changes
            if change.key in self.undone and change.key in decision.saw
        )


def histories(entries: Iterable[Entry], parent: GoldenSet | None) -> dict[str, CaseHistory]:
    """By case id: those of the `parent` version first, and in its order."""
    carried = {case.id: case for case in parent.cases} if parent else {}
    changes: dict[str, dict[str, Change]] = {case_id: {} for case_id in carried}
    undone, frozen = set(), {CARRIED}
    for entry in entries:
        if isinstance(entry, Undo):
            undone.add((entry.case_id, entry.at))
        elif not isinstance(entry, Freeze):
            changes.setdefault(entry.case_id, {}).setdefault(entry.key, entry)
        elif parent and entry.at == parent.manifest.frozen_at:
            frozen.update(entry.holds)
    found = {}
    for case_id, own in changes.items():
        started = any(isinstance(c, Candidate) and c.key in frozen for c in own.values())
        if parent and case_id in carried and not started:
            own[CARRIED] = Candidate(
                key=CARRIED, kind="carried", case=carried[case_id], source=parent.manifest.name
            )
        if any(isinstance(change, Candidate) for change in own.values()):
            found[case_id] = CaseHistory(
                changes=tuple(sorted(own.values(), key=_age)),
                undone=frozenset(key for key, c in own.items() if (case_id, c.at) in undone),
                frozen=frozenset(key for key in own if key in frozen),
                parent=carried.get(case_id),
            )
    return found


def _is_first(change: Change) -> bool:
    return isinstance(change, Candidate) and change.changed is None and not change.saw


def _age(change: Change) -> tuple[bool, float, str]:
    return change.key != CARRIED, change.at.timestamp() if change.at else 0, change.key
