"""The model as RAGAS sees it. The library believes any reply of the right shape, so we check."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, get_args, get_origin

from pydantic import BaseModel

from rag_eval_pipeline.domain.scores import Claim
from rag_eval_pipeline.judges.remote import JudgeModel
from rag_eval_pipeline.models.endpoint import DryRunError
from rag_eval_pipeline.models.structured import InvalidReplyError, Shape

_FLAGS = ("verdict", "attributed", "noncommittal")
_CLAIM_LISTS = ("statements", "claims", "classifications")
_RATINGS = {"AnswerAccuracyOutput": (0, 2, 4)}
_TYPICAL_CLAIMS = 3


class Bridge:
    """The `llm` and `embeddings` of one metric on one sample, whose thread it may block."""

    def __init__(self, model: JudgeModel) -> None:
        self._model = model
        self._asked = Counter[str]()
        self.claims: list[Claim] = []
        """Every verdict given, which the library does not keep."""
        self.failure: Exception | None = None

    async def agenerate(self, prompt: str, response_model: type[Shape]) -> Shape:
        repeat = self._asked[prompt]
        self._asked[prompt] += 1
        check = partial(_check, _input_of(prompt))
        with self._remembering_failure():
            try:
                reply = self._model.ask(prompt, response_model, check=check, repeat=repeat)
            except DryRunError:
                # The metric must go on, for its later calls to be counted too.
                return response_model.model_validate(_stand_in(response_model))
        for item in _items(reply.model_dump()):
            if (flag := item.get("verdict", item.get("attributed"))) is not None:
                text = item.get("statement", f"Context {len(self.claims) + 1}")
                self.claims.append(Claim(text=text, supported=flag, reason=item["reason"]))
        return reply

    async def aembed_texts(self, texts: Sequence[str]) -> list[list[float]]:
        with self._remembering_failure():
            try:
                return self._model.embed(texts)
            except DryRunError:
                return [[1.0] for _ in texts]

    async def aembed_text(self, text: str) -> list[float]:
        return (await self.aembed_texts([text]))[0]

    @contextmanager
    def _remembering_failure(self) -> Iterator[None]:
        if self.failure:
            raise self.failure
        try:
            yield
        except Exception as error:
            self.failure = error
            raise


def _input_of(prompt: str) -> dict[str, Any]:
    """A RAGAS prompt ends with its input as JSON, in which no text can hold a raw line break."""
    _, marker, tail = prompt.rpartition("\ninput: ")
    return dict(json.JSONDecoder().raw_decode(tail)[0]) if marker else {}


def _check(asked: dict[str, Any], reply: BaseModel) -> None:
    fields = reply.model_dump()
    for item in _items(fields):
        for flag in _FLAGS:
            if item.get(flag, 0) not in (0, 1):
                raise InvalidReplyError(f"`{flag}` is {item[flag]}, and must be 0 or 1")
    ratings = _RATINGS.get(type(reply).__name__, (0, 1, 2))
    if fields.get("rating", 0) not in ratings:
        raise InvalidReplyError(f"`rating` is {fields['rating']}, and must be one of {ratings}")
    for name in _CLAIM_LISTS:
        if name in fields and not (fields[name] and all(str(s).strip() for s in fields[name])):
            raise InvalidReplyError(f"`{name}` is empty, or holds a blank")
    if "statements" in asked:
        _count(len(fields["statements"]), len(asked["statements"]))
    if "ground_truth" in asked:
        _count(len(fields["TP"]) + len(fields["FP"]), len(asked["answer"]))


def _count(verdicts: int, statements: int) -> None:
    if verdicts != statements:
        raise InvalidReplyError(f"it has {verdicts} verdicts for {statements} statements")


def _items(fields: dict[str, Any]) -> list[dict[str, Any]]:
    """A reply, and the objects in its lists."""
    lists = (value for value in fields.values() if isinstance(value, list))
    return [fields, *(item for items in lists for item in items if isinstance(item, dict))]


def _stand_in(kind: Any) -> Any:
    """A value of a typical size."""
    if get_origin(kind) is list:
        return [_stand_in(get_args(kind)[0])] * _TYPICAL_CLAIMS
    if issubclass(kind, BaseModel):
        return {name: _stand_in(field.annotation) for name, field in kind.model_fields.items()}
    return "word " * 15 if kind is str else 0
