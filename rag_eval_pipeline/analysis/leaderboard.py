"""Configs side by side. There is no blended score: one is ahead only if it gives up nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations, permutations
from typing import Literal

from rag_eval_pipeline.analysis.run_summary import RunSummary, known_metrics, summary_of
from rag_eval_pipeline.domain.runs import CaseResult, RunInfo
from rag_eval_pipeline.domain.scores import Score, Summary
from rag_eval_pipeline.domain.verdicts import ALL_CASES, Gate, Outcome
from rag_eval_pipeline.engine import Engine
from rag_eval_pipeline.gates.coverage import too_many_errors
from rag_eval_pipeline.gates.pairs import pair_up
from rag_eval_pipeline.metrics.metric import Metric
from rag_eval_pipeline.metrics.summaries import case_values, summarise
from rag_eval_pipeline.stats.significance import ALPHA

Group = Literal["Quality", "Safety", "Latency", "Cost"]
GROUPS: tuple[Group, ...] = ("Quality", "Safety", "Latency", "Cost")


@dataclass(eq=False)
class Entry:
    """A config's latest full run, or a baseline, whose `role` says which."""

    summary: RunSummary
    role: str | None = None
    held_to: "Entry | None" = None
    """The entry that the gate compared it with."""

    @property
    def info(self) -> RunInfo:
        return self.summary.run.info

    @property
    def name(self) -> str:
        return f"{self.info.config} ({self.role})" if self.role else self.info.config

    @cached_property
    def budgets(self) -> list[Metric]:
        return [row for row in self.summary.engine.policy.table.rows if row.gate is Gate.BUDGET]

    @cached_property
    def results(self) -> list[CaseResult]:
        return [_with_budgets(result, self.budgets) for result in self.summary.run.results]

    @property
    def cached(self) -> bool:
        return any(result.attempt.cached for result in self.results)

    def repeats(self, other: "Entry") -> bool:
        """The same config with the same values, apart from times, which never recur."""
        metrics = (m for m in (*self.summary.metrics, *self.budgets) if not m.timing)
        return self.info.config == other.info.config and all(
            case_values(m, self.results) == case_values(m, other.results) for m in metrics
        )


@dataclass
class MetricColumn:
    """One metric, and which of the `rivals` beat which on it significantly."""

    metric: Metric
    summaries: dict[Entry, Summary]
    rivals: list[Entry]
    beats: set[tuple[Entry, Entry]] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.rivals = [entry for entry in self.rivals if self.summaries[entry].value is not None]
        for pair in combinations(self.rivals, 2):
            one, other = reversed(pair) if pair[0].held_to is pair[1] else pair
            if rise := self._rise(one, other):
                gains = (rise > 0) == self.metric.higher_is_better
                self.beats.add((other, one) if gains else (one, other))

    def place(self, entry: Entry) -> Literal["best", "tied", "behind"] | None:
        """`tied` is no worse than the best, as far as these cases can tell."""
        if entry not in self.rivals or len(self.rivals) < 2:
            return None
        leaders = set(self.rivals) - {loser for _, loser in self.beats}
        return "behind" if entry not in leaders else "tied" if leaders - {entry} else "best"

    def _rise(self, one: Entry, other: Entry) -> float:
        """From the first to the second, where that is significant. The gate has the last word."""
        metric = self.metric
        check = other.summary.checks.get((metric.name, ALL_CASES))
        if other.held_to is one and check and check.delta is not None and not metric.timing:
            if check.outcome is Outcome.REGRESSION:
                return -1 if metric.higher_is_better else 1
            return check.delta if check.p_value is not None and check.p_value < ALPHA else 0
        shared = case_values(metric, one.results)
        pairs = pair_up(metric, one.results, [r for r in other.results if r.case_id in shared])
        if pairs and (change := pairs.change()).significant:
            return change.value
        # Pairs miss the cases that one of them refused, and there the other may do its worst.
        first, second = self.summaries[one].ci, self.summaries[other].ci
        if not (first and second):
            return 0
        return max(0, second[0] - first[1]) - max(0, first[0] - second[1])


