"""What the columns of a table of cases mean, under our names, RAGAS's and DeepEval's."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from rag_eval_pipeline.domain.base import Record
from rag_eval_pipeline.domain.conversations import History
from rag_eval_pipeline.store.files import validate
from rag_eval_pipeline.tables.formats import column_name
from rag_eval_pipeline.tables.reading import Row
from rag_eval_pipeline.tables.writing import unguarded

QUESTION = ("question", "user_input", "input", "query", "questions", "messages")
_ID = ("id", "case_id", "question_id", "query_id", "_id")
_REFERENCE = (
    "reference",
    "references",
    "ground_truth",
    "ground_truths",
    "expected_output",
    "reference_answer",
    "expected_answer",
)
_LISTED_REFERENCES = ("references", "ground_truths", "ground_truth_context")
_TYPE = ("type", "question_type", "evolution_type", "synthesizer_name")
_PASSAGES = ("reference_contexts", "ground_truth_context", "context")
_CHUNK_IDS = ("reference_context_ids", "chunk_ids", "chunk_id")
_DOC_IDS = ("doc_id", "doc_ids")
_HISTORY = ("history", "chat_history", "conversation_history")
_VARS = ("vars", "variables", "metadata")
_TAGS = ("tags", "tag")
_OWN = ("alternatives", "evidence", "quote", "must_pass", "split", "origin")
_EXPORTED = ("quotes", "golden", "schema_version")

_THEIR_TYPES = {"simple": "factual", "single_hop": "factual", "multi_context": "multi_hop"}
_SYNTHESIZER = re.compile(r"_(?:specific|abstract)_query_synthesizer$")
_HOP = re.compile(r"^<\d+-hop>\s*")


class _Messages(Record):
    messages: History


class Columns:
    def __init__(self, rows: Sequence[Row]) -> None:
        present = dict.fromkeys(name for row in rows for name in row.cells)
        # In old RAGAS files, `answer` with `contexts` is what a system said and retrieved.
        # As labels they would make that system look perfect. Either one alone is a label.
        replies = "contexts" in present and not present.keys().isdisjoint(("answer", "response"))
        self._reference: tuple[str, ...] = _REFERENCE
        self._passages: tuple[str, ...] = _PASSAGES
        if not replies:
            self._passages += ("contexts",)
            if present.keys().isdisjoint((*_REFERENCE, "retrieved_contexts", "retrieval_context")):
                self._reference += ("answer",)
        single: tuple[tuple[str, ...], ...]
        single = (QUESTION, _ID, self._reference, _TYPE, self._passages, _CHUNK_IDS, _DOC_IDS)
        single += (_HISTORY, _TAGS)
        used = {next((n for n in names if n in row.cells), "") for row in rows for names in single}
        used |= {*_OWN, *_EXPORTED, *(name for name in present if name.startswith("vars."))}
        used |= {name for name in _VARS if any(row.mapping(name) is not None for row in rows)}
        self.ignored = tuple(name for name in present if name not in used)

    def record(self, row: Row) -> dict[str, Any]:
        """A row as the fields of a case."""
        if isinstance(row.get("schema_version"), str):  # a CSV file from `rag-eval export`
            row = Row(row.where, {name: unguarded(str(v)) for name, v in row.cells.items()})
        history, question = _conversation(row)
        kind = _SYNTHESIZER.sub("", column_name(row.text(*_TYPE) or "factual"))
        references = self._references_in(row)
        return {
            "id": row.text(*_ID),
            "question": question,
            "history": history,
            "vars": _vars(row),
            "tags": _tags(row),
            "reference": references[0] if references else None,
            "alternatives": references[1:],
            "type": _THEIR_TYPES.get(kind, kind) if row.get("type") is None else kind,
            "evidence": [*map(_item, row.items("evidence"))] or self._evidence_in(row),
            "must_pass": row.text("must_pass") or False,
            "split": row.text("split"),
            "origin": next((item for item in row.items("origin") if isinstance(item, dict)), None),
        }

    def _references_in(self, row: Row) -> list[str]:
        """Text that only looks like a list is one reference, except in columns that hold lists."""
        listed = isinstance(row.get(*self._reference), list) or row.get(*_LISTED_REFERENCES)
        given = row.items(*self._reference) if listed else [row.text(*self._reference)]
        texts = (
            str(text).strip() for text in given + row.items("alternatives") if text is not None
        )
        return list(dict.fromkeys(filter(None, texts)))

    def _evidence_in(self, row: Row) -> list[dict[str, Any]]:
        """Parallel lists of documents, chunks and texts. One document may stand for all."""
        quote = row.text("quote")
        texts = [quote] if quote else [_HOP.sub("", str(t)) for t in row.items(*self._passages)]
        chunks, docs = _ids(row, _CHUNK_IDS), _ids(row, _DOC_IDS)
        size = max(len(texts), len(chunks), len(docs))
        docs *= size if len(docs) == 1 else 1
        if any(0 < len(column) < size for column in (texts, chunks, docs)):
            raise row.error("its lists of ids and of texts are not of one length.")
        return [
            {"doc_id": doc, "chunk_id": chunk, "quote": text}
            for doc, chunk, text in zip_longest(docs, chunks, (t.strip() or None for t in texts))
            if doc or chunk or text
        ]


def _conversation(row: Row) -> tuple[list[Any], str]:
    """The question may be the last of a list of messages."""
    history, asked = row.items(*_HISTORY), row.items(*QUESTION)
    if asked and all(isinstance(turn, dict) for turn in asked) and not row.mapping(*QUESTION):
        *earlier, last = validate(_Messages, {"messages": asked}, row.where).messages
        if last.role != "user":
            raise row.error("its last message is not the user's, so it holds no question.")
        return [*history, *earlier], last.content
    if isinstance(row.get(*QUESTION), list | dict):
        raise row.error("the question is neither text nor a list of messages.")
    if (question := row.text(*QUESTION)) is None:
        raise row.error("a case needs a `question`.")
    return history, question


def _vars(row: Row) -> dict[str, Any]:
    """From a cell that holds a mapping, and from columns such as `vars.tenant`."""
    if row.get("vars") is not None and row.mapping("vars") is None:
        raise row.error('`vars` must be a mapping, such as {"tenant": "acme"}.')
    named = {name[5:]: value for name, value in row.cells.items() if name.startswith("vars.")}
    return {k: v for k, v in ((row.mapping(*_VARS) or {}) | named).items() if v is not None}


def _tags(row: Row) -> list[str]:
    tags = (tag.strip() for item in row.items(*_TAGS) for tag in re.split("[,;]", str(item)))
    return list(dict.fromkeys(filter(None, tags)))


def _ids(row: Row, names: Sequence[str]) -> list[Any]:
    return row.items(*names) if not isinstance(row.get(*names), float) else [row.text(*names)]


def _item(value: object) -> object:
    if isinstance(value, dict):
        return {"quote": value.get("text"), **{k: v for k, v in value.items() if v != ""}}
    return {"quote": value}
