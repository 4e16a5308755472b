"""From the spans of a request to its trace."""

from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from typing import TypeVar

from rag_eval_pipeline.domain.replies import Context, Usage
from rag_eval_pipeline.domain.traces import TOTAL, Step, Trace

T = TypeVar("T")

_STAGES = ("retrieval", "rerank", "generation")


class _Tree:
    """The steps of one trace, in the order in which they began."""

    def __init__(self, steps: Sequence[Step]) -> None:
        self.steps = sorted(steps, key=lambda step: (step.start, step.start - step.end, step.id))
        by_id = {step.id: step for step in steps}
        self.above = {step.id: _ancestors(step, by_id) for step in steps}

    def outermost(self, fits: Callable[[Step], object]) -> list[Step]:
        """A retriever that wraps others, or a call that two libraries both traced, counts once."""
        return [s for s in self.steps if fits(s) and not any(map(fits, self.above[s.id]))]

    def of_kind(self, kind: str) -> list[Step]:
        return self.outermost(lambda step: step.kind == kind)

    def within(self, step: Step, *kinds: str) -> str | None:
        """The id of the nearest step of these kinds, from `step` outwards."""
        return _first(s.id for s in (step, *self.above[step.id][::-1]) if s.kind in kinds)


def assemble(steps: Sequence[Step]) -> Trace | None:
    """The trace, once its steps hold a question, what was retrieved, and an answer.

    The question and the answer are those of the span around the whole request, where it has them:
    a model's own prompt also holds the contexts, and its reply may be edited before it is shown.
    """
    tree = _Tree(steps)
    if not (sources := _sources(tree)):
        return None
    steps, retrievals = tree.steps, tree.of_kind("retrieval")
    generation = _first(g for g in tree.of_kind("generation")[-1:] if g.end >= sources[0].start)
    asking = _first(s for s in _askers(tree, sources[0]) if s.input and s.input.strip())
    answering = _first(s for s in _answerers(tree, sources[0], generation) if s.output is not None)
    if not (asking and asking.input and answering):
        return None
    # A graph adds what it remembers to its input. A model's prompt may hold examples instead.
    repeats = (s for s in steps if s.kind == "other" and s.input == asking.input)
    usages = [step.usage for step in _billed(tree, "usage", "generation") if step.usage]
    costs = [step.cost_usd or 0 for step in _billed(tree, "cost_usd", *_STAGES)]
    return Trace(
        id=answering.trace_id,
        time=steps[0].start,
        source=answering.source,
        span_id=(generation or answering).id,
        question=asking.input,
        history=_first(step.history or None for step in (asking, *repeats)) or (),
        answer=answering.output,
        contexts=_contexts(sources, retrievals),
        session=_first(step.session for step in steps),
        corpus_version=_first(step.corpus_version for step in (*retrievals, *steps)),
        latency_ms={
            **{kind: _busy_ms(own) for kind in _STAGES if (own := tree.of_kind(kind))},
            TOTAL: _ms(max(step.end for step in steps) - steps[0].start),
        },
        usage=Usage(
            input_tokens=sum(usage.input_tokens for usage in usages),
            output_tokens=sum(usage.output_tokens for usage in usages),
        )
        if usages
        else None,
        cost_usd=sum(costs) if costs else None,
    )


def _askers(tree: _Tree, source: Step) -> list[Step]:
    """Those that may hold the question, the likeliest first. An agent words its own searches."""
    above, generations = tree.above[source.id], tree.of_kind("generation")
    if tree.within(source, "tool"):
        planned = tree.above[generations[0].id] if generations else above
        return [*planned, *generations, source]
    return [*above, *tree.of_kind("retrieval"), source, *generations]


def _answerers(tree: _Tree, source: Step, generation: Step | None) -> list[Step]:
    """Those that may hold the answer, the likeliest first."""
    above = tree.above[source.id]
    if generation is None:
        # It is not traced, or still to come. A step that only joins the passages has not answered.
        passages = [context.text for context in source.contexts or () if context.text]
        return [a for a in above if not (a.parent and any(p in (a.output or "") for p in passages))]
    inside = (s for s in tree.steps if s.kind == "generation" and generation in tree.above[s.id])
    return [*(a for a in tree.above[generation.id] if a in above), generation, *inside]


def _sources(tree: _Tree) -> list[Step]:
    """The steps whose contexts the model was given.

    Of each search, in a tool or not, that is its last reranker or else its retrievers. Any other
    tool counts too, unless what it gave is a model's words, or came after the answer.
    """
    searches: dict[str | None, list[Step]] = {}
    for kind in ("retrieval", "rerank"):
        for step in (step for step in tree.of_kind(kind) if step.contexts is not None):
            found = searches.setdefault(tree.within(step, "tool"), [])
            found[:] = [step] if kind == "rerank" else [*found, step]
    sources = [step for found in searches.values() for step in found]
    generations = tree.of_kind("generation")
    wrappers = {a.id for step in (*sources, *generations) for a in tree.above[step.id]}
    sources += [
        step
        for step in tree.outermost(lambda s: s.kind == "tool" and s.id not in wrappers)
        if step.contexts is not None and (not generations or step.start <= generations[-1].start)
    ]
    pipelines = tree.outermost(lambda step: step.kind == "other" and step.contexts)
    return sorted(sources or pipelines, key=lambda step: step.start)


def _contexts(sources: Sequence[Step], retrievals: Sequence[Step]) -> tuple[Context, ...]:
    """A reranker's record of a document may lack its source, which the retriever's has."""
    known = {(c.id, c.text): c for step in retrievals for c in step.contexts or ()}
    given = (c for step in sources for c in step.contexts or ())
    return tuple(dict.fromkeys(c if c.doc_id else known.get((c.id, c.text), c) for c in given))


def _billed(tree: _Tree, field: str, *kinds: str) -> list[Step]:
    """The steps of these kinds, or inside them, that state `field`; failing that, any total."""
    own = tree.outermost(lambda s: getattr(s, field) is not None and tree.within(s, *kinds))
    return own or tree.outermost(lambda s: getattr(s, field) is not None)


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
