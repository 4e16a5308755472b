"""`check`: a few questions put to a config, to see how its replies are read."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import TypeVar

from rag_eval_pipeline.corpus.quotes import quote_at
from rag_eval_pipeline.diagnostics.wiring import Wiring
from rag_eval_pipeline.domain.base import SCHEMA_VERSION, Record
from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.documents import Document, Span
from rag_eval_pipeline.domain.runs import CaseResult
from rag_eval_pipeline.engine import Engine
from rag_eval_pipeline.evaluation.inspection import match, stale_versions, with_freshness
from rag_eval_pipeline.golden.versions import version_names
from rag_eval_pipeline.metrics.refusals import has_abstained
from rag_eval_pipeline.systems.adapter import Setup, adapter_of
from rag_eval_pipeline.text.sentences import sentence_spans

Item = TypeVar("Item")

_OPENING_QUESTION = "What can you help me with?"
_QUESTIONS = 5
_LONGEST_QUESTION = 300


class Probe(Record):
    question: str
    result: CaseResult


class Checkup(Record):
    schema_version: int = SCHEMA_VERSION
    config: str
    from_cases: bool
    """False while the project has no cases, and sentences of the corpus stand in for them."""
    has_corpus: bool
    probes: tuple[Probe, ...]
    contexts: int
    found_in_corpus: int
    problems: tuple[str, ...]
    """Mistakes that would distort the scores, each with its fix."""
    warnings: tuple[str, ...]


def check(engine: Engine, config: str) -> Checkup:
    """Needs no judge and no golden version, and stores no run."""
    workspace = engine.workspace
    settings, corpus, known = (
        adapter_of(workspace, config),
        engine.corpus,
        known_cases(engine, config),
    )
    labelled = [case for case in known if case.relevant_evidence]
    cases = _spread(labelled if len(labelled) >= _QUESTIONS else known) or stand_ins(
        corpus.documents.values()
    )
    rewritten = _prepare(engine, config)
    with closing(settings.open(Setup(workspace, config, corpus, known))) as system:
        attempts = {attempt.case_id: attempt for attempt in system.ask(cases, fresh=True)}
        doubts = system.doubts(known)
    matched = [_read(engine, match(case, attempts[case.id], corpus)) for case in cases]
    baseline = engine.reference_if_any(config)
    results = with_freshness(workspace, corpus, baseline, cases, matched)
    gated = [engine.policy.table[name] for name in workspace.settings.gates or ()]
    wiring = Wiring(settings, corpus, cases, results, stale_versions(workspace, corpus, results))
    freshness = [item for result in results for item in result.freshness]
    return Checkup(
        config=config,
        from_cases=bool(known),
        has_corpus=bool(corpus.documents),
        probes=tuple(
            Probe(question=case.question, result=result)
            for case, result in zip(cases, results, strict=True)
        ),
        contexts=len(freshness),
        found_in_corpus=freshness.count("current"),
        problems=(*settings.mistakes(known), *wiring.problems(gated)),
        warnings=(*rewritten, *doubts, *wiring.warnings(engine.policy.metrics)),
    )


def _prepare(engine: Engine, config: str) -> list[str]:
    """Run `prepare`, and warn if it writes what a sensor would take for a change."""
    workspace, system = engine.workspace, adapter_of(engine.workspace, config)
    before = system.fingerprint(workspace, code=False).files
    system.rebuild(workspace, config, engine.corpus.snapshot)
    after = system.fingerprint(workspace, code=False).files
    return [
        f"`prepare` writes {name}, which the config watches, so each run would make a sensor "
        "start another. Watch only its sources."
        for name in sorted(name for name in after if after[name] != before.get(name))[:1]
    ]


def known_cases(engine: Engine, config: str) -> Sequence[Case]:
    if version_names(engine.workspace):
        return engine.golden(config).cases
    return list(engine.draft().candidates.values())


def stand_ins(documents: Iterable[Document]) -> list[Case]:
    """The longest sentence of a few documents, which any retriever should lead back to."""
    cases = []
    for document in _spread(list(documents)):
        spans = sentence_spans(document.text) or [Span(0, len(document.text))]
        start, end = max(spans, key=lambda span: span.end - span.start)
        quote = quote_at(document, Span(start, min(end, start + _LONGEST_QUESTION)))
        question = " ".join(str(quote.quote).split())
        cases.append(Case(id=document.id, question=question, evidence=(quote,)))
    return cases or [Case(id="greeting", question=_OPENING_QUESTION)]


def _spread(items: Sequence[Item]) -> list[Item]:
    """Neighbouring cases are often about one page."""
    count = min(_QUESTIONS, len(items))
    return [items[n * len(items) // count] for n in range(count)]


def _read(engine: Engine, result: CaseResult) -> CaseResult:
    reply, phrases = result.attempt.reply, engine.settings.refusal_phrases
    return result.model_copy(update={"abstained": bool(reply and has_abstained(reply, phrases))})
