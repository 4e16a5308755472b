"""Replies that were saved to a file."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

from pydantic import Field

from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.conversations import is_empty
from rag_eval_pipeline.domain.figures import some
from rag_eval_pipeline.domain.replies import Attempt
from rag_eval_pipeline.store.files import validate
from rag_eval_pipeline.systems.adapter import Setup, SystemAdapter
from rag_eval_pipeline.systems.asking import MAX_REPLY_BYTES, TOO_LARGE, Respondent
from rag_eval_pipeline.systems.shapes import as_reply
from rag_eval_pipeline.tables.formats import column_name
from rag_eval_pipeline.tables.mapping import read_mapped
from rag_eval_pipeline.tables.reading import Row

_PARTS = ("contexts", "steps", "answer")
_FIELDS: tuple[str, ...] = (
    "id",
    "question",
    "history",
    "vars",
    *_PARTS,
    "abstained",
    "error",
    "usage",
)
_FIELDS += ("cost_usd", "latency_ms", "first_token_ms", "corpus_version")
_NO_ERROR = ("false", "0", "0.0", "no", "none", "null", "nan", "[]", "{}")


class RecordedConfig(SystemAdapter):
    """Replies that were saved to a file."""

    cacheable = replayed = True
    kind: Literal["recorded"]
    path: str
    """A table of replies, each with its case's `id` or `question`."""
    map: dict[str, str] = Field(default={}, exclude_if=is_empty)
    """Where its headings are its own: each field's column, or a JMESPath into the row."""

    def open(self, setup: Setup) -> Respondent:
        return RecordedRespondent(setup.workspace.path(self.path), setup.cases, self.map)

    def watched(self, root: Path) -> list[str]:
        return [*self.watch, self.path]


class RecordedRespondent(Respondent):
    """A row belongs to the case with its id, or else to each with its question that it fits."""

    def __init__(
        self, path: Path, golden: Sequence[Case], given: Mapping[str, str] | None = None
    ) -> None:
        self._path, self._rows = path, dict[str, list[Row]]()
        ids, by_question = {case.id for case in golden}, dict[str, list[Case]]()
        for case in golden:
            by_question.setdefault(_plain(case.question), []).append(case)
        rows = list(read_mapped(path, _PARTS, _FIELDS, given or {}))
        # A table leaves out an empty cell, which in a column of contexts says that there were none.
        self._lists = {name for row in rows for name in ("contexts", "steps") if name in row.cells}
        for row in rows:
            case_id, question = row.text("id", "case_id"), row.text("question")
            if not (case_id or question):
                raise row.error("a recorded reply needs its case's `id` or `question`.")
            twins = by_question.get(_plain(question or ""), [])
            for name in [case_id] if case_id in ids else _owners(row, twins):
                self._rows.setdefault(str(name), []).append(row)

    def ask(self, cases: Sequence[Case], *, fresh: bool) -> Iterator[Attempt]:
        for case in cases:
            rows = self._rows.get(case.id, [])
            if len(rows) > 1:
                raise rows[1].error(
                    f"a second reply for case '{case.id}'; the first is at {rows[0].where}."
                )
            if rows:
                yield self._attempt(case, rows[0])
            else:
                yield Attempt(case_id=case.id, error=f"{self._path.name} has no line for this case")

    def _attempt(self, case: Case, row: Row) -> Attempt:
        if (error := row.text("error")) and error.lower() not in _NO_ERROR:
            return Attempt(case_id=case.id, error=error)
        if len(str(row.cells).encode(errors="replace")) > MAX_REPLY_BYTES:
            return Attempt(case_id=case.id, error=TOO_LARGE)
        if not (self._lists or row.get("answer", "abstained")):
            return Attempt(case_id=case.id, error="its line holds neither `answer` nor `contexts`")
        reply = {name: row.get(name) for name in ("abstained", "corpus_version")}
        reply |= {name: row.items(name) for name in self._lists}
        reply |= {"answer": row.text("answer"), "cost_usd": row.number("cost_usd")}
        reply["usage"] = next(iter(row.items("usage")), None)
        timings = {name: row.number(name) for name in ("latency_ms", "first_token_ms")}
        record = {"case_id": case.id, "reply": as_reply(reply), **timings}
        return validate(Attempt, record, row.where)


def _owners(row: Row, twins: Sequence[Case]) -> list[str]:
    """Cases that share a question are told apart by their history and vars."""
    if len({case.identity for case in twins}) > 1:
        told: dict[str, object] = {
            "history": row.items("history"),
            "vars": next(iter(row.items("vars")), {}),
        }
        own = validate(Case, {"id": "row", "question": twins[0].question, **told}, row.where)
        fitting = [case for case in twins if _given(case) == _given(own)]
        if not (fitting or own.history or own.vars):
            raise row.error(
                f"the cases {some([case.id for case in twins])} share this question. Give the "
                "row its case's `id`, or its `history` and `vars`."
            )
        twins = fitting
    return [case.id for case in twins]


def _given(case: Case) -> object:
    """A table's keys are read in lower_snake_case."""
    return case.history, {column_name(name): value for name, value in case.vars.items()}


def _plain(question: str) -> str:
    return " ".join(question.casefold().split())
