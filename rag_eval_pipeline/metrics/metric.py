"""What there is to know about a metric."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.runs import CaseResult
from rag_eval_pipeline.domain.scores import Finding
from rag_eval_pipeline.domain.verdicts import Gate
from rag_eval_pipeline.settings.metrics import Definition, Input


@dataclass(frozen=True)
class Metric:
    """A row of the metric table. It is scored from labels, by observation, or by a judge."""

    name: str
    gate: Gate
    meaning: str
    applies: Callable[[Case], bool] = lambda case: True
    from_labels: Callable[[Sequence[Finding]], float] | None = None
    observe: Callable[[CaseResult], float | None] | None = None
    judge_reads: tuple[Input, ...] = ()
    """What a judge needs beside the question. With `from_labels` too, the judge's kind decides."""
    definition: Definition | None = None
    """The model, rubric or function that scores it in place of the project's judge."""
    of_answer: bool = False
    """It needs a system that answers, and refusing could raise it."""
    of_contexts: bool = False
    """It is observed in the contexts' text."""
    dilutes: bool = False
    """A long answer hides one fault in it, so the gate also counts the answers with full marks."""
    of_citations: bool = False
    """It needs a system that cites, and is the judge's faithfulness to what is cited."""
    on_refusal: float | None = None
    """A judged metric's value for a refusal; None makes it not applicable."""
    judges_refusals: bool = False
    """The words of a refusal are scored like any answer."""
    judges_blank_contexts: bool = False
    """Otherwise contexts without text get the worst value, and no judge is asked."""
    on_system_error: float | None = None
    """Its value when the system failed; None leaves the case out, and counts it as an error."""
    trusts_label: bool = False
    """It is wrong if the label is, so it is withheld where a reworded quote was retrieved."""
    higher_is_better: bool = True
    bounded: bool = True
    """It lies in [0, 1]."""
    percentile: float | None = None
    """Summarise by this percentile rather than by the mean."""
    timing: bool = False
    """It depends on the machine."""
    depth: int | None = None
    """The k of `name@k`."""


def has_reference(case: Case) -> bool:
    return case.answerable and case.reference is not None
