"""The five gates, as blocking asset checks on `verdict`."""

from collections.abc import Iterator, Sequence

import dagster as dg

from rag_eval_pipeline.domain.causes import CauseCount
from rag_eval_pipeline.domain.verdicts import Check, Gate
from rag_eval_pipeline.orchestration.keys import VERDICT
from rag_eval_pipeline.report.table import Table
from rag_eval_pipeline.report.verdicts import causes_table, checks_table

_HOLDS = {
    Gate.RETRIEVAL: "Rank metrics, and context precision and recall.",
    Gate.GENERATION: "Faithfulness, correctness, other metrics of the answer, and must-pass cases.",
    Gate.ABSTENTION: "Unanswerable questions are refused, and answerable ones answered.",
    Gate.BUDGET: "Context size, latency and cost.",
    Gate.COVERAGE: "Errors, outdated cases, a stale index, lost text, a missing baseline.",
}


def gate_specs(configs: dg.StaticPartitionsDefinition) -> list[dg.AssetCheckSpec]:
    return [
        dg.AssetCheckSpec(
            gate.value, asset=VERDICT, description=holds, blocking=True, partitions_def=configs
        )
        for gate, holds in _HOLDS.items()
    ]


def gate_results(
    checks: Sequence[Check], causes: Sequence[CauseCount] = ()
) -> Iterator[dg.AssetCheckResult]:
    """A result for every gate, since a blocking check that gives none lets the run go on."""
    for gate in Gate:
        own = [check for check in checks if check.gate is gate]
        stops = [check for check in own if check.decision != "pass"]
        flagged = stops or [check for check in own if check.warns]
        worse = [(check.metric, ", ".join(check.worse_cases)) for check in own if check.worse_cases]
        quiet = "All within their limits." if own else "Nothing was checked here."
        yield dg.AssetCheckResult(
            check_name=gate.value,
            passed=not flagged,
            severity=dg.AssetCheckSeverity.WARN
            if flagged and not stops
            else dg.AssetCheckSeverity.ERROR,
            description=" ".join(check.reason for check in flagged) or quiet,
            metadata={
                "checks": dg.MetadataValue.md(checks_table(own).markdown()),
                "why cases fail": dg.MetadataValue.md(causes_table(causes).markdown()),
                "cases that got worse": dg.MetadataValue.md(
                    Table(("metric", "cases"), worse).markdown()
                ),
            },
        )
