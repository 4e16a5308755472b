"""Configs side by side. There is no blended score: one is ahead only if it gives up nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Literal

from rag_eval_pipeline.analysis.run_summary import RunSummary, known_metrics
from rag_eval_pipeline.domain.runs import FULL, CaseResult, Run, RunInfo
from rag_eval_pipeline.domain.scores import Score, Summary
from rag_eval_pipeline.domain.verdicts import Gate
from rag_eval_pipeline.engine import Engine
from rag_eval_pipeline.gates.coverage import too_many_errors
from rag_eval_pipeline.gates.pairs import pair_up
from rag_eval_pipeline.metrics.metric import Metric
from rag_eval_pipeline.metrics.summaries import case_values, summarise

Group = Literal["Quality", "Safety", "Latency", "Cost"]
GROUPS: tuple[Group, ...] = ("Quality", "Safety", "Latency", "Cost")


@dataclass(frozen=True)
class Cell:
    summary: Summary
    place: Literal["best", "tied", "behind"] | None = None
    """`tied` is no worse than the best, as far as these cases can tell."""


@dataclass(frozen=True)
class Entry:
    """A config's latest run, or with no `summary`, its baseline."""

    info: RunInfo
    summary: RunSummary | None
    cells: list[Cell]
    cached: bool
    rank: int | None
    """None for a run with too many errors to be ranked."""
    tied: bool = False


@dataclass(frozen=True)
class Board:
    """Runs on one golden version, scored by one judge."""

    metrics: list[Metric]
    entries: list[Entry]


def group_of(metric: Metric) -> Group:
    if metric.gate is Gate.BUDGET:
        return "Latency" if metric.timing else "Cost"
    return "Safety" if metric.gate is Gate.ABSTENTION or not metric.higher_is_better else "Quality"


def boards_of(engine: Engine, summaries: Sequence[RunSummary]) -> list[Board]:
    """Full runs only. Those that cannot be compared stand on boards of their own."""
    runs = [(s.run, s) for s in summaries if s.run.info.scope == FULL]
    groups: dict[tuple[str, str], list[tuple[Run, RunSummary | None]]] = {}
    for run, summary in [*runs, *((run, None) for run in _baselines(engine, summaries))]:
        group = groups.setdefault((run.info.golden.hash, run.info.scoring.id), [])
        if summary or all(_system(run) != _system(other) for other, _ in group):
            group.append((run, summary))
    return [_board(engine, group) for group in groups.values()]


def _baselines(engine: Engine, summaries: Sequence[RunSummary]) -> list[Run]:
    """As a gate used them where one did, since it scores them by today's judge."""
    runs = {
        found.run.info.id: found.run
        for config in engine.settings.configs
        if (found := engine.baseline(config))
    }
    runs |= {s.before.info.id: s.before for s in summaries if s.before and s.run.info.scope == FULL}
    return list(runs.values())


def _system(run: Run) -> tuple[str, str, str]:
    return run.info.config, run.info.fingerprint.id, run.info.snapshot


def _board(engine: Engine, runs: Sequence[tuple[Run, RunSummary | None]]) -> Board:
    budgets = [row for row in engine.policy.table.rows if row.gate is Gate.BUDGET]
    named = known_metrics(engine, dict.fromkeys(n for run, _ in runs for n in run.info.metrics))
    metrics = [metric for metric in named if metric.gate is not Gate.BUDGET] + budgets
    results = [[_with_budgets(result, budgets) for result in run.results] for run, _ in runs]
    summaries = {m.name: [summarise(m, own) for own in results] for m in metrics}
    metrics = [m for m in metrics if any(s.value is not None for s in summaries[m.name])]
    metrics.sort(key=lambda metric: GROUPS.index(group_of(metric)))
    limit = engine.settings.max_error_rate
    sound = [
        row
        for row, (run, _) in enumerate(runs)
        if not any(
            too_many_errors(m, run.results, limit) for m in metrics if m.name in run.info.metrics
        )
    ]
    cached = [any(result.attempt.cached for result in own) for own in results]
    timed_alike = len({runs[row][0].info.machine for row in sound}) == 1 and not any(cached)
    columns = [
        _Column(m, results, summaries[m.name], sound if timed_alike or not m.timing else [])
        for m in metrics
    ]
    ranks = _ranks([c for c in columns if c.metric.gate is not Gate.BUDGET], sound)
    entries = [
        Entry(run.info, summary, [c.cell(row) for c in columns], cached[row], ranks.get(row))
        for row, (run, summary) in enumerate(runs)
    ]
    places = list(ranks.values())
    entries = [replace(e, tied=e.rank is not None and places.count(e.rank) > 1) for e in entries]
    return Board(metrics, sorted(entries, key=lambda entry: entry.rank or len(entries) + 1))


def _with_budgets(result: CaseResult, budgets: Sequence[Metric]) -> CaseResult:
    """Size, latency and cost can be read off a reply, whether or not the run reported them."""
    observed = {
        metric.name: Score(value=value)
        for metric in budgets
        if result.attempt.reply and metric.observe and (value := metric.observe(result)) is not None
    }
    return result.model_copy(update={"scores": observed | result.scores})


class _Column:
    """One metric, with the rows that beat each other on it significantly."""

    def __init__(
        self,
        metric: Metric,
        results: Sequence[Sequence[CaseResult]],
        summaries: Sequence[Summary],
        rows: Sequence[int],
    ) -> None:
        self.metric, self._summaries = metric, summaries
        self.rows = [row for row in rows if summaries[row].value is not None]
        self.beats: set[tuple[int, int]] = set()
        for one, other in combinations(self.rows, 2):
            shared = case_values(metric, results[one])
            pairs = pair_up(
                metric, results[one], [r for r in results[other] if r.case_id in shared]
            )
            # Pairs miss the cases that one of them refused, and there the other may do its worst.
            rise = _gap(summaries[one], summaries[other])
            if pairs and (change := pairs.change()).significant:
                rise = change.value
            if rise:
                self.beats.add((one, other) if pairs.loss_sign * rise > 0 else (other, one))

    def cell(self, row: int) -> Cell:
        summary = self._summaries[row]
        if row not in self.rows or len(self.rows) < 2:
            return Cell(summary)
        leaders = set(self.rows) - {loser for _, loser in self.beats}
        return Cell(
            summary, "behind" if row not in leaders else "tied" if leaders - {row} else "best"
        )


def _gap(one: Summary, other: Summary) -> float:
    """How far the second interval lies above the first, or below it; 0 if they overlap."""
    if not (one.ci and other.ci):
        return 0.0
    return max(0.0, other.ci[0] - one.ci[1]) - max(0.0, one.ci[0] - other.ci[1])


def _ranks(columns: Sequence[_Column], rows: Sequence[int]) -> dict[int, int]:
    """One more than the number of rows ahead: better on some metric, and worse on none."""

    def ahead(one: int, other: int) -> bool:
        wins = any((one, other) in column.beats for column in columns)
        # Having no value, as a retriever has none on answers, is no way to stay ahead.
        return wins and not any(
            (other, one) in column.beats or (other in column.rows and one not in column.rows)
            for column in columns
        )

    return {row: 1 + sum(ahead(other, row) for other in rows) for row in rows}
