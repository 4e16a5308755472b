"""Replies that were saved to a file."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.replies import Attempt
from rag_eval_pipeline.store.files import validate
from rag_eval_pipeline.systems.adapter import Setup, SystemAdapter
from rag_eval_pipeline.systems.asking import MAX_REPLY_BYTES, TOO_LARGE, Respondent
from rag_eval_pipeline.tables.reading import Row, read_table


class RecordedConfig(SystemAdapter):
    """Replies that were saved to a file."""

    cacheable = replayed = True
    kind: Literal["recorded"]
    path: str
    """A table of replies, each with its case's `id` or `question`."""

    def open(self, setup: Setup) -> Respondent:
        return RecordedRespondent(setup.workspace.path(self.path), setup.cases)

    def watched(self, root: Path) -> list[str]:
        return [*self.watch, self.path]


class RecordedRespondent(Respondent):
    def __init__(self, path: Path, golden: Sequence[Case]) -> None:
        self._path = path
        self._ids = {case.id for case in golden}
        self._by_id: dict[str, list[Row]] = {}
        self._by_question: dict[str, list[Row]] = {}
        for row in read_table(path, ("contexts",)):
            case_id, question = row.text("id", "case_id"), row.text("question")
            if not (case_id or question):
                raise row.error("a recorded reply needs its case's `id` or `question`.")
            if case_id:
                self._by_id.setdefault(case_id, []).append(row)
            if question:
                self._by_question.setdefault(_plain(question), []).append(row)

    def ask(self, cases: Sequence[Case], *, fresh: bool) -> Iterator[Attempt]:
        for case in cases:
            # A line for another case with the same question is not a second reply to this one.
            rows = self._by_id.get(case.id, []) + [
                row
                for row in self._by_question.get(_plain(case.question), [])
                if row.text("id", "case_id") not in self._ids
            ]
            if len(rows) > 1:
                raise rows[1].error(
                    f"a second reply for case '{case.id}'; the first is at {rows[0].where}."
                )
            if rows:
                yield _attempt(case, rows[0])
            else:
                yield Attempt(case_id=case.id, error=f"{self._path.name} has no line for this case")


def _attempt(case: Case, row: Row) -> Attempt:
    if error := row.text("error"):
        return Attempt(case_id=case.id, error=error)
    if len(str(row.cells).encode(errors="replace")) > MAX_REPLY_BYTES:
        return Attempt(case_id=case.id, error=TOO_LARGE)
    usage = next(iter(row.items("usage")), None)
    reply = {**row.cells, "contexts": row.items("contexts"), "usage": usage}
    reply |= {"answer": row.text("answer"), "cost_usd": row.number("cost_usd")}
    record = {"case_id": case.id, "reply": reply, "latency_ms": row.number("latency_ms")}
    return validate(Attempt, record, row.where)


def _plain(question: str) -> str:
    return " ".join(question.casefold().split())
