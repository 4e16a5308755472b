"""Mistakes in how a system is connected, which would otherwise look like low scores."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.runs import CaseResult, sources_shown
from rag_eval_pipeline.metrics.metric import Metric
from rag_eval_pipeline.systems.adapter import SystemAdapter

_SERIALISED = re.compile(
    r"""\s*(?:\[?\{["']|\[?Document\(|page_content=|Node ID:|<\S+ object at)"""
)


class Wiring:
    """Reads the results of a few cases. A problem distorts the scores; a warning only may."""

    def __init__(
        self,
        config: SystemAdapter,
        corpus: Corpus,
        cases: Sequence[Case],
        results: Sequence[CaseResult],
        stale_versions: Sequence[str],
    ) -> None:
        self._config = config
        self._corpus = corpus
        self._results = results
        self._stale_versions = stale_versions
        self._by_chunk = any(item.chunk_id for case in cases for item in case.evidence)
        self._replies = [result.attempt.reply for result in results if result.attempt.reply]
        self._contexts = [context for reply in self._replies for context in reply.retrieved]
        self._shown = sources_shown(results)
        self._freshness = Counter(item for result in results for item in result.freshness)
        self._ranks = [finding.rank for result in results for finding in result.findings]

    def problems(self, gated: Sequence[Metric]) -> Iterator[str]:
        errors = Counter(r.attempt.error for r in self._results if r.attempt.reply is None)
        for error, count in errors.items():
            yield f"{count} of {len(self._results)} questions failed: {error}"
        if self._stale_versions:
            yield (
                f"Its corpus_version, {self._stale_versions[0]}, is neither today's snapshot id "
                f"({self._corpus.snapshot.id}) nor a git ref with today's corpus. Re-index it."
            )
        if stale := self._freshness["stale"]:
            yield f"Contexts with text that has left the corpus: {stale}. Re-index the system."
        if self._replies and (fault := self._fault_in_contexts()):
            yield fault
        if self._unseen and (needs := [m.name for m in gated if self._needs_sources(m)]):
            yield f"{self._unseen} The gate on {needs[0]} can never have a value."
        if self._replies and not self._answers:
            needs = [metric.name for metric in gated if metric.of_answer]
            if needs or self._config.promises_answers:
                why = f", which the gate on {needs[0]} needs" if needs else ""
                yield f"No reply holds an answer{why}. Check {self._config.setting_for('answer')}."

    def warnings(self, metrics: Sequence[Metric]) -> Iterator[str]:
        if not self._replies or self._fault_in_contexts():
            return
        if self._unseen:
            yield f"{self._unseen} Retrieval and faithfulness are not measured."
        elif self._corpus.documents:
            yield from self._doubts_about_contexts(metrics)
        if not self._answers:
            yield "No reply holds an answer, so only retrieval is scored."
        elif all(result.abstained for result in self._results if result.attempt.reply):
            yield "Every answer was read as a refusal."

    def _doubts_about_contexts(self, metrics: Sequence[Metric]) -> Iterator[str]:
        if unknown := self._freshness["unknown"]:
            why = self._why_unknown() or "Rewritten text earns no credit for a quote."
            yield f"{unknown} of {len(self._contexts)} contexts are not in the corpus. {why}"
        named = [context.doc_id for context in self._contexts if context.doc_id]
        if named and not any(map(self._corpus.resolve, named)):
            yield (
                f"Its doc_ids, such as {named[0]!r}, are not the corpus's, such as "
                f"{self._an_id!r}. Contexts are found by their text alone."
            )
        if self._ranks and not any(self._ranks):
            yield "No reply held its question's evidence. Is the right index loaded?"
        most = max(rank for reply in self._replies for rank in reply.ranks)
        deepest = max(metrics, key=lambda metric: metric.depth or 0, default=None)
        if deepest and most < min(deepest.depth or 0, len(self._corpus.documents)):
            yield f"{deepest.name} looks at {deepest.depth} contexts, but no reply has over {most}."

    @property
    def _unseen(self) -> str | None:
        """What to say of a system that answers, and shows too little of its sources."""
        if self._shown == "nothing":
            where = self._config.setting_for("contexts")
            return f"No reply holds contexts. If the system returns them, check {where}."
        links = self._shown == "links" and all(context.doc_id for context in self._contexts)
        return self._lacks_text if links and self._answers and not any(self._ranks) else None

    @property
    def _lacks_text(self) -> str:
        name = self._contexts[0].doc_id or self._contexts[0].id
        known = name and self._corpus.documents
        named = f", and {name!r} is no document's id, as {self._an_id!r} is" if known else ""
        return f"The contexts have no `text`{named}. Check {self._config.setting_for('contexts')}."

    @staticmethod
    def _needs_sources(metric: Metric) -> bool:
        return bool(metric.from_labels or metric.of_contexts or "contexts" in metric.judge_reads)

    def _fault_in_contexts(self) -> str | None:
        where, contexts = self._config.setting_for("contexts"), self._contexts
        if self._unseen:
            return None
        if not contexts:
            return f"No reply holds a context. Check {where}, and that the index is not empty."
        if self._by_chunk and any(self._ranks):
            return None
        if not any(context.text and context.text.strip() for context in contexts):
            return self._lacks_text
        if any(_SERIALISED.match(context.text or "") for context in contexts) and not self._found:
            return (
                f"The contexts are whole objects printed as text. Give only their text in {where}."
            )
        if self._corpus.documents and not self._found and not any(self._ranks):
            why = self._why_unknown() or f"Check {where}, and that `corpus` is what it indexed."
            return f"None of the {len(contexts)} contexts is in the corpus. {why}"
        same = len({reply.passages for reply in self._replies}) == 1 < len(self._replies)
        if same and not (self._ranks and all(self._ranks)):
            fix = f"Check {self._config.setting_for('question')}."
            return f"Every question got the same contexts, as if the question was not read. {fix}"
        return None

    def _why_unknown(self) -> str | None:
        texts = [context.text.strip() for context in self._contexts if context.text]
        if texts and all(map(self._corpus.resolve, texts)):
            return "They are documents' ids given as text. Give each as {doc_id: ...}."
        if sum(text.endswith(("...", "…")) for text in texts) > len(texts) / 2:
            return "They look like shortened previews. Return the whole text that the model read."
        if texts and all(map(str.islower, texts)) and not self._found:
            return "They are all in lower case. Return the text as the corpus has it."
        return None

    @property
    def _found(self) -> int:
        return self._freshness["current"] + self._freshness["stale"]

    @property
    def _answers(self) -> bool:
        return any(reply.answers for reply in self._replies)

    @property
    def _an_id(self) -> str:
        return next(iter(self._corpus.documents))