@dataclass
class Board:
    """Runs on one golden version, scored by one judge. Those with too many errors have no rank."""

    entries: list[Entry]
    columns: list[MetricColumn]
    ranks: dict[Entry, int] = field(default_factory=dict)

    @property
    def qualities(self) -> list[MetricColumn]:
        return [column for column in self.columns if column.metric.gate is not Gate.BUDGET]

    def wins(self, one: Entry, other: Entry) -> list[str]:
        """The quality and safety metrics on which the first is significantly better."""
        return [column.metric.name for column in self.qualities if (one, other) in column.beats]

    def is_ahead(self, one: Entry, other: Entry) -> bool:
        """Having no value at all on a stage, as a retriever has none on answers, is a loss."""
        own, theirs = (
            {c.metric.gate for c in self.qualities if e in c.rivals} for e in (one, other)
        )
        return bool(self.wins(one, other)) and not self.wins(other, one) and theirs <= own

    def is_tied(self, entry: Entry) -> bool:
        return list(self.ranks.values()).count(self.ranks.get(entry, 0)) > 1

    def rank(self, sound: Sequence[Entry]) -> "Board":
        """Being ahead is not transitive, so whoever is ahead of one's better counts too."""
        above = {
            entry: {rival for rival in sound if self.is_ahead(rival, entry)} for entry in sound
        }
        for through, entry in permutations(sound, 2):
            if through in above[entry]:
                above[entry] |= above[through]
        self.ranks = {e: 1 + sum(e not in above[rival] for rival in above[e]) for e in sound}
        self.entries.sort(key=lambda entry: self.ranks.get(entry, len(sound) + 1))
        return self


def group_of(metric: Metric) -> Group:
    if metric.gate is Gate.BUDGET:
        return "Latency" if metric.timing else "Cost"
    return "Safety" if metric.gate is Gate.ABSTENTION or not metric.higher_is_better else "Quality"


def boards_of(engine: Engine, full_runs: Sequence[RunSummary]) -> list[Board]:
    """Runs that cannot be compared stand on boards of their own."""
    groups: dict[tuple[str, str], list[Entry]] = {}

    def seated(entry: Entry) -> Entry:
        group = groups.setdefault((entry.info.golden.hash, entry.info.scoring.id), [])
        if twin := next(filter(entry.repeats, group), None):
            return twin
        group.append(entry)
        return entry

    entries = [seated(Entry(summary)) for summary in full_runs]
    filed = {b.run.info.id: b.run for b in map(engine.baseline, engine.settings.configs) if b}
    # As a gate used them where one did, since it scores them by today's judge.
    for entry in entries:
        if before := entry.summary.before:
            ref = entry.summary.verdict and entry.summary.verdict.against
            other = f"baseline at {ref}" if ref else "former baseline"
            role = "baseline" if before.info.id in filed else other
            used = RunSummary(engine, entry.summary.golden, before, entry.summary.rulings)
            entry.held_to = seated(Entry(used, role))
    for run_id in sorted(filed.keys() - {s.before.info.id for s in full_runs if s.before}):
        seated(Entry(summary_of(engine, filed[run_id]), "baseline"))
    return [_board(engine, group) for group in groups.values()]


def _board(engine: Engine, entries: list[Entry]) -> Board:
    named = known_metrics(engine, dict.fromkeys(n for e in entries for n in e.info.metrics))
    limit = engine.settings.max_error_rate
    sound = [
        entry
        for entry in entries
        if not any(
            too_many_errors(m, entry.summary.run.results, limit) for m in entry.summary.metrics
        )
    ]
    timed = [entry for entry in sound if not entry.cached]
    timed = [entry for entry in timed if entry.info.machine == timed[0].info.machine]

    def columns() -> Iterator[MetricColumn]:
        for metric in [m for m in named if m.gate is not Gate.BUDGET] + entries[0].budgets:
            summaries = {entry: summarise(metric, entry.results) for entry in entries}
            if any(summary.value is not None for summary in summaries.values()):
                yield MetricColumn(metric, summaries, timed if metric.timing else sound)

    ordered = sorted(columns(), key=lambda column: GROUPS.index(group_of(column.metric)))
    return Board(entries, ordered).rank(sound)


def _with_budgets(result: CaseResult, budgets: Sequence[Metric]) -> CaseResult:
    """Size, latency and cost can be read off a reply, whether or not the run reported them."""
    observed = {
        metric.name: Score(value=value)
        for metric in budgets
        if result.attempt.reply and metric.observe and (value := metric.observe(result)) is not None
    }
    return result.model_copy(update={"scores": observed | result.scores})
