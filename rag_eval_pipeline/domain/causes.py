"""Why a case fails, and what usually fixes that."""

from enum import StrEnum
from typing import Literal

from rag_eval_pipeline.domain.base import Record
from rag_eval_pipeline.domain.conversations import Turn
from rag_eval_pipeline.domain.scores import Claim

Change = Literal["worse", "same", "better"]


class Cause(StrEnum):
    NOT_RETRIEVED = "not_retrieved"
    NOT_COVERED = "reference_not_covered"
    RANKED_LOW = "ranked_low"
    SPLIT = "split_by_chunking"
    UNSUPPORTED = "unsupported_answer"
    WRONG_ANSWER = "wrong_answer"
    MISCITED = "wrong_citation"
    REFUSED = "wrongly_refused"
    ANSWERED = "answered_unanswerable"
    OUTDATED = "outdated_label"
    ERROR = "error"

    @property
    def label(self) -> str:
        return _WORDS[self][0]

    @property
    def remedy(self) -> str:
        return _WORDS[self][1]


_WORDS = {
    Cause.NOT_RETRIEVED: (
        "Evidence not retrieved",
        "Check that the index holds the page; then try hybrid search or a larger top_k.",
    ),
    Cause.NOT_COVERED: (
        "The contexts lack what the reference says",
        "Retrieval may have missed, or the reference may say more than any page does. Give the "
        "case evidence in `rag-eval review` to tell which.",
    ),
    Cause.RANKED_LOW: (
        "Retrieved, but ranked low",
        "If the contexts come from several searches, give each as one of `steps`. Otherwise add "
        "or tune a reranker, and drop near-duplicates that crowd the top ranks.",
    ),
    Cause.SPLIT: (
        "Split by chunking",
        "Use larger chunks or more overlap, or split at headings and sentences.",
    ),
    Cause.UNSUPPORTED: (
        "Retrieved, but the answer is unsupported",
        "Have the prompt keep to the contexts, lower the temperature, or use a stronger model.",
    ),
    Cause.WRONG_ANSWER: (
        "The answer is wrong",
        "Have the prompt answer the question asked, in full, and check what it is given to read.",
    ),
    Cause.MISCITED: (
        "A citation is wrong",
        "Number the contexts in the prompt as the reply lists them, and cite only what was used.",
    ),
    Cause.REFUSED: (
        "Wrongly refused",
        "Loosen the instruction or the score threshold by which the system declines.",
    ),
    Cause.ANSWERED: (
        "Answered the unanswerable",
        "Tell the model to decline without evidence, or drop contexts with a low score.",
    ),
    Cause.OUTDATED: (
        "Label out of date",
        "Restore the page if it changed by mistake. Otherwise fix or retire the case in "
        "`rag-eval review`.",
    ),
    Cause.ERROR: (
        "Error",
        "Fix what the message names, in the system or the judge, and run the gate again.",
    ),
}


class Diagnosis(Record):
    """The one cause of a failed case, and a sentence on how it showed."""

    cause: Cause
    detail: str


class CaseOutcome(Record):
    """What the gate found on one case."""

    id: str
    change: Change | None = None
    """None without a baseline."""
    diagnosis: Diagnosis | None = None
    baseline: Diagnosis | None = None
    lost: dict[str, tuple[float, float]] = {}
    """Each gated metric on which it got worse, with its value before and after."""
    stops: tuple[str, ...] = ()
    """The labels of the checks that stop the release, and that this case counts against."""
    repeat: int = 0
    """Which of its repeats, from 0, the diagnosis is of."""

    @property
    def cause(self) -> Cause | None:
        return self.diagnosis.cause if self.diagnosis else None


class TellingCase(Record):
    """The texts of a case behind a stop, each cut to a paragraph."""

    id: str
    history: tuple[Turn, ...]
    question: str
    reference: str | None
    baseline_answer: str | None
    answer: str | None
    metric: str | None
    claim: Claim | None
    """The first that failed, on `metric`."""
    missed: str | None
    """Evidence that was not retrieved."""
    nearest: str | None
    """Where the judge names no passage: the retrieved one that is most like what was sought."""


class CauseCount(Record):
    """The cases that fail by one cause, beside the baseline's count on the same cases."""

    cause: Cause
    cases: int
    baseline: int | None = None
    new: int | None = None
    """Of `cases`, those that did not fail in the baseline."""
    example: str | None = None
    """The id of one of them: a new one, where there is any."""
