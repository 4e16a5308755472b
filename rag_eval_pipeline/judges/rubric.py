"""A rubric in the user's words, applied by the judge's model."""

import json

from pydantic import BaseModel, JsonValue, StrictInt

from rag_eval_pipeline.domain.base import digest
from rag_eval_pipeline.domain.protocols import Sample
from rag_eval_pipeline.domain.scores import Score
from rag_eval_pipeline.judges import prompts
from rag_eval_pipeline.judges.adapter import in_conversation
from rag_eval_pipeline.judges.remote import JudgeModel, RemoteJudge
from rag_eval_pipeline.models.structured import InvalidReplyError
from rag_eval_pipeline.settings.metrics import RubricMetric


class Grade(BaseModel):
    reason: str
    score: StrictInt


class RubricJudge(RemoteJudge):
    def __init__(self, model: JudgeModel, rubric: RubricMetric) -> None:
        super().__init__(model)
        self._rubric = rubric
        self._levels = sorted(rubric.levels)
        examples = [example.model_dump_json(exclude_defaults=True) for example in rubric.examples]
        self._system = prompts.RUBRIC.format(
            criteria=rubric.criteria,
            levels="\n".join(f"{level}: {rubric.levels[level]}" for level in self._levels),
            examples="\n".join(["", "Scored examples:", *examples, ""]) if examples else "",
        )

    def identity(self) -> dict[str, JsonValue]:
        rubric = self._rubric.model_dump(mode="json", exclude={"levels", "examples"})
        return {**rubric, **self.model.identity(), "prompt": digest(self._system)}

    def _score(self, task: Sample) -> dict[str, Score]:
        shown = task.model_copy(update={"question": in_conversation(task)})
        prompt = json.dumps(
            shown.model_dump(include=set[str](self._rubric.reads)), ensure_ascii=False
        )
        grade = self.model.ask(prompt, Grade, system=self._system, check=self._check)
        lowest, highest = self._levels[0], self._levels[-1]
        score = Score(value=(grade.score - lowest) / (highest - lowest), reason=grade.reason)
        return dict.fromkeys(task.metrics, score)

    def _check(self, grade: Grade) -> None:
        if grade.score not in self._levels:
            raise InvalidReplyError(f"`score` is {grade.score}, and must be one of {self._levels}")
