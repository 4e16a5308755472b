"""A case as fields, each of which people and files change on its own."""

from collections.abc import Mapping

from pydantic import BaseModel, ValidationError
from pydantic_core import to_jsonable_python

from rag_eval_pipeline.domain.cases import Case, Evidence
from rag_eval_pipeline.domain.errors import UserError, suggest

Values = Mapping[str, object]

_BOOKKEEPING = ("id", "origin", "human_verified", "reviewer", "reviewed_at")
FIELDS = tuple(name for name in Case.model_fields if name not in _BOOKKEEPING)
_LABELS = ("question", "reference", "type", "evidence", "must_pass", "split")
INCLUDED = "included"
"""Whether the case belongs in the set. It merges like any field."""


def meaning(value: object) -> object:
    """What two values are compared by. Where in its document a quote stands is no part of it."""
    if isinstance(value, Evidence):
        words = (value.quote or "").split()
        return value.doc_id, value.chunk_id, words, value.grade, meaning(value.alternatives)
    if isinstance(value, dict):
        return {name: meaning(item) for name, item in value.items()}
    return tuple(map(meaning, value)) if isinstance(value, tuple) else value


def differing(old: Case, new: Case) -> list[str]:
    return [name for name in FIELDS if meaning(getattr(old, name)) != meaning(getattr(new, name))]


def in_words(value: object) -> str:
    """A field's value, for a person to read."""
    if isinstance(value, Evidence):
        return ": ".join(filter(None, [value.doc_id or value.chunk_id, value.quote]))
    if isinstance(value, BaseModel):
        return ": ".join(str(part) for _, part in value)
    if isinstance(value, Mapping):
        return "\n".join(f"{name}: {item}" for name, item in value.items())
    if isinstance(value, tuple):
        return "\n".join(map(in_words, value))
    return ("yes" if value else "no") if isinstance(value, bool) else str(value or "")


def asides_of(case: Case) -> dict[str, str]:
    """What else it has beside its labels, such as a history or tags, in words."""
    asides = ((name, in_words(getattr(case, name))) for name in FIELDS if name not in _LABELS)
    return {name: words for name, words in asides if words}


def to_plain(values: Values) -> dict[str, object]:
    return {name: to_jsonable_python(value, exclude_none=True) for name, value in values.items()}


def from_plain(plain: Values) -> dict[str, object]:
    """Fields as JSON holds them, or as a person typed them, in the types that a case gives them."""
    if unknown := [name for name in plain if name not in FIELDS]:
        raise UserError(f"A case has no field '{unknown[0]}'. {suggest(unknown[0], FIELDS)}")
    given = {name: None if isinstance(v, str) and not v.strip() else v for name, v in plain.items()}
    try:
        case = Case.model_validate({"id": "-", "question": "-", **given})
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
        fault = "cannot be empty" if given[name] is None else "is not one that a case can have"
        raise UserError(f"The {name} {fault}.") from None
    return {name: getattr(case, name) for name in plain}
