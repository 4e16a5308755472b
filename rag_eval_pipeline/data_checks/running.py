"""Running Great Expectations."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from rag_eval_pipeline.domain.expectations import Expectation


class Expect(NamedTuple):
    """A Great Expectations class by name, with its arguments and what it means in plain words."""

    name: str
    kind: str
    arguments: dict[str, Any]
    blocking: bool = True


def at_least(name: str, least: int, column: str = "", *, blocking: bool = True) -> Expect:
    """Of the number of rows, or with `column`, of its sum."""
    if not column:
        return Expect(name, "ExpectTableRowCountToBeBetween", {"min_value": least}, blocking)
    arguments = {"column": column, "min_value": least}
    return Expect(name, "ExpectColumnSumToBeBetween", arguments, blocking)


def each(name: str, column: str, *, blocking: bool, **bounds: float) -> Expect:
    return Expect(name, "ExpectColumnValuesToBeBetween", {"column": column, **bounds}, blocking)


def unique(name: str, column: str, *, blocking: bool = True) -> Expect:
    return Expect(name, "ExpectColumnValuesToBeUnique", {"column": column}, blocking)


def filled(name: str, column: str) -> list[Expect]:
    """Both are needed: Great Expectations lets a null pass a pattern."""
    return [
        Expect(name, "ExpectColumnValuesToNotBeNull", {"column": column}),
        Expect(name, "ExpectColumnValuesToMatchRegex", {"column": column, "regex": r"\S"}),
    ]


def run_suite(table: Mapping[str, Sequence[object]], suite: Sequence[Expect]) -> list[Expectation]:
    """One result for each name in `suite`. Failing rows are named by the table's first column."""
    import great_expectations as gx
    import pandas as pd
    from great_expectations.data_context.types.base import ProgressBarsConfig

    context: Any = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    frame = pd.DataFrame(table)
    asset = context.data_sources.add_pandas("project").add_dataframe_asset("table")
    batch = asset.add_batch_definition_whole_dataframe("all").get_batch({"dataframe": frame})
    results: dict[str, Expectation] = {}
    for expect in suite:
        expectation = getattr(gx.expectations, expect.kind)(**expect.arguments)
        outcome = batch.validate(expectation, result_format="SUMMARY")
        if expect.name not in results or not outcome.success:
            results[expect.name] = Expectation(
                name=expect.name,
                passed=bool(outcome.success),
                blocking=expect.blocking,
                detail="" if outcome.success else _detail(outcome.result, frame.iloc[:, 0]),
            )
    return list(results.values())


def _detail(result: Mapping[str, Any], names: Any) -> str:
    if rows := result.get("partial_unexpected_index_list"):
        return f"{result['unexpected_count']} failing: {', '.join(map(str, names[rows[:5]]))}"
    return f"found {result.get('observed_value')}"
