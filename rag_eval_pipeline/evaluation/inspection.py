"""Holding replies against the corpus: what evidence they found, and whether they are stale."""

from collections.abc import Iterable, Sequence

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.corpus.freshness import Inspected, freshness_of
from rag_eval_pipeline.corpus.matching import brings_text, find_evidence, with_text
from rag_eval_pipeline.corpus.snapshots import is_current
from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.replies import Attempt
from rag_eval_pipeline.domain.runs import Baseline, CaseResult
from rag_eval_pipeline.store.snapshots import former_documents
from rag_eval_pipeline.store.workspace import Workspace


def match(case: Case, attempt: Attempt, corpus: Corpus) -> CaseResult:
    reply = attempt.reply and with_text(attempt.reply, corpus)
    findings = find_evidence(case, reply.contexts if reply else (), corpus)
    credited = {rank for finding in findings for rank in finding.sources}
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


def _current_passages(result: CaseResult) -> list[str]:
    passages = result.attempt.reply.passages if result.attempt.reply else ()
    current = (rank for rank, found in enumerate(result.freshness, 1) if found == "current")
    return [passages[rank - 1][result.headings.get(rank, 0) :] for rank in current]
