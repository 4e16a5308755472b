"""From a row of a table to the fields of a case."""

import re
from collections.abc import Mapping
from itertools import zip_longest
from typing import Any, get_args

from rapidfuzz.distance import OSA

from rag_eval_pipeline.domain.base import Record
from rag_eval_pipeline.domain.cases import UNANSWERABLE, GeneratedType
from rag_eval_pipeline.domain.conversations import History
from rag_eval_pipeline.store.files import validate
from rag_eval_pipeline.tables.formats import column_name
from rag_eval_pipeline.tables.mapping import Fields, mapped
from rag_eval_pipeline.tables.reading import Row

_LISTS = ("references", "ground_truths", "answers", "generation_gt")
_THEIR_TYPES = {
    "simple": "factual",
    "single_hop": "factual",
    "multi_context": "multi_hop",
    "out_of_scope": UNANSWERABLE,
}
_SYNTHESIZER = re.compile(r"_(?:specifi?c|abstract)_query_synthesizer$")
# RAGAS numbers the hops, and Giskard joins its passages under their numbers.
_NUMBERED = re.compile(r"^<\d+-hop>\s*|(?:^|\n\n)Document [\w-]+: ")


class _Messages(Record):
    messages: History


def case_record(source: Row, fields: Fields) -> dict[str, Any]:
    row = mapped(source, fields)
    history, question = _conversation(row)
    references = _references(row, listed=source.get(*_LISTS) is not None)
    theirs = _SYNTHESIZER.sub("", type_name(row.text("type") or "") or "factual")
    return {
        "id": row.text("id"),
        "question": question,
        "history": history,
        "vars": _vars(row, source, fields),
        "tags": _tags(row),
        "reference": references[0] if references else None,
        "alternatives": references[1:],
        "type": theirs if source.get("type") else _THEIR_TYPES.get(theirs, theirs),
        "evidence": [_item(value, "quote") for value in row.items("evidence")] or _evidence(row),
        "must_pass": row.text("must_pass") or False,
        "split": row.text("split"),
        "origin": next((item for item in row.items("origin") if isinstance(item, dict)), None),
    }


def type_name(typed: str) -> str:
    return column_name(typed.rstrip(".,;:!? "))


def slips(types: Mapping[str, int]) -> dict[str, str]:
    """Each type that is one letter from a built-in one, or from one that the file uses more."""
    known = get_args(GeneratedType)
    return {
        name: other
        for name in types
        for other in (*(each for each in types if types[each] > types[name] == 1), *known)
        if name not in known and len(other) > 4 and not re.search(r"\d|_.$", name)
        if OSA.distance(name, other) == 1
    }


def _references(row: Row, *, listed: bool) -> list[str]:
    """Text that only looks like a list is one reference, except in columns that hold lists."""
    listed = listed or isinstance(row.get("reference"), list)
    given = row.items("reference") if listed else [row.text("reference")]
    return list(dict.fromkeys(filter(None, map(_text, given + row.items("alternatives")))))


def _evidence(row: Row) -> list[dict[str, Any]]:
    """Parallel lists of documents, chunks and texts. One document may stand for all."""
    passages = [_item(value, "quote")["quote"] or "" for value in row.items("passages")]
    texts = [part for text in passages for part in [*filter(None, _NUMBERED.split(text))] or [""]]
    texts = [quote] if (quote := row.text("quote")) else texts
    chunks, docs = ([_item(v, key) for v in row.items(key)] for key in ("chunk_id", "doc_id"))
    size = max(len(texts), len(chunks), len(docs))
    docs *= size if len(docs) == 1 else 1
    if any(0 < len(column) < size for column in (texts, chunks, docs)):
        raise row.error("its lists of ids and of texts are not of one length.")
    quotes = ({"quote": text.strip() or None} for text in texts)
    merged = (
        d | c | q for d, c, q in zip_longest(docs, chunks, quotes, fillvalue=dict[str, Any]())
    )
    return [item for item in merged if any(item.values())]


def _conversation(row: Row) -> tuple[list[Any], str]:
    """The question may be the last of a list of messages."""
    history, asked = row.items("history"), row.items("question")
    if asked and all(isinstance(turn, dict) for turn in asked) and not row.mapping("question"):
        *earlier, last = validate(_Messages, {"messages": asked}, row.where).messages
        if last.role != "user":
            raise row.error("its last message is not the user's, so it holds no question.")
        return [*history, *earlier], last.content
    if isinstance(row.get("question"), list) or row.mapping("question"):
        raise row.error(
            "the question is neither text nor a list of messages. "
            "Say where its text is, with --map question=PATH."
        )
    if (question := row.text("question")) is None:
        raise row.error("a case needs a `question`.")
    return history, question


def _vars(row: Row, source: Row, fields: Fields) -> dict[str, Any]:
    """From a cell that holds a mapping and from columns such as `vars.tenant`, less the fields."""
    if row.get("vars") is not None and row.mapping("vars") is None:
        raise row.error('`vars` must be a mapping, such as {"tenant": "acme"}.')
    named = {name[5:]: value for name, value in source.cells.items() if name.startswith("vars.")}
    read = {column_name(path) for paths in fields.values() for path in paths}
    return {
        name: value
        for name, value in ((row.mapping("vars") or {}) | named).items()
        if value is not None
        if read.isdisjoint(f"{at}.{column_name(name)}" for at in ("vars", *fields.get("vars", ())))
    }


def _tags(row: Row) -> list[str]:
    tags = (tag.strip() for item in row.items("tags") for tag in re.split("[,;]", str(item)))
    return list(dict.fromkeys(filter(None, tags)))


def _item(value: object, key: str) -> dict[str, Any]:
    """One label. A list of them is a choice: any one will do."""
    if isinstance(value, list) and value:
        first, *others = (_item(each, key) for each in value)
        return first | {"alternatives": others}
    if isinstance(value, dict):
        text = value.get("text") or value.get("content") or value.get("page_content")
        return {"quote": text, **{k: v for k, v in value.items() if v != ""}}
    return {key: _text(value or None if isinstance(value, list) else value)}


def _text(value: object) -> str | None:
    return Row("", {"": value}).text("")
