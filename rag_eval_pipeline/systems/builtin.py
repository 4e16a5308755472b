"""The reference RAG system."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from time import perf_counter

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.domain.base import digest
from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.replies import Attempt, Context, Reply
from rag_eval_pipeline.settings.systems import BuiltinConfig
from rag_eval_pipeline.store.workspace import Workspace
from rag_eval_pipeline.systems.asking import read_reply
from rag_eval_pipeline.systems.extractive import extract_answer
from rag_eval_pipeline.systems.fingerprints import fingerprint_of
from rag_eval_pipeline.systems.retrieval import Retriever

_VERSION = 1  # raised with any change that alters replies
_REFUSAL = "I don't know."


class BuiltinSystem:
    """A `System`, like any that a user writes."""

    def __init__(self, config: BuiltinConfig, corpus: Corpus, workspace: Workspace) -> None:
        self._config = config
        self._retriever = Retriever(config, corpus, workspace)
        # Build the indexes and load the models now, outside any question's latency.
        self._retriever.retrieve(next(iter(corpus.documents.values())).text[:200])

    def __call__(self, question: str) -> Reply:
        chunks = self._retriever.retrieve(question)
        contexts = tuple(
            Context(text=c.text, doc_id=c.document.id, id=f"{c.document.id}#{c.start}")
            for c in chunks
        )
        if self._config.answerer is None:
            return Reply(contexts=contexts)
        answer = extract_answer(
            question, chunks, self._retriever.lexical, self._config.abstain_below
        )
        return Reply(contexts=contexts, answer=answer or _REFUSAL, abstained=answer is None)


class BuiltinRespondent:
    """Its replies follow from its settings and the corpus, so they are cached by both."""

    def __init__(self, config: BuiltinConfig, corpus: Corpus, workspace: Workspace) -> None:
        self._config = config
        self._corpus = corpus
        self._workspace = workspace

    def ask(self, cases: Sequence[Case], *, fresh: bool) -> Iterator[Attempt]:
        cache = self._workspace.cache.section("replies")
        fingerprint = fingerprint_of(self._workspace, self._config).id
        for case in cases:
            key = digest(_VERSION, fingerprint, self._corpus.snapshot.id, case.question)
            if not fresh and (attempt := cache.get(key, Attempt)):
                yield attempt.model_copy(update={"case_id": case.id, "cached": True})
                continue
            system = self._system
            start = perf_counter()
            attempt = read_reply(case, system(case.question), (perf_counter() - start) * 1000)
            cache.put(key, attempt)
            yield attempt

    def close(self) -> None:
        pass

    @cached_property
    def _system(self) -> BuiltinSystem:
        return BuiltinSystem(self._config, self._corpus, self._workspace)
