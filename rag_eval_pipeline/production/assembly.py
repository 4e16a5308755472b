"""From the spans of a request to its trace."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import TypeVar

from rag_eval_pipeline.domain.replies import Usage
from rag_eval_pipeline.domain.traces import TOTAL, Step, Trace

T = TypeVar("T")

_STAGES = ("retrieval", "rerank", "generation")


def assemble(steps: Sequence[Step]) -> Trace | None:
    """The trace, once its steps hold a question, what was retrieved, and an answer.

    The question and the answer are those of the span around the whole request, where it has them:
    a model's own prompt also holds the contexts, and its reply may be edited before it is shown.
    """
    steps = sorted(steps, key=lambda step: (step.start, step.start - step.end, step.id))
    by_id = {step.id: step for step in steps}
    lineage = {step.id: _ancestors(step, by_id) for step in steps}
    # A retriever that wraps others, or a call that two libraries both traced, counts once.
    retrievals, reranks, generations = stages = [
        [s for s in steps if s.kind == kind and all(a.kind != kind for a in lineage[s.id])]
        for kind in _STAGES
    ]
    ranked = [s for s in reranks[-1:] if s.contexts is not None]
    if not (sources := ranked or [s for s in retrievals if s.contexts is not None]):
        return None
    before = lineage[(retrievals or reranks)[0].id]
    # Only a span that holds a generation too can have given the answer.
    around = [a for a in lineage[generations[-1].id] if a in before] if generations else before
    question = _first(step.input or None for step in (*before, *retrievals, *generations))
    answering = _first(s for s in (*around, *generations[-1:]) if s.output is not None)
    if not (question and question.strip() and answering):
        return None
    usages = [step.usage for step in generations if step.usage]
    costs = [step.cost_usd for stage in stages for step in stage if step.cost_usd is not None]
    start, end = steps[0].start, max(step.end for step in steps)
    return Trace(
        id=answering.trace_id,
        time=start,
        source=answering.source,
        span_id=(generations[-1] if generations else answering).id,
        question=question,
        # A model's own prompt may hold examples, so only the step that gave the question counts.
        history=next(s.history for s in (*before, *retrievals, *generations) if s.input),
        answer=answering.output,
        contexts=tuple(dict.fromkeys(c for step in sources for c in step.contexts or ())),
        session=_first(step.session for step in steps),
        corpus_version=_first(step.corpus_version for step in (*retrievals, *steps)),
        latency_ms={
            **{kind: _busy_ms(own) for kind, own in zip(_STAGES, stages, strict=True) if own},
            TOTAL: _ms(end - start),
        },
        usage=Usage(
            input_tokens=sum(usage.input_tokens for usage in usages),
            output_tokens=sum(usage.output_tokens for usage in usages),
        )
        if usages
        else None,
        cost_usd=sum(costs) if costs else _first(step.cost_usd for step in before),
    )


def _ancestors(step: Step, by_id: dict[str, Step]) -> list[Step]:
    """Outermost first."""
    found: dict[str, Step] = {}
    while step.parent in by_id and step.parent not in found:
        step = by_id[step.parent]
        found[step.id] = step
    return list(found.values())[::-1]


def _busy_ms(steps: Sequence[Step]) -> float:
    """The time during which any of `steps`, which are in order of their starts, was running."""
    busy, reached = timedelta(), steps[0].start
    for step in steps:
        busy += max(step.end - max(step.start, reached), timedelta())
        reached = max(reached, step.end)
    return _ms(busy)


def _ms(duration: timedelta) -> float:
    return max(0.0, duration / timedelta(milliseconds=1))


def _first(values: Iterable[T | None]) -> T | None:
    return next((value for value in values if value is not None), None)
