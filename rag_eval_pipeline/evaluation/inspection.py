"""Holding replies against the corpus: what evidence they found, and whether they are stale."""

from collections.abc import Iterable, Iterator, Sequence

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.corpus.freshness import Inspected, freshness_of
from rag_eval_pipeline.corpus.matching import brings_text, find_evidence, with_text
from rag_eval_pipeline.corpus.snapshots import is_current
from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.replies import Attempt, Reply
from rag_eval_pipeline.domain.runs import Baseline, CaseResult, sources_shown
from rag_eval_pipeline.domain.scores import Finding
from rag_eval_pipeline.metrics.metric import Metric
from rag_eval_pipeline.metrics.scoring import WHY_UNSEEN, unseen
from rag_eval_pipeline.store.snapshots import former_documents
from rag_eval_pipeline.store.workspace import Workspace


def match(case: Case, attempt: Attempt, corpus: Corpus) -> CaseResult:
    reply = attempt.reply and with_text(attempt.reply, corpus)
    findings = _findings(case, reply, corpus)
    credited = {rank for finding in findings for rank in finding.holders}
    return CaseResult(
        attempt=attempt.model_copy(update={"reply": reply}),
        type=case.type,
        tags=case.tags,
        findings=findings,
        textless=tuple(
            rank
            for rank, context in enumerate(attempt.contexts, 1)
            if rank in credited or corpus.resolve(context.doc_id or context.id)
            if not brings_text(context, corpus)
        ),
    )


def _findings(case: Case, reply: Reply | None, corpus: Corpus) -> tuple[Finding, ...]:
    """Steps are read side by side, every first context before any second one."""
    contexts = reply.retrieved if reply else ()
    if not (reply and reply.steps):
        return find_evidence(case, contexts, corpus)
    order = sorted((rank, place) for place, rank in enumerate(reply.ranks, 1))
    return tuple(
        found.model_copy(
            update={
                "rank": found.rank and order[found.rank - 1][0],
                "sources": tuple(dict.fromkeys(order[n - 1][0] for n in found.sources)),
                "places": tuple(order[n - 1][1] for n in found.sources),
            }
        )
        for found in find_evidence(case, [contexts[place - 1] for _, place in order], corpus)
    )


def with_freshness(
    workspace: Workspace,
    corpus: Corpus,
    baseline: Baseline | None,
    cases: Iterable[Case],
    results: Sequence[CaseResult],
) -> tuple[CaseResult, ...]:
    """The baseline tells what the corpus once held where the store cannot, as on a CI runner."""

    def former_texts() -> list[str]:
        texts = former_documents(workspace.store, corpus.snapshot.id)
        if baseline and baseline.run.info.snapshot != corpus.snapshot.id:
            texts += {text for old in baseline.run.results for text in _current_passages(old)}
        return texts

    by_id = {case.id: case for case in cases}
    retrieved = [(by_id[result.case_id], result.attempt.contexts) for result in results]
    return tuple(map(_inspected, results, freshness_of(retrieved, corpus, former_texts)))


def _inspected(result: CaseResult, contexts: Sequence[Inspected]) -> CaseResult:
    found = {
        "freshness": tuple(context.freshness for context in contexts),
        "headings": {rank: c.heading for rank, c in enumerate(contexts, 1) if c.heading},
        "left": {rank: c.left for rank, c in enumerate(contexts, 1) if c.left},
    }
    return result.model_copy(update=found)


def stale_versions(
    workspace: Workspace, corpus: Corpus, results: Iterable[CaseResult]
) -> tuple[str, ...]:
    """Each `corpus_version` in the replies that is not today's."""
    replies = (result.attempt.reply for result in results)
    versions = {reply.corpus_version for reply in replies if reply and reply.corpus_version}
    return tuple(sorted(v for v in versions if not is_current(workspace, corpus.snapshot, v)))


def source_warnings(results: Sequence[CaseResult], metrics: Iterable[Metric]) -> Iterator[str]:
    """What went unmeasured, or counted as a miss, for lack of the contexts' text."""
    contexts = [context for result in results for context in result.attempt.contexts]
    bare = [context.doc_id or context.id for context in contexts if context.text is None]
    shown = sources_shown(results)
    if lost := [m.name for m in metrics if any(unseen(m, result) for result in results)]:
        fix = (
            f"Return their text, or have names such as {bare[0]!r} lead to documents of `corpus`."
            if bare
            else "Return `contexts` to have them measured."
        )
        yield f"Not measured, since {WHY_UNSEEN[shown]}: {', '.join(lost)}. {fix}"
    elif bare and shown == "text":
        yield (
            f"{len(bare)} of {len(contexts)} contexts have no text and name no document of the "
            f"corpus, such as {bare[0]!r}. They support no answer."
        )


def _current_passages(result: CaseResult) -> list[str]:
    passages = result.attempt.reply.passages if result.attempt.reply else ()
    current = (rank for rank, found in enumerate(result.freshness, 1) if found == "current")
    return [passages[rank - 1][result.headings.get(rank, 0) :] for rank in current]
