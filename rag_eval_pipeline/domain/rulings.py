"""A person's word on one score, which stands in for the judge's."""

from collections.abc import Iterable
from datetime import datetime

from rag_eval_pipeline.domain.base import Text, digest
from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.contributions import Contribution, standing
from rag_eval_pipeline.domain.replies import Reply


class Ruling(Contribution):
    case_id: str
    metric: str
    content: str
    """A hash of the case and the reply. The ruling holds wherever they recur, and nowhere else."""
    good: bool | None = None
    """Whether the reply earns full marks on the metric. None withdraws the rulings that it saw."""
    note: str | None = None
    reviewer: Text
    at: datetime
    judged: float | None = None
    """The judge's score at the time."""
    overrules: bool = False
    """Whether it differed from that."""
    question: str = ""
    answer: str = ""

    def __str__(self) -> str:
        said = {True: "gave full marks for", False: "failed", None: "withdrew the ruling on"}
        note = f": {self.note.rstrip('.')}" if self.note else ""
        return f"{self.reviewer} {said[self.good]} the {self.metric} of {self.case_id}{note}."


class Rulings:
    """Those that stand. Where two people differ, neither counts until one has seen the other's."""

    def __init__(self, rulings: Iterable[Ruling] = ()) -> None:
        self.all = tuple(dict.fromkeys(rulings))
        self._by_score: dict[tuple[str, str], list[Ruling]] = {}
        for ruling in self.all:
            self._by_score.setdefault((ruling.content, ruling.metric), []).append(ruling)

    @property
    def id(self) -> str:
        """Of all that they do to scores, and empty where that is nothing."""
        found = [
            (*score, good) for score in self._by_score if (good := self.good(*score)) is not None
        ]
        return digest(sorted(found)) if found else ""

    def keys(self, content: str, metric: str) -> tuple[str, ...]:
        return tuple(ruling.key for ruling in self._by_score.get((content, metric), ()))

    def on(self, content: str, metric: str) -> list[Ruling]:
        found = standing(self._by_score.get((content, metric), ()))
        return [ruling for ruling in found if ruling.good is not None]

    def good(self, content: str, metric: str) -> bool | None:
        said = {ruling.good for ruling in self.on(content, metric)}
        return said.pop() if len(said) == 1 else None


def content_of(case: Case, reply: Reply) -> str:
    """All that a judge is shown."""
    return digest(case.id, case.identity, case.references, reply.answer, reply.passages)
