"""What people decide, and the one rule by which it merges."""

from collections.abc import Sequence
from typing import TypeVar

from pydantic import Field

from rag_eval_pipeline.domain.base import Record
from rag_eval_pipeline.domain.errors import UserError


class Contribution(Record):
    """Someone's word on a case, a reply or a score. It is never changed or removed."""

    key: str = Field(default="", exclude=True)
    """A hash of its line, and so the same in every clone."""
    saw: tuple[str, ...] = ()
    """The keys of the earlier contributions that its author was shown."""


ContributionT = TypeVar("ContributionT", bound=Contribution)


def standing(contributions: Sequence[ContributionT]) -> list[ContributionT]:
    """Of the contributions on one matter, those that nobody has seen and then replaced.

    Where they differ, that is a conflict. Neither order nor clocks have a say.
    """
    replaced = {key for each in contributions for key in each.saw}
    return [each for each in contributions if each.key not in replaced]


def named(reviewer: str) -> str:
    if not reviewer.strip():
        raise UserError("Give your name first: each decision is signed with it.")
    return reviewer
