"""Reading a user's file of labelled replies."""

import math
from dataclasses import dataclass
from pathlib import Path

from rag_eval_pipeline.domain.base import digest
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.protocols import Sample
from rag_eval_pipeline.domain.scores import FAITHFULNESS
from rag_eval_pipeline.tables.reading import Row, read_table

_QUESTION = ("question", "user_input")
_ANSWER = ("answer", "response")
_CONTEXTS = ("contexts", "retrieved_contexts", "context")
_LABEL = ("faithful", "label")
_WORDS = {
    **dict.fromkeys(("true", "yes", "y", "faithful", "supported"), 1.0),
    **dict.fromkeys(("false", "no", "n", "unfaithful", "unsupported"), 0.0),
}


@dataclass(frozen=True)
class LabelledReply:
    sample: Sample
    """Its id is unique in the file, which `name` need not be."""
    name: str
    group: str
    label: float | None
    """1 or 0 for yes or no, else a grade where higher is more faithful."""


def read_replies(path: Path) -> list[LabelledReply]:
    rows = list(read_table(path, (*_ANSWER, *_CONTEXTS, *_LABEL)))
    if not rows:
        raise UserError(f"{path} holds no replies.")
    for names in (_QUESTION, _ANSWER, _CONTEXTS):
        if all(row.get(*names) is None for row in rows):
            raise rows[0].error(f"a reply needs `{names[0]}`, and no row has it.")
    return [_reply(number, row) for number, row in enumerate(rows, 1)]


def _reply(number: int, row: Row) -> LabelledReply:
    if (question := row.text(*_QUESTION)) is None:
        raise row.error("the `question` is missing.")
    if (answer := row.text(*_ANSWER)) is None:
        raise row.error("the `answer` is missing.")
    return LabelledReply(
        sample=Sample(
            id=str(number),
            metrics=(FAITHFULNESS,),
            question=question,
            answer=answer,
            contexts=tuple(_context(row, item) for item in row.items(*_CONTEXTS)),
        ),
        name=row.text("id") or str(number),
        group=row.text("group") or digest(question),
        label=_label(row),
    )


def _context(row: Row, item: object) -> str:
    text = item.get("text") if isinstance(item, dict) else item
    if not isinstance(text, str):
        raise row.error("each of the `contexts` must be text, or an object with `text`.")
    return text


def _label(row: Row) -> float | None:
    if (text := row.text(*_LABEL)) is None:
        return None
    try:
        label = float(_WORDS.get(text.lower(), text.replace(",", ".")))
    except ValueError:
        label = math.nan
    if not math.isfinite(label):
        raise row.error(
            f"`faithful` is '{text[:40]}'. Write true or false, or a grade as a number."
        )
    return label
