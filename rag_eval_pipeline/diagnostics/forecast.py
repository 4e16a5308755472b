"""A dry run: the calls, tokens and cost that a run would take, without making any call."""

from collections.abc import Sequence
from contextlib import closing
from itertools import cycle
from typing import Literal

from rag_eval_pipeline.domain.base import SCHEMA_VERSION
from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.replies import Attempt, Context, Reply
from rag_eval_pipeline.domain.spending import Meter, Spending
from rag_eval_pipeline.engine import Engine
from rag_eval_pipeline.systems.adapter import Setup

_CONTEXTS, _CONTEXT_CHARS = 5, 800


class Forecast(Spending):
    """What is cached is left out. Tokens are estimated from the length of the text."""

    format: Literal["rag-eval/forecast"] = "rag-eval/forecast"
    schema_version: int = SCHEMA_VERSION
    config: str
    cases: int
    spending: dict[str, Spending]
    """By the setting that names the model."""
    notes: tuple[str, ...]


def forecast(
    engine: Engine, config: str, *, golden: str | None = None, gate: bool = False
) -> Forecast:
    """For `eval`; with `gate`, also for scoring the baseline again if that is due."""
    meter = Meter(dry_run=True)
    engine = engine.reopened(meter)
    evaluator, notes = engine.evaluator(config, engine.golden(config, golden)), []
    before = engine.reference(config).run if gate else None
    if before and engine.scorer.awaits_a_reply(before):
        notes.append("A new model at the judge's endpoint would add the baseline's replies.")
    elif before and (why := engine.scorer.difference(before)):
        engine.scorer.rescore(engine.pinned(before.info.golden).cases, before)
        notes.append(f"This includes scoring the baseline's replies again, since {why}.")
    cases, settings = evaluator.golden.cases, evaluator.adapter
    known: dict[str, Attempt] = {}
    if settings.cacheable:
        with closing(
            settings.open(Setup(engine.workspace, config, engine.corpus, cases))
        ) as system:
            known = {attempt.case_id: attempt for attempt in system.ask(cases, fresh=False)}
    if not settings.replayed:
        known = {name: attempt for name, attempt in known.items() if attempt.reply}
    if unknown := [case for case in cases if case.id not in known]:
        stand_ins, source = _stand_ins(engine, config, unknown)
        evaluator.score([_uncached(case) for case in unknown], stand_ins)
        notes.append(f"The system was not asked, so {len(unknown)} replies are {source}.")
    if not settings.cacheable:
        notes.append("What the system itself spends is not included.")
    answered = [case for case in cases if case.id in known]
    evaluator.score(answered, [known[case.id] for case in answered])
    return Forecast(
        **dict(meter.total),
        config=config,
        cases=len(cases),
        spending=meter.spent,
        notes=tuple(notes),
    )


def _stand_ins(engine: Engine, config: str, cases: Sequence[Case]) -> tuple[list[Attempt], str]:
    """Replies of about the size that the real ones will have, and where they come from."""
    baseline = engine.reference_if_any(config)
    earlier = [r.attempt for r in baseline.run.results if r.attempt.reply] if baseline else []
    if earlier:
        by_id = {attempt.case_id: attempt for attempt in earlier}
        attempts = [
            by_id.get(case.id) or other.model_copy(update={"case_id": case.id})
            for case, other in zip(cases, cycle(earlier))
        ]
        return attempts, "taken from the baseline"
    text = "word " * (_CONTEXT_CHARS // 5)
    contexts = tuple(Context(text=f"{rank} {text}") for rank in range(_CONTEXTS))
    attempts = [
        Attempt(case_id=case.id, reply=Reply(contexts=contexts, answer=case.reference or text[:80]))
        for case in cases
    ]
    source = f"guessed: the reference, and {_CONTEXTS} contexts of {_CONTEXT_CHARS} characters"
    return attempts, source


def _uncached(case: Case) -> Case:
    """The real reply may differ from its stand-in, so no cached verdict can be counted on."""
    return case.model_copy(update={"question": f"{case.question} (dry run)"})
