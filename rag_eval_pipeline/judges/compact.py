"""The core metrics in at most two calls a case: the answer's claims, and all about the reference.

We split the text into claims and give each an id, so the model cannot choose what is counted.
The reply's schema has a required key for each id, and no other.
"""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, JsonValue, create_model

from rag_eval_pipeline.domain.base import digest
from rag_eval_pipeline.domain.protocols import Sample
from rag_eval_pipeline.domain.scores import Claim, Score
from rag_eval_pipeline.judges import prompts
from rag_eval_pipeline.judges.adapter import in_conversation
from rag_eval_pipeline.judges.claims import Statement, split_claims
from rag_eval_pipeline.judges.remote import EndpointJudgeSettings, JudgeModel, RemoteJudge
from rag_eval_pipeline.metrics.ranking import precision_at_useful
from rag_eval_pipeline.store.workspace import Workspace

_OF_ANSWER = ("faithfulness", "context_utilisation")
_REFERENCE_FLAGS = {
    "context_recall": ("in_contexts", prompts.IN_CONTEXTS),
    "correctness": ("in_answer", prompts.IN_ANSWER),
}
_TEXTS = digest(prompts.ANSWER, prompts.USED, prompts.REFERENCE, prompts.USEFUL, _REFERENCE_FLAGS)

Flags = tuple[str, ...]
Verdicts = dict[str, dict[str, Any]]


class CompactJudgeSettings(EndpointJudgeSettings):
    """The same metrics as `ragas`, in two calls a case."""

    kind: Literal["compact"]

    def open(self, workspace: Workspace) -> RemoteJudge:
        return CompactJudge(JudgeModel(self, workspace))


class CompactJudge(RemoteJudge):
    def identity(self) -> dict[str, JsonValue]:
        return {
            "kind": "compact",
            **self.model.identity(),
            "prompts": f"{prompts.VERSION}-{_TEXTS}",
        }

    def _groups(self, metrics: tuple[str, ...]) -> list[tuple[str, ...]]:
        of_answer = tuple(metric for metric in metrics if metric in _OF_ANSWER)
        of_reference = tuple(metric for metric in metrics if metric not in _OF_ANSWER)
        return [group for group in (of_answer, of_reference) if group]

    def _score(self, task: Sample) -> dict[str, Score]:
        return self._answer(task) if task.metrics[0] in _OF_ANSWER else self._reference(task)

    def _answer(self, task: Sample) -> dict[str, Score]:
        """This call never sees the reference, which would vouch for what the contexts lack."""
        statements = split_claims(task.answer or "", task.question)
        claims, contexts = _numbered("s", statements), _contexts(task)
        ranked = contexts if "context_utilisation" in task.metrics else {}
        verdicts = self._ask(
            prompts.ANSWER + (prompts.USED if ranked else ""),
            {"question": in_conversation(task), "contexts": contexts, "claims": claims},
            dict.fromkeys(claims, ("supported",)) | dict.fromkeys(ranked, ("useful",)),
        )
        scores = {
            "faithfulness": Score.from_claims(_claims(claims, verdicts, "supported")),
            "context_utilisation": _precision(ranked, verdicts),
        }
        return {metric: scores[metric] for metric in task.metrics}

    def _reference(self, task: Sample) -> dict[str, Score]:
        claims = _numbered("r", split_claims(task.reference or "", task.question))
        asked = {name: flag for name, flag in _REFERENCE_FLAGS.items() if name in task.metrics}
        ranked = _contexts(task) if "context_precision" in task.metrics else {}
        data: dict[str, object] = {"question": in_conversation(task)}
        if task.metrics != ("correctness",):
            data["contexts"] = _contexts(task)
        if "correctness" in task.metrics:
            data["answer"] = task.answer
        verdicts = self._ask(
            prompts.REFERENCE.replace("{verdicts}", "".join(text for _, text in asked.values()))
            + (prompts.USEFUL if ranked else ""),
            data | {"reference": claims},
            dict.fromkeys(claims, tuple(flag for flag, _ in asked.values()))
            | dict.fromkeys(ranked, ("useful",)),
        )
        scores = {
            metric: Score.from_claims(_claims(claims, verdicts, flag))
            for metric, (flag, _) in asked.items()
        }
        if "context_precision" in task.metrics:
            scores["context_precision"] = _precision(ranked, verdicts)
        return scores

    def _ask(self, system: str, data: Mapping[str, object], flags: dict[str, Flags]) -> Verdicts:
        prompt = json.dumps(data, ensure_ascii=False)
        return self.model.ask(prompt, _shape(tuple(flags.items())), system=system).model_dump()


def _numbered(letter: str, claims: Sequence[Statement]) -> dict[str, str]:
    return {f"{letter}{number}": claim.with_lead_in for number, claim in enumerate(claims, 1)}


def _contexts(task: Sample) -> dict[str, str]:
    """By rank. A blank one is not shown, and still takes its rank."""
    return {f"c{rank}": text for rank, text in enumerate(task.contexts, 1) if text.strip()}


def _claims(texts: Mapping[str, str], verdicts: Verdicts, flag: str) -> tuple[Claim, ...]:
    return tuple(
        Claim(text=text, supported=verdicts[name][flag], reason=verdicts[name]["reason"])
        for name, text in texts.items()
        if verdicts[name][flag] is not None
    )


def _precision(contexts: Mapping[str, str], verdicts: Verdicts) -> Score:
    labels = {name: f"Context {name[1:]}" for name in contexts}
    useful = [int(name[1:]) for name in contexts if verdicts[name]["useful"]]
    return Score(value=precision_at_useful(useful), claims=_claims(labels, verdicts, "useful"))


@cache
def _shape(ids: Sequence[tuple[str, Flags]]) -> type[BaseModel]:
    fields: dict[str, Any] = {name: _verdict(flags) for name, flags in ids}
    return create_model("Verdicts", __config__=ConfigDict(extra="forbid"), **fields)


@cache
def _verdict(flags: Flags) -> type[BaseModel]:
    fields: dict[str, Any] = {flag: bool | None if flag == "supported" else bool for flag in flags}
    name = "_".join(flags)
    return create_model(name, __config__=ConfigDict(strict=True), reason=str, **fields)
