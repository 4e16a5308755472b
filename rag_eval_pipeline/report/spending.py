"""What models were, or would be, paid."""

from collections.abc import Mapping

from rag_eval_pipeline.diagnostics.forecast import Forecast
from rag_eval_pipeline.domain.spending import Spending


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
