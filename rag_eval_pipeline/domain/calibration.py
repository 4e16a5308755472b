"""What is known about a judge's errors, from people's labels."""

from datetime import datetime
from typing import Literal, NamedTuple

from pydantic import JsonValue

from rag_eval_pipeline.domain.base import SCHEMA_VERSION, Record
from rag_eval_pipeline.domain.scores import CORRECTNESS, FAITHFULNESS

Interval = tuple[float, float]


class Labels(NamedTuple):
    good: str
    bad: str


LABELS = {FAITHFULNESS: Labels("faithful", "unfaithful"), CORRECTNESS: Labels("correct", "wrong")}
"""The metrics that people label, and what they call an answer."""


class Agreement(Record):
    """A judge's scores against labels. None is a figure that they cannot give."""

    metric: str = FAITHFULNESS
    n: int
    groups: int
    graded: bool
    auc: float | None
    accuracy: float | None = None
    balanced_accuracy: float | None
    kappa: float | None
    spearman: float | None
    missed: float | None
    """The share of unfaithful or wrong answers that the judge passed."""
    false_alarms: float | None
    """The share of faithful or correct answers that it failed."""
    length_bias: float | None
    """Rank correlation of its score with an answer's length, among answers with the same label."""
    ci: dict[str, Interval]
    """The 95% interval of each figure, by group."""


class Disagreement(Record):
    id: str
    faithful: bool
    """What people said; of correctness, whether it is correct."""
    score: float
    question: str
    claim: str
    """The claim that the judge found weakest, or the answer where it names no claims."""


class Calibration(Agreement):
    format: Literal["rag-eval/calibration"] = "rag-eval/calibration"
    schema_version: int = SCHEMA_VERSION
    fingerprint: str
    judge: dict[str, JsonValue]
    labels: str
    """The name of the file of labels."""
    at: datetime
    errors: int
    """Labelled replies that the judge failed on. They are not among the `n`."""
    unlabelled: int
    warnings: tuple[str, ...]
    disagreements: tuple[Disagreement, ...] = ()
    correctness: "Calibration | None" = None
    """Where the file has labels of both kinds."""

    @property
    def summary(self) -> str:
        rates = [
            f"{verb} {rate:.0%} of {kind} answers"
            for verb, rate, kind in (
                ("passes", self.missed, LABELS[self.metric].bad),
                ("fails", self.false_alarms, LABELS[self.metric].good),
            )
            if rate is not None
        ]
        auc = "" if self.auc is None else f" (AUC {self.auc:.2f})"
        measured = (
            f"Against {self.n} labels in {self.labels} ({self.at:%Y-%m-%d}), "
            f"this judge {' and '.join(rates)}{auc}."
        )
        return " ".join([measured, *self.warnings])


class CorrectedRate(Record):
    """The share of a run's answers that people would call faithful."""

    value: float
    ci: Interval
    labels_alone: float
    labels_alone_ci: Interval
    judge_alone: float
    labelled: int
    drawn: int
    answers: int

    @property
    def summary(self) -> str:
        waiting = self.drawn - self.labelled
        return (
            f"Faithful answers, corrected by {self.labelled} labels: {self.value:.0%} "
            f"(95% interval {self.ci[0]:.0%} to {self.ci[1]:.0%}). The judge alone says "
            f"{self.judge_alone:.0%}; the labels alone, {self.labels_alone_ci[0]:.0%} to "
            f"{self.labels_alone_ci[1]:.0%}."
        ) + (f" Still to label: {waiting}; skipping hard ones biases this." if waiting else "")
