"""A verdict in tables and sentences, the same wherever it is shown."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from rag_eval_pipeline.domain.causes import CaseOutcome, Cause, CauseCount, TellingCase
from rag_eval_pipeline.domain.figures import move, shortened
from rag_eval_pipeline.domain.verdicts import COLUMNS, LEGEND, Check, Gate, Verdict, WorseCase
from rag_eval_pipeline.gates.must_pass import NAME as MUST_PASS
from rag_eval_pipeline.report.table import Rows, Table, columns, style_of

_CASES_SHOWN = 5
_RUNS_SHOWN = 8
_LONGEST_QUESTION, _LONGEST_DETAIL = 200, 500


def sections(verdict: Verdict) -> list[tuple[str | Table, str]]:
    """What `gate` prints, each part with its style."""
    parts: list[tuple[str | Table, str]] = []
    if verdict.accepted:
        parts.append((verdict.accepted, "bold yellow"))
    parts += [(verdict.headline, "bold"), (checks_table(notable(verdict.checks)), "")]
    parts.append((LEGEND, "dim"))
    if verdict.worse_cases and not verdict.passed:
        parts.append((worse_cases_table(verdict.worse_cases[:_CASES_SHOWN]), ""))
    if verdict.causes and not verdict.passed:
        parts.append((causes_table(verdict.causes), ""))
    parts.append((f"{verdict.verdict.upper()}: {verdict.reason}", style_of(verdict.verdict)))
    if lead := first_to_mend(verdict):
        parts.append((f"Start with: {lead.cause.label}, {lead.where}.", ""))
    return parts + [(remark, "") for remark in remarks(verdict)]


@dataclass(frozen=True)
class Lead:
    cause: Cause
    example: str
    where: str


def first_to_mend(verdict: Verdict) -> Lead | None:
    """The commonest cause behind the first check that stops it. None explains a budget."""
    stopping = (c for c in verdict.checks if c.decision != "pass" and c.gate is not Gate.BUDGET)
    for check in sorted(stopping, key=lambda check: check.decision != verdict.verdict):
        behind = [case for case in verdict.cases if check.label in case.stops]
        # Under a floor, old faults count too, but it is a new one that most likely broke it.
        behind = [case for case in behind if case.change == "worse"] or behind
        for cause, count in Counter(case.cause for case in behind if case.cause).most_common(1):
            example = next(case.id for case in behind if case.cause is cause)
            share = "all" if count == len(behind) else f"{count:,} of the"
            where = f"in {share} {len(behind):,} cases that hurt {check.label}"
            if check.metric == MUST_PASS or len(behind) == 1:
                where = f"in the {'must-pass ' * (check.metric == MUST_PASS)}case {example}"
            return Lead(cause, example, where)
    return None


def examples(verdict: Verdict) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    """Each telling case as a title, and as texts with their labels."""
    outcomes = {outcome.id: outcome for outcome in verdict.cases}
    for case in verdict.examples:
        outcome = outcomes[case.id]
        title = f"{case.id}: {outcome.cause.label if outcome.cause else 'Got worse'}"
        yield title, [(label, text) for label, text in _texts(case, outcome) if text]


def _texts(case: TellingCase, outcome: CaseOutcome) -> Iterator[tuple[str, str | None]]:
    yield from ((f"Earlier, {turn.role}", turn.content) for turn in case.history)
    yield "Question", case.question
    yield "Reference", case.reference
    yield "Baseline's answer", case.baseline_answer
    yield "Answer now", case.answer
    yield (
        "What is wrong",
        shortened(outcome.diagnosis.detail, _LONGEST_DETAIL) if outcome.diagnosis else None,
    )
    if claim := case.claim:
        yield f"Failed claim ({case.metric})", claim.text
        yield "Held against", claim.passage
        yield "The judge's reason", claim.reason
    yield "Evidence missed", case.missed
    yield "Nearest context", case.nearest
    yield "Scores", _moves(outcome.lost)


def notable(checks: Sequence[Check]) -> list[Check]:
    return [check for check in checks if check.notable]


def checks_table(checks: Sequence[Check]) -> Table:
    return Table(COLUMNS, [check.cells for check in checks])


@columns("got worse", "question", "on")
def worse_cases_table(cases: Sequence[WorseCase]) -> Rows:
    for case in cases:
        yield case.id, case.question[:_LONGEST_QUESTION], _moves(case.values)


def _moves(values: Mapping[str, tuple[float, float]]) -> str:
    moves: dict[str, list[str]] = {}
    for name, (old, new) in values.items():
        moves.setdefault(" to ".join(move(old, new)), []).append(name)
    return "; ".join(f"{', '.join(names)}: {step}" for step, names in moves.items())


def remarks(verdict: Verdict) -> list[str]:
    """What a reader should know beside the verdict's own reason."""
    flagged = [c.reason for c in notable(verdict.checks) if c.warns or c.decision != "pass"]
    lines = [*(reason for reason in flagged if reason != verdict.reason), *verdict.notes]
    if lost := [f"{n} {s}" for s, n in verdict.evidence.items() if n and s in ("changed", "gone")]:
        lines.append(f"Golden quotes in today's corpus: {' and '.join(lost)}.")
    if doubts := _doubtful_types(verdict.checks):
        lines.append(f"Warning: worse on some types, though that could be chance: {doubts}.")
    if small := _too_small(verdict.checks):
        lines.append(f"Types too small to ever block (too few cases could get worse): {small}.")
    lines.append(differences_line(verdict))
    if judged := [run for run in verdict.earlier_runs if run.verdict]:
        shown = [f"{run.verdict} ({run.evaluated_at:%b %d %H:%M})" for run in judged[-_RUNS_SHOWN:]]
        stops = sum(run.verdict != "pass" for run in judged)
        lines.append(
            f"This same system was gated before, and stopped {stops} of {len(judged)} times: "
            f"{', '.join(shown)}."
        )
    return lines


def differences_line(verdict: Verdict) -> str:
    differences = "; ".join(verdict.differences) or "nothing in corpus, settings or watched files"
    return f"Changed since the baseline: {differences}."


def _doubtful_types(checks: Sequence[Check]) -> str:
    """Each type that warns without a row in the table, with its largest change."""
    doubtful = [check for check in checks if check.warns and not check.notable]
    worst: dict[str, Check] = {}
    for check in sorted(doubtful, key=lambda check: -abs(check.delta or 0)):
        worst.setdefault(check.slice, check)
    return ", ".join(
        f"{name} ({check.metric} {check.notation(check.delta, signed=True)})"
        for name, check in worst.items()
    )


def _too_small(checks: Sequence[Check]) -> str:
    """The types on which no metric could block, each with its size."""
    types: dict[str, list[Check]] = {}
    for check in checks:
        types.setdefault(check.slice, []).append(check)
    return ", ".join(
        f"{name} ({max(check.pairs for check in own)})"
        for name, own in types.items()
        if all(check.too_small for check in own)
    )


@columns("why cases fail", "baseline", "now", "example", "usual remedy")
def causes_table(counts: Sequence[CauseCount]) -> Rows:
    for count in counts:
        yield (
            count.cause.label,
            "-" if count.baseline is None else f"{count.baseline:,}",
            f"{count.cases:,}",
            count.example or "-",
            count.cause.remedy if count.cases else "-",
        )
