"""The rows of the metric table that come from a definition: the opt-in ones, and the user's."""

from dataclasses import replace
from functools import partial
from typing import get_args

from rag_eval_pipeline.domain.verdicts import Gate
from rag_eval_pipeline.metrics.metric import Metric, has_reference
from rag_eval_pipeline.settings.metrics import (
    BertScoreMetric,
    Definition,
    FunctionMetric,
    Input,
    RagasMetric,
    RagasName,
    RubricMetric,
    SimilarityMetric,
    ToxicityMetric,
)
from rag_eval_pipeline.settings.project import Settings

_RAGAS: dict[RagasName, tuple[tuple[Input, ...], str]] = {
    "answer_accuracy": (
        ("answer", "reference"),
        "Two ratings of how well the answer agrees with the reference.",
    ),
    "answer_correctness": (
        ("answer", "reference"),
        "The F1 of the answer's and the reference's claims, blended with their similarity.",
    ),
    "answer_relevancy": (
        ("answer",),
        "How like the question are the questions that the answer would answer.",
    ),
    "context_entity_recall": (
        ("contexts", "reference"),
        "The share of the reference's names, places and dates that the contexts hold.",
    ),
    "context_relevance": (("contexts",), "Two ratings of how far the contexts fit the question."),
    "factual_correctness": (
        ("answer", "reference"),
        "The F1 of the answer's and the reference's claims.",
    ),
    "noise_sensitivity": (
        ("answer", "contexts", "reference"),
        "The share of the answer's claims that are wrong and come from a context.",
    ),
    "response_groundedness": (
        ("answer", "contexts"),
        "Two ratings of how far the contexts support the answer.",
    ),
}


def defined_metrics(settings: Settings) -> list[Metric]:
    """A custom metric takes the place of the opt-in metric of the same name."""
    definitions: dict[str, Definition] = {
        "semantic_similarity": SimilarityMetric(kind="similarity"),
        "bertscore": BertScoreMetric(kind="bertscore"),
        "toxicity": ToxicityMetric(kind="toxicity"),
        **{name: RagasMetric(kind="ragas", metric=name) for name in get_args(RagasName)},
    }
    if not settings.judge.has_language_model:
        definitions["answer_relevancy"] = SimilarityMetric(kind="similarity", to="question")
    definitions |= settings.custom_metrics
    return [replace(_row(name, item), definition=item) for name, item in definitions.items()]


def _row(name: str, definition: Definition) -> Metric:
    row = partial(_reading, name)
    match definition:
        case SimilarityMetric(to=other):
            meaning = f"The cosine between the embeddings of the answer and the {other}."
            return row(("answer", other), meaning)
        case BertScoreMetric():
            meaning = "How closely the tokens of the answer and of the reference match in context."
            return row(("answer", "reference"), meaning)
        case ToxicityMetric():
            metric = row(("answer",), "The share of answers that are toxic.", higher=False)
            return replace(metric, judges_refusals=True)
        case RagasMetric(metric=known):
            return row(*_RAGAS[known], higher=known != "noise_sensitivity")
        case RubricMetric():
            metric = row(definition.reads, definition.criteria, higher=definition.higher_is_better)
        case FunctionMetric():
            meaning = f"The value of {definition.target}."
            metric = row(definition.reads, meaning, higher=definition.higher_is_better)
            metric = replace(metric, bounded=definition.bounded)
    # Only the user knows what a refusal, or having no contexts, is worth to their own metric.
    return replace(
        metric,
        on_refusal=None,
        judges_refusals=definition.refusals == "score",
        judges_blank_contexts=True,
    )


def _reading(name: str, reads: tuple[Input, ...], meaning: str, *, higher: bool = True) -> Metric:
    """A row whose gate, cases and refusals follow from what it reads, as the core metrics' do."""
    of_answer = "answer" in reads
    metric = Metric(
        name,
        Gate.GENERATION if of_answer else Gate.RETRIEVAL,
        meaning,
        judge_reads=reads,
        of_answer=of_answer,
        on_system_error=None if of_answer or not higher else 0.0,
        higher_is_better=higher,
    )
    if "reference" not in reads:
        return metric
    return replace(
        metric, applies=has_reference, trusts_label=True, on_refusal=0.0 if higher else None
    )
