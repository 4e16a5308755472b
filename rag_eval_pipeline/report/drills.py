"""What a drill found."""

from rag_eval_pipeline.diagnostics.drill import DamageResult, Drill
from rag_eval_pipeline.gates.caveats import provisional_note
from rag_eval_pipeline.report.table import Table


def drill_table(drill: Drill) -> Table:
    return Table(
        ("damage", "can be done to", "blocked from", "by"),
        [
            (damage.kind, f"{damage.applies_to:,}", _least(damage), ", ".join(damage.blocked_by))
            for damage in drill.damages
        ],
    )


def conclusion(drill: Drill) -> list[str]:
    lines = [f"MISSED {d.kind}: {d.advice}" for d in drill.damages if d.outcome == "missed"]
    if drill.passed:
        lines.append("The gate blocks every kind of damage that applies to these replies.")
    elif not lines:
        lines.append("These replies hold nothing to damage, so the drill proves nothing.")
    if drill.provisional:
        lines.append(provisional_note(drill.golden))
    return lines


def _least(damage: DamageResult) -> str:
    if damage.outcome == "blocked":
        return f"{damage.blocked_at:,} replies ({damage.share:.1%} of the cases)"
    return "never" if damage.outcome == "missed" else "does not apply"
