"""The embedded judge: each claim is put to an entailment model, with its likeliest support."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Literal

from pydantic import JsonValue

from rag_eval_pipeline.domain.protocols import Judgement, Sample
from rag_eval_pipeline.domain.scores import CORRECTNESS, Score
from rag_eval_pipeline.judges.adapter import BaseJudge, JudgeAdapter
from rag_eval_pipeline.judges.checks import ClaimCheck, Pair, plan_checks
from rag_eval_pipeline.judges.claims import split_claims
from rag_eval_pipeline.judges.correctness import GivenAnswer
from rag_eval_pipeline.judges.declining import declines, in_doubt
from rag_eval_pipeline.metrics.ranking import precision_at_useful
from rag_eval_pipeline.metrics.table import REFUSAL
from rag_eval_pipeline.models.embedded import device, model_identity, model_source
from rag_eval_pipeline.models.entailment import support
from rag_eval_pipeline.settings.base import Share
from rag_eval_pipeline.settings.models import DEFAULT_JUDGE_MODEL, MULTILINGUAL_MODEL
from rag_eval_pipeline.store.workspace import Workspace
from rag_eval_pipeline.text.languages import is_english

_VERSION = 4  # raised with any change that alters scores
_SAMPLES_AT_ONCE = 16
_CORRECTNESS_SENSITIVITY = 0.83  # measured on the tuning groups of EVOUNA


@dataclass(frozen=True)
class _Task:
    """Whose claims a metric checks, and against what."""

    text: Literal["answer", "reference"]
    against: Literal["contexts", "each context", "answer"]


_TASKS = {
    "faithfulness": _Task("answer", "contexts"),
    "correctness": _Task("reference", "answer"),
    "context_recall": _Task("reference", "contexts"),
    "context_precision": _Task("reference", "each context"),
    "context_utilisation": _Task("answer", "each context"),
}

Plan = list[list[list[ClaimCheck]]]
"""The check of each claim, for each set of passages, for each text of which the best counts."""


class LocalJudgeSettings(JudgeAdapter):
    """An entailment model that runs in this process and needs no key."""

    embedded = True
    kind: Literal["local"] = "local"
    model: str = DEFAULT_JUDGE_MODEL
    """A sequence classifier: a Hugging Face name or a folder."""
    threshold: Share = 0.5
    """The probability from which a claim counts as supported."""
    word_credit: bool | None = None
    """Let shared words offset the model's doubt. Unset, only the default model gets this."""
    quantise: bool = True
    """Run a DeBERTa-v3 model in 8-bit integers on a CPU, which is faster."""
    english_only: bool = True
    """Report other languages as judge errors. Set to false for a multilingual model other than
    MoritzLaurer/mDeBERTa-v3-base-mnli-xnli, which is known to be one."""

    def open(self, workspace: Workspace) -> "LocalJudge":
        return LocalJudge(self, workspace.root)

    def sensitivity(self, metric: str) -> float:
        is_measured = metric == CORRECTNESS and self.model == DEFAULT_JUDGE_MODEL
        return _CORRECTNESS_SENSITIVITY if is_measured else 1.0


class LocalJudge(BaseJudge):
    reads_alternatives = reads_refusals = True

    def __init__(self, settings: LocalJudgeSettings, project: Path) -> None:
        self._settings = settings
        self._source = model_source(settings.model, project)
        self._english_only = settings.english_only and settings.model != MULTILINGUAL_MODEL
        credit = settings.word_credit
        self._word_credit = settings.model == DEFAULT_JUDGE_MODEL if credit is None else credit

    def identity(self) -> dict[str, JsonValue]:
        resolved: dict[str, JsonValue] = {
            "model": self._model,
            "word_credit": self._word_credit,
            "version": _VERSION,
        }
        return self._settings.model_dump() | resolved

    def runtime(self) -> dict[str, JsonValue]:
        return {"device": device(), "int8": self._settings.quantise and device() == "cpu"}

    def score(self, samples: Sequence[Sample]) -> Iterator[Judgement]:
        for start in range(0, len(samples), _SAMPLES_AT_ONCE):
            yield from self._score_together(samples[start : start + _SAMPLES_AT_ONCE])

    @cached_property
    def _model(self) -> str:
        return model_identity(self._source)

    def _score_together(self, samples: Sequence[Sample]) -> Iterator[Judgement]:
        plans = [{n: self._plan(s, _TASKS[n]) for n in s.metrics if n in _TASKS} for s in samples]
        checks = [
            c for by_metric in plans for plan in by_metric.values() for c in _checks(plan or [])
        ]
        odds = self._ask(checks)
        odds |= self._ask([c.second_look for c in checks if c.second_look and c.is_unsure(odds)])
        for sample, by_metric in zip(samples, plans, strict=True):
            scores = {name: self._score(_TASKS[name], p, odds) for name, p in by_metric.items()}
            if REFUSAL.name in sample.metrics:
                scores[REFUSAL.name] = Score(value=float(self._declines(sample)))
            yield Judgement(id=sample.id, scores=scores)

    def _ask(self, checks: Sequence[ClaimCheck]) -> dict[Pair, float]:
        pairs = list(dict.fromkeys(check.pair for check in checks if check.pair))
        return dict(zip(pairs, self._support(pairs), strict=True))

    def _support(self, pairs: Sequence[Pair]) -> list[float]:
        return support(self._source, pairs, quantise=self._settings.quantise)

    def _declines(self, sample: Sample) -> bool:
        readable = not self._english_only or is_english(f"{sample.question} {sample.answer}")
        return readable and declines(in_doubt(sample), self._support)

    def _plan(self, sample: Sample, task: _Task) -> Plan | None:
        """None where the model would have to read a language that it does not know."""
        texts = sample.references if task.text == "reference" else (sample.answer or "",)
        # A follow-up leans on the question before it. What the assistant said is no evidence.
        earlier = [turn.content for turn in sample.history if turn.role == "user"]
        question = " ".join([*earlier[-1:], sample.question])
        english = is_english(f"{sample.question} {texts[0]}")
        if task.against == "answer":
            rows = GivenAnswer(sample.answer or "", question, english=english).plan(texts)
            plan = [[row] for row in rows]
        else:
            whole = task.against == "contexts"
            sets = [sample.contexts] if whole else [(context,) for context in sample.contexts]
            checks = partial(
                plan_checks,
                question=question,
                english=english,
                word_credit=self._word_credit and whole,
            )
            every = (split_claims(text, question) for text in texts)
            plan = [[checks(claims, passages) for passages in sets] for claims in every]
        needs_model = any(check.pair for check in _checks(plan))
        return None if needs_model and self._english_only and not english else plan

    def _score(self, task: _Task, plan: Plan | None, odds: Mapping[Pair, float]) -> Score:
        if plan is None:
            return Score.judge_error(
                f"the text is not English, and {self._settings.model} reads only English; "
                f"set `judge.model` to {MULTILINGUAL_MODEL}"
            )
        return max((self._of_text(task, rows, odds) for rows in plan), key=lambda s: s.value or 0)

    def _of_text(
        self, task: _Task, checks: list[list[ClaimCheck]], odds: Mapping[Pair, float]
    ) -> Score:
        threshold = self._settings.threshold
        rows = [tuple(check.verdict(odds, threshold) for check in row) for row in checks]
        if task.against != "each context":
            return Score.from_claims(rows[0])
        useful = [rank for rank, claims in enumerate(rows, 1) if any(c.supported for c in claims)]
        return Score(value=precision_at_useful(useful))


def _checks(plan: Plan) -> Iterator[ClaimCheck]:
    return (check for rows in plan for row in rows for check in row)
