"""The one table of metrics. Nothing else switches on a metric's name."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.errors import UserError, suggest
from rag_eval_pipeline.domain.runs import CaseResult
from rag_eval_pipeline.domain.scores import CORRECTNESS, FAITHFULNESS
from rag_eval_pipeline.domain.verdicts import Gate
from rag_eval_pipeline.metrics import ranking
from rag_eval_pipeline.metrics.metric import Metric, has_reference
from rag_eval_pipeline.metrics.optional import defined_metrics
from rag_eval_pipeline.metrics.refusals import expects_refusal
from rag_eval_pipeline.settings.project import Settings


def _labelled(case: Case) -> bool:
    return bool(case.relevant_evidence)


def _context_chars(result: CaseResult) -> float | None:
    """What two steps both found was read twice."""
    reply = result.attempt.reply
    read = [c for step in (reply and reply.steps) or () for c in step.contexts]
    in_steps = set(read)
    read += [context for context in result.attempt.contexts if context not in in_steps]
    if read and all(context.text is None for context in read):
        return None
    return sum(len(context.text or "") for context in read)


def _steps(result: CaseResult) -> float | None:
    reply = result.attempt.reply
    return len(reply.steps) if reply and reply.steps is not None else None


_retrieval = partial(
    Metric, gate=Gate.RETRIEVAL, applies=_labelled, on_system_error=0.0, trusts_label=True
)
_budget = partial(Metric, gate=Gate.BUDGET, higher_is_better=False, bounded=False)

_AT_K: dict[str, tuple[Callable[..., float], str]] = {
    "recall": (ranking.recall, "The share of the evidence found in the first k contexts."),
    "precision": (ranking.precision, "The share of the first k ranks at which evidence was found."),
    "hit": (ranking.hit, "Whether any evidence was found in the first k contexts."),
    "ndcg": (ranking.ndcg, "Graded gain in the first k, discounted by rank, over the ideal."),
}

ANSWER_RATE = Metric(
    "answer_rate",
    Gate.ABSTENTION,
    "Answerable cases that were answered.",
    applies=lambda case: not expects_refusal(case),
    observe=lambda result: float(not result.abstained),
    of_answer=True,
    on_system_error=0.0,
    trusts_label=True,
)
ABSTENTION = Metric(
    "abstention",
    Gate.ABSTENTION,
    "Unanswerable cases that were refused.",
    applies=expects_refusal,
    observe=lambda result: float(result.abstained),
    of_answer=True,
)
REFUSAL = Metric(
    "is a refusal",  # no metric of a project can have this name
    Gate.ABSTENTION,
    "Whether the answer means that the system has none. It is asked of a judge, and never shown.",
    judge_reads=("answer", "contexts", "reference"),
)
FAITHFULNESS_METRIC = Metric(
    FAITHFULNESS,
    Gate.GENERATION,
    "The share of the answer's claims that its own contexts support.",
    judge_reads=("answer", "contexts"),
    of_answer=True,
    dilutes=True,
)
CITATION_ACCURACY = Metric(
    "citation_accuracy",
    Gate.GENERATION,
    "The share of citations that name a context that exists, and that supports their sentence.",
    judge_reads=("answer", "contexts"),
    of_answer=True,
    of_citations=True,
)

_FIXED = (
    _retrieval(
        "mrr",
        meaning="One over the rank of the first evidence.",
        from_labels=ranking.reciprocal_rank,
    ),
    _retrieval(
        "map",
        meaning="The mean, over all the evidence, of the precision where it was found.",
        from_labels=ranking.average_precision,
    ),
    _retrieval(
        "context_precision",
        meaning="Average precision over the contexts, in rank order.",
        applies=lambda case: _labelled(case) or has_reference(case),
        from_labels=ranking.context_precision,
        judge_reads=("contexts", "reference"),
    ),
    _retrieval(
        "context_recall",
        meaning="The share of what the reference needs that the contexts hold.",
        applies=lambda case: _labelled(case) or has_reference(case),
        from_labels=ranking.recall,
        judge_reads=("contexts", "reference"),
    ),
    FAITHFULNESS_METRIC,
    Metric(
        CORRECTNESS,
        Gate.GENERATION,
        "Whether it answers as the reference does; of a longer one, the share that it states.",
        applies=has_reference,
        judge_reads=("answer", "reference"),
        of_answer=True,
        on_refusal=0.0,
        trusts_label=True,
    ),
    Metric(
        "context_utilisation",
        Gate.GENERATION,
        "Average precision over the contexts that the answer used. It needs no reference.",
        judge_reads=("answer", "contexts"),
        of_answer=True,
    ),
    CITATION_ACCURACY,
    ANSWER_RATE,
    ABSTENTION,
    _budget(
        "context_chars",
        meaning="Characters in all the contexts, of every step.",
        observe=_context_chars,
        of_contexts=True,
    ),
    _budget("steps", meaning="The searches and tool calls that the reply lists.", observe=_steps),
    _budget(
        "first_token_p50_ms",
        meaning="The median time to the first piece of an answer that streams.",
        observe=lambda result: result.attempt.first_token_ms,
        percentile=50,
        timing=True,
    ),
    *(
        _budget(
            f"latency_p{percentile}_ms",
            meaning=f"The {percentile}th percentile of the system's time for a question.",
            observe=lambda result: result.attempt.latency_ms,
            percentile=percentile,
            timing=True,
        )
        for percentile in (50, 95)
    ),
    _budget(
        "cost_per_query_usd",
        meaning="The cost that the system reports, apart from the judge's.",
        observe=lambda result: result.attempt.reply.cost_usd if result.attempt.reply else None,
    ),
)

_OTHER_SPELLINGS = {
    "context_utilization": "context_utilisation",
    "entity_recall": "context_entity_recall",
    "response_relevancy": "answer_relevancy",
    "bert_score": "bertscore",
    "toxicity_rate": "toxicity",
}


class MetricTable:
    """Every metric that a project can name."""

    def __init__(self, settings: Settings) -> None:
        self._metrics = {
            metric.name: metric
            for metric in (
                *(_retrieval(f"{name}@k", meaning=text) for name, (_, text) in _AT_K.items()),
                *_FIXED,
                *defined_metrics(settings),
            )
        }
        self._judge = settings.judge
        self._custom = settings.custom_metrics

    @property
    def rows(self) -> list[Metric]:
        """For listing. A row named `recall@k` stands for every k, and cannot itself be scored."""
        return list(self._metrics.values())

    def __getitem__(self, name: str) -> Metric:
        spelling = name.strip().lower()
        if spelling not in self._metrics:
            spelling = _OTHER_SPELLINGS.get(spelling, spelling)
        match = re.fullmatch(r"(\w+)@([1-9]\d{0,5})", spelling)
        if match and match[1] in _AT_K:
            depth = int(match[2])
            formula = partial(_AT_K[match[1]][0], k=depth)
            family = self._metrics[f"{match[1]}@k"]
            return replace(family, name=spelling, from_labels=formula, depth=depth)
        if spelling in self._metrics and not spelling.endswith("@k"):
            return self._usable(self._metrics[spelling])
        known = [row.replace("@k", f"@{match[2] if match else 5}") for row in self._metrics]
        raise UserError(f"unknown metric '{name}'. {suggest(spelling, known)}")

    def _usable(self, metric: Metric) -> Metric:
        if metric.name in self._custom and any(metric.name == core.name for core in _FIXED):
            raise UserError(f"'{metric.name}' is a core metric. Give yours another name.")
        asks_the_judge = metric.definition and metric.definition.asks_the_judge
        if asks_the_judge and not self._judge.has_language_model:
            raise UserError(
                f"{metric.name} is scored by the judge's language model, and a "
                f"`{self._judge.kind}` judge has none. Set `judge.kind` to ragas or compact."
            )
        return metric
