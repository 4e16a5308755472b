"""The gate's findings, and the releases that they allow."""

from datetime import datetime
from enum import StrEnum
from typing import Literal

from rag_eval_pipeline.domain.base import SCHEMA_VERSION, Record
from rag_eval_pipeline.domain.cases import EvidenceState
from rag_eval_pipeline.domain.causes import CaseOutcome, CauseCount, TellingCase
from rag_eval_pipeline.domain.figures import Notation, apart
from rag_eval_pipeline.domain.provenance import (
    BASELINE,
    CORPUS,
    GATES,
    GOLDEN,
    JUDGE,
    RULINGS,
    SYSTEM,
    Provenance,
)
from rag_eval_pipeline.domain.rulings import Ruling
from rag_eval_pipeline.domain.runs import FULL, RETRIEVAL_ONLY

ALL_CASES = "all"
COLUMNS = ("metric", "baseline", "now", "change", "95% interval", "limit", "detects", "outcome")
LEGEND = (
    "limit: how much worse it may get, and any min or max. "
    "detects: the smallest loss that these cases would find, four times in five."
)
Decision = Literal["pass", "undecided", "blocked"]
Severity = Literal["block", "warn"]


class Gate(StrEnum):
    RETRIEVAL = "retrieval_gate"
    GENERATION = "generation_gate"
    ABSTENTION = "abstention_gate"
    BUDGET = "budget_gate"
    COVERAGE = "coverage_gate"


class Outcome(StrEnum):
    BELOW_FLOOR = "below_floor"
    ABOVE_CEILING = "above_ceiling"
    REGRESSION = "regression"
    INCONCLUSIVE = "inconclusive"
    INCOMPLETE = "incomplete"
    MARGINAL = "marginal"
    UNCHANGED = "unchanged"
    IMPROVED = "improved"

    @property
    def decision(self) -> Decision:
        if self in (Outcome.BELOW_FLOOR, Outcome.ABOVE_CEILING, Outcome.REGRESSION):
            return "blocked"
        return "undecided" if self in (Outcome.INCONCLUSIVE, Outcome.INCOMPLETE) else "pass"


def notation_of(
    baseline: float, delta: float, tolerance: float | None, *bounds: float | None
) -> Notation:
    """For a check's reason and its row, so that they agree to the digit."""
    return apart(baseline, baseline + delta, abs(delta), tolerance, *bounds)


class Check(Record):
    """One metric, on all cases or on one type of case, held against its rule."""

    metric: str
    slice: str = ALL_CASES
    gate: Gate
    outcome: Outcome
    severity: Severity = "block"
    reason: str
    """One sentence: what was found and, where it stops a release, what would clear it."""
    baseline: float | None = None
    candidate: float | None = None
    delta: float | None = None
    ci: tuple[float, float] | None = None
    p_value: float | None = None
    """Two-sided. On one type of case, corrected for the number of such checks."""
    tolerance: float | None = None
    floor: float | None = None
    ceiling: float | None = None
    pairs: int = 0
    detectable: float | None = None
    """The smallest change for the worse that these cases would detect, four times in five."""
    cases_needed: int | None = None
    """About how many pairs would settle an inconclusive check."""
    too_small: bool = False
    """This type has so few cases that even a collapse of all of them could not block."""
    worse_cases: tuple[str, ...] = ()
    """Ids of the cases that lost most, worst first."""

    @property
    def decision(self) -> Decision:
        return self.outcome.decision if self.severity == "block" else "pass"

    @property
    def warns(self) -> bool:
        return self.decision == "pass" and self.outcome not in (Outcome.UNCHANGED, Outcome.IMPROVED)

    @property
    def notable(self) -> bool:
        """It earns a row in the table. On small types, dips within chance are too many for that."""
        if self.slice != ALL_CASES:
            return self.outcome in (Outcome.REGRESSION, Outcome.MARGINAL)
        return self.gate is not Gate.COVERAGE or self.warns or self.decision != "pass"

    @property
    def label(self) -> str:
        return self.metric if self.slice == ALL_CASES else f"{self.metric} ({self.slice})"

    @property
    def notation(self) -> Notation:
        if self.baseline is None or self.delta is None:
            return apart(self.candidate, self.floor, self.ceiling)
        return notation_of(self.baseline, self.delta, self.tolerance, self.floor, self.ceiling)

    @property
    def cells(self) -> tuple[str, ...]:
        """Its row in a table of `COLUMNS`."""
        write = self.notation
        tolerance = None if self.delta is None else self.tolerance
        limits = {"": tolerance, "min ": self.floor, "max ": self.ceiling}
        return (
            self.label,
            write(self.baseline),
            write(self.candidate),
            write(self.delta, signed=True),
            write.interval(self.ci, signed=True),
            ", ".join(kind + write(x) for kind, x in limits.items() if x is not None) or "-",
            write(self.detectable),
            "warning" if self.warns else self.outcome.value,
        )


