"""The embedded judge: each claim is put to an entailment model, with its likeliest support."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from pydantic import JsonValue

from rag_eval_pipeline.domain.protocols import Judgement, Sample
from rag_eval_pipeline.domain.scores import Claim, Score
from rag_eval_pipeline.judges.claims import Sources, is_english, split_claims
from rag_eval_pipeline.metrics.ranking import precision_at_useful
from rag_eval_pipeline.models.embedded import model_identity, model_source
from rag_eval_pipeline.models.entailment import support
from rag_eval_pipeline.settings.local_judge import LocalJudgeSettings

_VERSION = 1  # raised with any change that alters scores
_FRAGMENT_WORDS = 4


class _NotEnglishError(Exception):
    pass


class LocalJudge:
    def __init__(self, settings: LocalJudgeSettings, project: Path) -> None:
        self._settings = settings
        self._source = model_source(settings.model, project)
        self._scorers: dict[str, Callable[[Sample], Score]] = {
            "faithfulness": lambda s: self._share(s, s.answer, s.contexts),
            "correctness": lambda s: self._share(s, s.reference, [s.answer or ""]),
            "context_recall": lambda s: self._share(s, s.reference, s.contexts),
            "context_precision": self._context_precision,
        }

    def identity(self) -> dict[str, JsonValue]:
        return {**self._settings.model_dump(), "model": self._model, "version": _VERSION}

    def score(self, samples: Sequence[Sample]) -> Iterator[Judgement]:
        for sample in samples:
            scores = {metric: self._score(metric, sample) for metric in sample.metrics}
            yield Judgement(id=sample.id, scores=scores)

    @cached_property
    def _model(self) -> str:
        return model_identity(self._source)

    def _score(self, metric: str, sample: Sample) -> Score:
        try:
            return self._scorers[metric](sample)
        except _NotEnglishError:
            return Score.judge_error(
                f"the text is not English, and {self._settings.model} reads only English; "
                "set `judge.model` to a multilingual model and `judge.english_only` to false"
            )

    def _share(self, sample: Sample, text: str | None, passages: Sequence[str]) -> Score:
        return Score.from_claims(self._check(sample.question, text or "", passages))

    def _context_precision(self, sample: Sample) -> Score:
        checks = (
            self._check(sample.question, sample.reference or "", [c]) for c in sample.contexts
        )
        useful = [rank for rank, claims in enumerate(checks, 1) if any(c.supported for c in claims)]
        return Score(value=precision_at_useful(useful))

    def _check(self, question: str, text: str, passages: Sequence[str]) -> tuple[Claim, ...]:
        """Each claim of `text`, with the probability that `passages` support it."""
        sources, claims = Sources(passages), split_claims(text)
        found = {claim: (copy, 1.0) for claim in claims if (copy := sources.verbatim(claim))}
        doubtful = [claim for claim in claims if claim not in found]
        if doubtful and self._settings.english_only and not is_english(f"{question} {text}"):
            raise _NotEnglishError
        premises = [sources.premise(f"{question} {c}" if _is_fragment(c) else c) for c in doubtful]
        pairs = [_pair(question, *item) for item in zip(premises, doubtful, strict=True)]
        chances = support(self._source, pairs)
        found |= dict(zip(doubtful, zip(premises, chances, strict=True), strict=True))
        return tuple(
            Claim(
                text=claim,
                supported=found[claim][1] >= self._settings.threshold,
                probability=round(found[claim][1], 4),
                passage=found[claim][0],
            )
            for claim in claims
        )


def _is_fragment(text: str) -> bool:
    return len(text.split()) <= _FRAGMENT_WORDS


def _pair(question: str, premise: str, claim: str) -> tuple[str, str]:
    """A fragment such as "30 days." says nothing without its question."""
    asked = f"{question[:300]} "
    return (
        asked + premise if _is_fragment(premise) else premise,
        asked + claim if _is_fragment(claim) else claim,
    )
