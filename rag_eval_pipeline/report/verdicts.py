"""A verdict in tables and sentences, the same wherever it is shown."""

from collections.abc import Sequence

from rag_eval_pipeline.domain.causes import CauseCount
from rag_eval_pipeline.domain.figures import move
from rag_eval_pipeline.domain.verdicts import COLUMNS, LEGEND, Check, Verdict, WorseCase
from rag_eval_pipeline.report.table import Rows, Table, columns, style_of

_CASES_SHOWN = 5
_RUNS_SHOWN = 8
_LONGEST_QUESTION = 200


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
    return parts + [(remark, "") for remark in remarks(verdict)]


def notable(checks: Sequence[Check]) -> list[Check]:
    return [check for check in checks if check.notable]


def checks_table(checks: Sequence[Check]) -> Table:
    return Table(COLUMNS, [check.cells for check in checks])


@columns("got worse", "question", "on")
def worse_cases_table(cases: Sequence[WorseCase]) -> Rows:
    for case in cases:
        yield case.id, case.question[:_LONGEST_QUESTION], _moves(case)


def _moves(case: WorseCase) -> str:
    moves: dict[str, list[str]] = {}
    for name, (old, new) in case.values.items():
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
