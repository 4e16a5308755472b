"""From two runs to a verdict. It asks no system and no judge, and reads no file."""

from collections.abc import Iterator, Sequence

from rag_eval_pipeline.corpus.quotes import count_states
from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.rulings import Rulings
from rag_eval_pipeline.domain.runs import Baseline, CaseResult, Run, gives_answers
from rag_eval_pipeline.domain.verdicts import Basis, Check, Verdict, WorseCase
from rag_eval_pipeline.gates.caveats import provisional_note
from rag_eval_pipeline.gates.examples import telling_cases
from rag_eval_pipeline.gates.must_pass import must_pass_check
from rag_eval_pipeline.gates.outcomes import count_causes, outcomes_of
from rag_eval_pipeline.gates.overruling import Overruling
from rag_eval_pipeline.gates.policy import Policy, Rule
from rag_eval_pipeline.gates.rule import decide, run_gate

_WORSE_CASES = 20


def verdict_on(
    run: Run, baseline: Baseline, cases: Sequence[Case], policy: Policy, rulings: Rulings
) -> Verdict:
    """Both must be scored alike. `run` may hold a sample of `cases`, or repeats of each."""
    info, rules = run.info, policy.rules(baseline.run.results)
    people = Overruling(rulings, cases, policy.metrics)
    told = [*people.notes(run, "the candidate's"), *people.notes(baseline.run, "the baseline's")]
    run, before = people.run(run), people.run(baseline.run)
    checks = [*run_gate(policy, before, run), *must_pass_checks(rules, cases, run.results)]
    decision, reason = decide(checks)
    results = tuple({result.case_id: result for result in run.results}.values())
    gated, questions = [rule.metric for rule in rules], {case.id: case.question for case in cases}
    outcomes = outcomes_of(run.results, before.results, gated, checks)
    worse = [outcome for outcome in outcomes if outcome.lost][:_WORSE_CASES]
    return Verdict(
        verdict=decision,
        reason=reason,
        config=info.config,
        compared_to=before.info.config,
        run_id=info.id,
        evaluated_at=info.created_at,
        scope=info.scope,
        golden=info.golden.name,
        provisional=info.golden.provisional,
        cases_used=len(results),
        evidence=count_states(item.state for result in results for item in result.findings),
        checks=tuple(checks),
        rulings=people.met(run, before),
        notes=(*told, *_notes(run, baseline, policy, rules)),
        worse_cases=tuple(
            WorseCase(id=o.id, question=questions[o.id], values=o.lost) for o in worse
        ),
        causes=count_causes(outcomes, compared=True),
        cases=outcomes,
        examples=telling_cases(outcomes, run, before, cases, gated),
        basis=Basis(
            fingerprint=info.fingerprint.id,
            corpus=info.snapshot,
            golden=info.golden.hash,
            judge=info.scoring.id,
            baseline=baseline.hash,
            gates=policy.id,
            rulings=rulings.id,
            imports=info.imports,
        ),
    )


def must_pass_checks(
    rules: Sequence[Rule], cases: Sequence[Case], results: Sequence[CaseResult]
) -> list[Check]:
    due = {case.id for case in cases if case.must_pass}
    own = [result for result in results if result.case_id in due]
    return [must_pass_check(rules, own)] if own else []


def _notes(run: Run, baseline: Baseline, policy: Policy, rules: Sequence[Rule]) -> Iterator[str]:
    info, promotion = run.info, baseline.promotion
    yield from info.warnings
    if info.golden.provisional:
        yield provisional_note(info.golden.name)
    if promotion.reason:
        yield f"{promotion.by} promoted the baseline with the reason: {promotion.reason}"
    unread = policy.reads_answers and not any(rule.metric.of_answer for rule in rules)
    if unread and policy.settings.gates is None and gives_answers(run.results):
        yield (
            "No gate read this system's answers, since the baseline has none. Look at their "
            f"scores with `rag-eval eval {info.config}`, and promote it to have them gated."
        )
