"""Reading a user's file of labelled replies."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from rag_eval_pipeline.calibration.consensus import majority
from rag_eval_pipeline.domain.base import digest
from rag_eval_pipeline.domain.calibration import LABELS
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.protocols import Sample
from rag_eval_pipeline.domain.scores import CORRECTNESS, FAITHFULNESS
from rag_eval_pipeline.store.files import validate
from rag_eval_pipeline.tables.mapping import read_mapped
from rag_eval_pipeline.tables.reading import Row

_QUESTION = ("question", "user_input")
_ANSWER = ("answer", "response")
_CONTEXTS = ("contexts", "retrieved_contexts", "context")
_REFERENCES = ("references", "ground_truths")
_REFERENCE = ("reference", "ground_truth")
_LABEL = {FAITHFULNESS: ("faithful", "label"), CORRECTNESS: ("correct",)}
_FIELDS = ("id", "group", "question", "answer", "contexts", "references", "faithful", "correct")
_WORDS = {
    **dict.fromkeys(("true", "yes", "y", "faithful", "supported", "correct"), 1.0),
    **dict.fromkeys(("false", "no", "n", "unfaithful", "unsupported", "incorrect", "wrong"), 0.0),
}


@dataclass(frozen=True)
class LabelledReply:
    sample: Sample
    """It names the one metric that is labelled. Its id is unique in the file, unlike `name`."""
    name: str
    group: str
    label: float | None
    """1 or 0 for yes or no, else a grade where higher is better."""


def read_replies(
    path: Path, given: Mapping[str, str] | None = None
) -> dict[str, list[LabelledReply]]:
    """By metric: each that has labels or, in a file without any, the first that can be scored."""
    expected = (*_ANSWER, *_CONTEXTS, *_LABEL[FAITHFULNESS])
    rows = _once_each(read_mapped(path, expected, _FIELDS, given or {}))
    if not rows:
        raise UserError(f"{path} holds no replies.")

    def has(*names: str) -> bool:
        return any(row.get(*names) is not None for row in rows)

    needs = {FAITHFULNESS: _CONTEXTS, CORRECTNESS: (*_REFERENCES, *_REFERENCE)}
    metrics = [metric for metric in needs if has(*_LABEL[metric])]
    metrics = metrics or [metric for metric in needs if has(*needs[metric])][:1] or [FAITHFULNESS]
    for names in (_QUESTION, _ANSWER, *map(needs.__getitem__, metrics)):
        if not has(*names):
            raise rows[0].error(f"a reply needs `{names[0]}`, and no row has it.")
    found = {m: [_reply(number, row, m) for number, row in enumerate(rows, 1)] for m in metrics}
    return {metric: list(filter(None, replies)) for metric, replies in found.items()}


def _once_each(rows: Iterable[Row]) -> list[Row]:
    """A drawn reply has a row for each person who labelled it, and counts once."""
    by_reply: dict[object, list[Row]] = {}
    for number, row in enumerate(rows):
        drawn = row.text("sample") and row.text("reviewer") and (row.text("sample"), row.text("id"))
        by_reply.setdefault(drawn or number, []).append(row)
    return [own[0] if len(own) == 1 else _agreed(own) for own in by_reply.values()]


def _agreed(rows: list[Row]) -> Row:
    given = {names[0]: [_label(row, metric) for row in rows] for metric, names in _LABEL.items()}
    votes = {name: [bool(x) for x in labels if x is not None] for name, labels in given.items()}
    return Row(rows[0].where, rows[0].cells | {n: majority(v) for n, v in votes.items() if v})


def _reply(number: int, row: Row, metric: str) -> LabelledReply | None:
    if (question := row.text(*_QUESTION)) is None:
        raise row.error("the `question` is missing.")
    if (answer := row.text(*_ANSWER)) is None:
        raise row.error("the `answer` is missing.")
    given = [row.text(*_REFERENCE) or "", *row.items(*_REFERENCES), *row.items("alternatives")]
    references, label = [text for item in given if (text := str(item).strip())], _label(row, metric)
    if metric == CORRECTNESS and not references:
        if label is None:
            return None
        raise row.error("it is labelled `correct`, and has no `references`.")
    sample = {
        "id": str(number),
        "metrics": (metric,),
        "question": question,
        "history": row.items("history"),
        "answer": answer,
        "contexts": [_context(row, item) for item in row.items(*_CONTEXTS)],
        "reference": references[0] if references else None,
        "alternatives": references[1:],
    }
    return LabelledReply(
        sample=validate(Sample, sample, row.where),
        name=row.text("id") or str(number),
        group=row.text("group") or digest(question),
        label=label,
    )


def _context(row: Row, item: object) -> str:
    text = item.get("text") if isinstance(item, dict) else item
    if not isinstance(text, str):
        raise row.error("each of the `contexts` must be text, or an object with `text`.")
    return text


def _label(row: Row, metric: str) -> float | None:
    if (text := row.text(*_LABEL[metric])) is None:
        return None
    try:
        label = float(_WORDS.get(text.lower(), text.replace(",", ".")))
    except ValueError:
        label = math.nan
    if not math.isfinite(label):
        raise row.error(
            f"`{LABELS[metric].good}` is '{text[:40]}'. Write true or false, or a grade."
        )
    return label
