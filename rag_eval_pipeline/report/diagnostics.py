"""What a check, a drill, a dry run and repeated runs found."""

from collections.abc import Mapping

from rag_eval_pipeline.diagnostics.connecting import Connected
from rag_eval_pipeline.diagnostics.drill import DamageResult, Drill
from rag_eval_pipeline.diagnostics.forecast import Forecast
from rag_eval_pipeline.diagnostics.spread import Repeated
from rag_eval_pipeline.domain.figures import shortened, show
from rag_eval_pipeline.domain.runs import CaseResult
from rag_eval_pipeline.domain.spending import Spending
from rag_eval_pipeline.gates.caveats import provisional_note
from rag_eval_pipeline.report.table import Rows, columns

_IN_CORPUS = {"current": "yes", "stale": "no longer", "unknown": "no"}
_SHOWN_CONTEXTS = 10
_LONGEST_ID = 32
SPREAD_NOTE = (
    "A spread is a standard deviation from run to run. With the suggested least tolerance, "
    "noise alone stops about one gate run in a hundred."
)


def reading_of(result: CaseResult) -> list[str]:
    """What was taken from a reply, apart from its contexts."""
    attempt = result.attempt
    if (reply := attempt.reply) is None:
        return [f"failed: {attempt.error}"]
    ranks = [f"at rank {item.rank}" if item.rank else "not retrieved" for item in result.findings]
    parts = {
        "evidence": ", ".join(ranks),
        "latency": attempt.latency_ms is not None and f"{attempt.latency_ms:,.0f} ms",
        "first token": attempt.first_token_ms is not None and f"{attempt.first_token_ms:,.0f} ms",
        "steps": len(reply.steps or ()),
        "retries": attempt.retries,
        "corpus_version": reply.corpus_version,
        "tokens": reply.usage and f"{reply.usage.input_tokens} in, {reply.usage.output_tokens} out",
        "cost": reply.cost_usd is not None and f"${reply.cost_usd:g}",
    }
    return [
        f"{'refusal' if result.abstained else 'answer'}: {_short(reply.answer, 200)}",
        "; ".join(f"{name}: {value}" for name, value in parts.items() if value),
    ]


def connection_lines(found: Connected) -> list[str]:
    """How the one reply was read."""
    reply, lines = found.reply, [f"  answer: {_short(found.reply.answer, 200)}"]
    if reply.steps is not None:
        lines.append(f"  steps: {len(reply.steps)}")
    if not reply.retrieved:
        return [*lines, "  contexts: none, so only its answers can be scored, against references"]
    first = reply.retrieved[0]
    source = f"[{_tail(first.doc_id)}] " if first.doc_id else ""
    return [*lines, f"  contexts: {len(reply.retrieved)}, first {source}{_short(first.text, 80)}"]


@columns("rank", "doc_id", "in corpus", "chars", "text")
def contexts_table(result: CaseResult) -> Rows:
    ranks = result.attempt.reply.ranks[:_SHOWN_CONTEXTS] if result.attempt.reply else ()
    for rank, context, freshness in zip(
        ranks, result.attempt.contexts, result.freshness, strict=False
    ):
        doc_id, text = _tail(context.doc_id or "-"), context.text or ""
        yield str(rank), doc_id, _IN_CORPUS[freshness], str(len(text)), _short(text, 45)


def _tail(doc_id: str) -> str:
    """A long path says most at its end."""
    return doc_id if len(doc_id) <= _LONGEST_ID else f"…{doc_id[1 - _LONGEST_ID :]}"


def _short(text: str | None, limit: int) -> str:
    return shortened(text or "", limit) or "(none)"


@columns("damage", "can be done to", "blocked from", "by")
def drill_table(drill: Drill) -> Rows:
    for damage in drill.damages:
        yield damage.kind, f"{damage.applies_to:,}", _least(damage), ", ".join(damage.blocked_by)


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


def spending_lines(spent: Mapping[str, Spending]) -> list[str]:
    return [
        f"{role}: {item.calls:,} call{'s' * (item.calls != 1)}, {item.input_tokens:,} tokens in, "
        f"{item.output_tokens:,} out, {_cost(role, item.cost_usd)}"
        for role, item in spent.items()
    ]


def forecast_lines(forecast: Forecast) -> list[str]:
    heading = f"Dry run of {forecast.config} on {forecast.cases:,} cases"
    if not forecast.calls:
        return [f"{heading}: no call to a model endpoint is needed.", *forecast.notes]
    lines = (f"  {line}" for line in spending_lines(forecast.spending))
    return [f"{heading}, with tokens and cost estimated:", *lines, *forecast.notes]


def _cost(role: str, dollars: float | None) -> str:
    if dollars is None:
        return f"cost unknown (set `{role}.price`)"
    return f"${dollars:,.2f}" if dollars >= 1 else f"${dollars:.4f}"


@columns("metric", "each run", "spread", "system's", "judge's", "least tolerance")
def spread_table(repeated: Repeated) -> Rows:
    for name, spread in repeated.spread.items():
        deviations = map(show, (spread.total, spread.system, spread.judge))
        tolerance = f"{spread.suggested_tolerance:g}" if spread.suggested_tolerance else "any"
        yield name, ", ".join(map(show, spread.values)), *deviations, tolerance