class Basis(Record):
    """A verdict's provenance, as it travels in a file."""

    fingerprint: str
    corpus: str
    golden: str
    judge: str
    baseline: str
    gates: str
    rulings: str = ""
    imports: dict[str, str] = {}


class WorseCase(Record):
    """A case that lost on gated metrics, with each one's value before and after."""

    id: str
    question: str
    values: dict[str, tuple[float, float]]


class EarlierRun(Record):
    """Another run of the same system on the same corpus and cases."""

    run_id: str
    evaluated_at: datetime
    scope: str
    verdict: Decision | None


class Verdict(Record):
    """Whether a config may ship, and why."""

    format: Literal["rag-eval/verdict"] = "rag-eval/verdict"
    schema_version: int = SCHEMA_VERSION
    verdict: Decision
    reason: str
    config: str
    compared_to: str
    run_id: str
    repeats: tuple[str, ...] = ()
    """With `--repeat`, the ids of all the runs that it rests on. `run_id` is the last."""
    evaluated_at: datetime
    scope: str = FULL
    golden: str
    provisional: bool
    cases_used: int
    evidence: dict[EvidenceState, int]
    checks: tuple[Check, ...]
    against: str | None = None
    """The git ref that supplied the baseline, cases, judge and gates."""
    accepted: str | None = None
    """Who moved the baseline or ruled on this branch and why, where `--against` honoured that."""
    rulings: tuple[Ruling, ...] = ()
    """People's rulings on replies of the two runs."""
    notes: tuple[str, ...] = ()
    differences: tuple[str, ...] = ()
    """What is not as it was for the baseline: corpus, settings, watched files, code."""
    worse_cases: tuple[WorseCase, ...] = ()
    causes: tuple[CauseCount, ...] = ()
    """Why cases fail, with the cause that grew most first."""
    cases: tuple[CaseOutcome, ...] = ()
    """All that fail in either run, lost marks or stop the release, the most telling first."""
    examples: tuple[TellingCase, ...] = ()
    earlier_runs: tuple[EarlierRun, ...] = ()
    """Oldest first, so that running again until it passes shows."""
    basis: Basis
    seal: str = ""
    """A hash of all the rest, by which `deploy --verdict` knows an edited file."""

    @property
    def passed(self) -> bool:
        return self.verdict == "pass"

    @property
    def provenance(self) -> Provenance:
        """Only a pass ages."""
        basis = self.basis
        parts = {SYSTEM: basis.fingerprint, CORPUS: basis.corpus, GOLDEN: basis.golden}
        parts |= {JUDGE: basis.judge, BASELINE: basis.baseline, GATES: basis.gates}
        parts |= {RULINGS: basis.rulings}
        found = Provenance(parts | basis.imports, self.evaluated_at if self.passed else None)
        return found.without(JUDGE, RULINGS) if RETRIEVAL_ONLY in self.scope else found

    @property
    def headline(self) -> str:
        return (
            f"{self.config} against the baseline of {self.compared_to}, "
            f"on {self.cases_used:,} cases of golden {self.golden}"
        )

    def __str__(self) -> str:
        rows = [COLUMNS, *(check.cells for check in self.checks if check.notable)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        table = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        others = [c.reason for c in self.checks if c.decision != "pass" and c.reason != self.reason]
        top = [self.accepted, f"{self.verdict.upper()}: {self.reason}", self.headline]
        lines = [*filter(None, top), "", *table, LEGEND, "", *others, *self.notes]
        if self.worse_cases:
            lines.append(f"Got worse: {', '.join(case.id for case in self.worse_cases)}.")
        if self.differences:
            lines.append(f"Changed since the baseline: {'; '.join(self.differences)}.")
        return "\n".join(lines).rstrip()

    def raise_for_status(self) -> None:
        """Unless this is a pass, fail the calling test with the table that `gate` prints."""
        __tracebackhide__ = True
        if not self.passed:
            raise AssertionError(str(self))


class Release(Record):
    """One deploy that happened. `override` is the reason, where the rules were set aside."""

    config: str
    deployed_at: datetime
    by: str
    run_id: str | None
    fingerprint: str
    snapshot: str
    provisional: bool = False
    override: str | None = None
