"""What the columns of a table of cases mean, under our names, RAGAS's and DeepEval's."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from rag_eval_pipeline.tables.formats import column_name
from rag_eval_pipeline.tables.reading import Row
from rag_eval_pipeline.tables.writing import unguarded

QUESTION = ("question", "user_input", "input", "query", "questions")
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
_OWN = ("alternatives", "evidence", "quote", "must_pass", "split", "origin")
_EXPORTED = ("quotes", "golden", "schema_version")

_THEIR_TYPES = {"simple": "factual", "single_hop": "factual", "multi_context": "multi_hop"}
_SYNTHESIZER = re.compile(r"_(?:specific|abstract)_query_synthesizer$")
_HOP = re.compile(r"^<\d+-hop>\s*")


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
        single = (QUESTION, _ID, self._reference, _TYPE, self._passages, _CHUNK_IDS, _DOC_IDS)
        used = {next((n for n in names if n in row.cells), "") for row in rows for names in single}
        self.ignored = tuple(name for name in present if name not in {*used, *_OWN, *_EXPORTED})

    def record(self, row: Row) -> dict[str, Any]:
        """A row as the fields of a case."""
        if isinstance(row.get("schema_version"), str):  # a CSV file from `rag-eval export`
            row = Row(row.where, {name: unguarded(str(v)) for name, v in row.cells.items()})
        if isinstance(row.get(*QUESTION), list | dict):
            raise row.error("the question is not text. A conversation cannot be a case.")
        if (question := row.text(*QUESTION)) is None:
            raise row.error("a case needs a `question`.")
        kind = _SYNTHESIZER.sub("", column_name(row.text(*_TYPE) or "factual"))
        references = self._references_in(row)
        return {
            "id": row.text(*_ID),
            "question": question,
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


def _ids(row: Row, names: Sequence[str]) -> list[Any]:
    return row.items(*names) if not isinstance(row.get(*names), float) else [row.text(*names)]


def _item(value: object) -> object:
    if isinstance(value, dict):
        return {"quote": value.get("text"), **{k: v for k, v in value.items() if v != ""}}
    return {"quote": value}
