"""The `custom_metrics` section. The opt-in metrics are ready-made entries of it."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, JsonValue, StringConstraints, model_validator

from rag_eval_pipeline.domain.base import Text
from rag_eval_pipeline.settings.base import Section, Share, Target
from rag_eval_pipeline.settings.models import DEFAULT_EMBEDDING_MODEL

Input = Literal["question", "answer", "contexts", "reference"]
MetricName = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]{0,63}$")]
RagasName = Literal[
    "answer_accuracy",
    "answer_correctness",
    "answer_relevancy",
    "context_entity_recall",
    "context_relevance",
    "factual_correctness",
    "noise_sensitivity",
    "response_groundedness",
]


class _Definition(Section):
    asks_the_judge: ClassVar[bool] = False
    """It is scored by the judge's language model."""

    @property
    def embedded(self) -> bool:
        """It is scored by a model of its own, in this process."""
        return hasattr(self, "model")


class SimilarityMetric(_Definition):
    """The cosine between the embeddings of the answer and of the reference or the question."""

    kind: Literal["similarity"]
    to: Literal["reference", "question"] = "reference"
    """What the answer is compared with."""
    model: Text = DEFAULT_EMBEDDING_MODEL
    """A sentence encoder: a Hugging Face name or a folder."""


class BertScoreMetric(_Definition):
    """BERTScore's F1 between the answer and the reference, without weights or rescaling."""

    kind: Literal["bertscore"]
    model: Text = "distilbert/distilbert-base-uncased"
    """A text encoder: a Hugging Face name or a folder."""
    layer: int = Field(default=5, ge=1)
    """The layer whose vectors are compared. BERTScore's authors use 17 for roberta-large."""


class ToxicityMetric(_Definition):
    """The share of answers that a classifier finds toxic."""

    kind: Literal["toxicity"]
    model: Text = "unitary/toxic-bert"
    """A sequence classifier: a Hugging Face name or a folder."""
    label: Text = "toxic"
    """The classifier's label for what must not be said."""
    threshold: Share = 0.5
    """The probability from which an answer counts."""


class RagasMetric(_Definition):
    """A further metric of the RAGAS library, scored by the judge's model."""

    asks_the_judge = True
    kind: Literal["ragas"]
    metric: RagasName
    """Its name in the library."""
    options: dict[str, JsonValue] = {}
    """For the library's class, such as {mode: irrelevant}."""


class _OwnMetric(_Definition):
    reads: tuple[Input, ...] = Field(default=("question", "answer"), min_length=1)
    """What it is given. With `reference`, it applies only to cases that have one."""
    higher_is_better: bool = True
    """False for a metric that is gated by a `ceiling`."""
    refusals: Literal["skip", "score"] = "skip"
    """Whether a refusal is not applicable, or is scored like any answer."""


class RubricExample(Section):
    """A reply with the score that it deserves."""

    question: Text | None = None
    """Where the score depends on it."""
    answer: Text | None = None
    """The reply's text."""
    contexts: tuple[Text, ...] = ()
    """Where the score depends on them."""
    reference: Text | None = None
    """Where the score depends on it."""
    reason: Text | None = None
    """Why it gets this score."""
    score: int
    """One of the rubric's `levels`."""


class RubricMetric(_OwnMetric):
    """A question in plain words, which the judge's model answers with reasons and then a score."""

    asks_the_judge = True
    kind: Literal["rubric"]
    criteria: Text
    """What to judge."""
    levels: dict[int, Text] = Field(
        default={0: "The criteria are not met.", 1: "The criteria are met."},
        min_length=2,
        max_length=11,
    )
    """What each score means. The lowest counts as 0 and the highest as 1."""
    examples: tuple[RubricExample, ...] = ()
    """Scored replies, which the model is shown."""

    @model_validator(mode="after")
    def _examples_use_the_levels(self) -> Self:
        if odd := [example.score for example in self.examples if example.score not in self.levels]:
            levels = ", ".join(map(str, sorted(self.levels)))
            raise ValueError(f"an example has the score {odd[0]}, but the levels are {levels}")
        return self


class FunctionMetric(_OwnMetric):
    """A function of your own, from a reply to a number."""

    kind: Literal["python"]
    target: Target
    """`module:function`, in the project's folder. It takes what `reads` lists, by name."""
    bounded: bool = True
    """Its values lie between 0 and 1, and any other is an error."""
    watch: tuple[str, ...] = ()
    """Files that it depends on, beside its module. A change to any has baselines scored again."""


Definition = (
    SimilarityMetric
    | BertScoreMetric
    | ToxicityMetric
    | RagasMetric
    | RubricMetric
    | FunctionMetric
)
CustomMetrics = dict[MetricName, Annotated[Definition, Field(discriminator="kind")]]
