"""Charts. Across is in percent of the width, so that they stretch; down is in pixels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import groupby, pairwise
from operator import attrgetter

from rag_eval_pipeline.analysis.history import History
from rag_eval_pipeline.analysis.leaderboard import Board, MetricColumn, group_of
from rag_eval_pipeline.domain.figures import apart, when
from rag_eval_pipeline.domain.scores import FAITHFULNESS
from rag_eval_pipeline.domain.traces import TOTAL
from rag_eval_pipeline.production.trends import TrendFigure, Trends

TOP, BOTTOM = 26, 126
_LEFT, _RIGHT = 4, 96
_LEAST_SPREAD = 0.1  # of the largest value, so that noise does not fill a chart
_LETTER = 4  # in percent of the narrowest chart
_QUALITIES_PLOTTED = 3
COLOURS = 6
EVENTS = {
    "corpus": "the corpus changed",
    "golden": "another golden version",
    "judge": "another judge",
    "baseline": "promoted to baseline",
}


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    title: str
    series: int = 0
    ends: tuple[float, float] | None = None
    doubtful: bool = False
    """Some of its cases or traces have no score."""
    scale: str = ""
    """A line joins the dots of one series that were measured on one scale."""
    label: str = ""


@dataclass(frozen=True)
class EventMark:
    x: float
    letters: str
    title: str


@dataclass
class Chart:
    title: str
    first: str
    last: str
    rules: Sequence[EventMark] = ()
    across: str = ""
    dots: list[Dot] = field(default_factory=list)
    ticks: list[tuple[float, str]] = field(default_factory=list)

    @property
    def lines(self) -> list[tuple[Dot, Dot]]:
        line = attrgetter("series", "scale")
        return [(a, b) for a, b in pairwise(sorted(self.dots, key=line)) if line(a) == line(b)]

    def plot(self, dots: Sequence[Dot], *, share: bool) -> "Chart":
        """Take dots whose `y` and `ends` are values. A `share` never passes 1."""
        low, high = _span([x for dot in dots for x in (dot.y, *(dot.ends or ()))], share=share)

        def down(value: float) -> float:
            return round(BOTTOM - (value - low) / (high - low) * (BOTTOM - TOP), 1)

        ticks = high, (low + high) / 2, low
        self.ticks = [(down(value), apart(*ticks)(value)) for value in ticks]
        self.dots = [
            replace(dot, y=down(dot.y), ends=dot.ends and (down(dot.ends[0]), down(dot.ends[1])))
            for dot in dots
        ]
        return self


def configs_in(history: History) -> list[str]:
    return list(dict.fromkeys(moment.run.info.config for moment in history.moments))


def history_charts(history: History) -> Iterator[Chart]:
    """A line breaks where the cases or the judge changed, since the scores then shift anyway."""
    moments, configs = history.moments, configs_in(history)
    placed = [(_across(at, len(moments) - 1), moment) for at, moment in enumerate(moments)]
    rules = _legible(
        [
            EventMark(
                x, "".join(e[0].upper() for e in m.events), "; ".join(EVENTS[e] for e in m.events)
            )
            for x, m in placed
            if m.events
        ]
    )
    first, last = (f"{m.run.info.created_at:%b %d %H:%M}" for m in (moments[0], moments[-1]))
    for metric in history.metrics:
        own = [(x, m.run, *m.values[metric.name]) for x, m in placed if metric.name in m.values]
        write, dots = apart(*(value for _, _, value, _ in own)), []
        for x, run, value, errors in own:
            info = run.info
            title = (
                f"{info.config}: {write(value)}\n{when(info.created_at)}, "
                f"golden {info.golden.label}, {run.verdict or 'not gated'}"
            ) + (f"\nCases with an error: {errors:,}" if errors else "")
            scale = info.golden.hash + info.scoring.model_dump_json()
            dots.append(Dot(x, value, title, configs.index(info.config), None, errors > 0, scale))
        yield Chart(metric.name, first, last, rules).plot(dots, share=metric.bounded)


def trade_off_charts(board: Board) -> Iterator[Chart]:
    """The qualities that tell the configs apart: against each other, cost and latency."""
    contested = [column for column in board.columns if len(column.rivals) > 1]
    qualities = [column for column in board.qualities if len(column.rivals) > 1]
    trades = (
        (one, other)
        for at, one in enumerate(qualities)
        for other in qualities[at + 1 :]
        if one.beats & {(loser, winner) for winner, loser in other.beats}
    )
    traded = next(trades, ())
    if traded:
        yield from _scatter(board, *traded)
    telling = [*traded, *(c for c in qualities if c.beats and c not in traded)] or qualities[:1]
    for group in ("Cost", "Latency"):
        # The last of a group is its most direct measure: dollars, or the slow end of the times.
        for spent in [column for column in contested if group_of(column.metric) == group][-1:]:
            for quality in telling[:_QUALITIES_PLOTTED]:
                yield from _scatter(board, quality, spent)


def _scatter(board: Board, up: MetricColumn, along: MetricColumn) -> Iterator[Chart]:
    points = [
        (number, entry, x, y)
        for number, entry in enumerate(board.entries)
        if entry in along.rivals
        and (x := along.summaries[entry].value) is not None
        and (y := up.summaries[entry].value) is not None
    ]
    if len(points) < 2:
        return
    xs, write_y = [x for _, _, x, _ in points], apart(*(y for *_, y in points))
    (low, high), write_x = _span(xs, share=along.metric.bounded), apart(*xs)
    dots = [
        Dot(
            _across(x - low, high - low),
            y,
            f"{entry.name}: {up.metric.name} {write_y(y)}, {along.metric.name} {write_x(x)}",
            number,
            up.summaries[entry].ci,
            label=letter(number),
        )
        for number, entry, x, y in points
    ]
    better = "better →" if along.metric.higher_is_better else "← better"
    ends = map(apart(low, high), (low, high))
    chart = Chart(
        f"{up.metric.name} against {along.metric.name}", next(ends), next(ends), (), better
    )
    yield chart.plot(dots, share=up.metric.bounded)


def letter(number: int) -> str:
    return chr(ord("A") + number % 26)


def corpus_changes(trends: Trends) -> dict[date, list[str]]:
    """By day, each version that took over: the first, a new one, or an earlier one again."""
    changes: dict[date, list[str]] = {}
    serving = None
    known = (period for period in trends.by_day_and_version if period.corpus_version)
    for day, group in groupby(known, lambda period: period.first.date()):
        periods = list(group)
        for period in (*periods, max(periods, key=attrgetter("last"))):
            if period.corpus_version and period.corpus_version != serving:
                changes.setdefault(day, []).append(serving := period.corpus_version)
    return changes


def production_charts(trends: Trends) -> Iterator[Chart]:
    days = trends.by_day
    start, end = days[0].first.date(), days[-1].first.date()

    def across(day: date) -> float:
        return _across((day - start).days, (end - start).days)

    rules = _legible(
        [
            EventMark(across(day), "C", f"corpus version {', then '.join(versions)}")
            for day, versions in corpus_changes(trends).items()
        ]
    )
    series: dict[str, dict[date, TrendFigure]] = {}
    for day in days:
        figures = dict(sorted(day.metrics.items(), key=lambda item: item[0] != FAITHFULNESS))
        for stage, ms in day.latency_p95_ms.items():
            name = "latency_p95_ms" + ("" if stage == TOTAL else f" ({stage})")
            figures[name] = TrendFigure(value=ms, count=day.traces, missing=0)
        for name, figure in figures.items():
            series.setdefault(name, {})[day.first.date()] = figure
    for name, own in series.items():
        write = apart(*(figure.value for figure in own.values()))
        dots = [
            Dot(across(on), f.value, title, 0, f.ci, f.missing > 0)
            for on, f in own.items()
            if f.value is not None
            if (title := f"{on}: {write(f.value)} ({write.interval(f.ci)}), n={f.count}")
        ]
        if dots:
            share = all(max(dot.ends or (dot.y,)) <= 1 for dot in dots)
            yield Chart(name, f"{start:%b %d}", f"{end:%b %d}", rules).plot(dots, share=share)


def _legible(marks: list[EventMark]) -> list[EventMark]:
    """Where letters would overlap, the earlier mark takes those of the later one."""
    host = 0
    for at, mark in enumerate(marks[1:], 1):
        if mark.x - marks[host].x < _LETTER * len(marks[host].letters + mark.letters) / 2:
            letters = "".join(dict.fromkeys(marks[host].letters + mark.letters))
            marks[host], marks[at] = (
                replace(marks[host], letters=letters),
                replace(mark, letters=""),
            )
        else:
            host = at
    return marks


def _span(values: Sequence[float], *, share: bool) -> tuple[float, float]:
    low, high = min(values), max(values)
    lacking = max(0.0, (_LEAST_SPREAD * abs(high) or 1) - (high - low))
    top = min(1, high + lacking / 2) if share else high + lacking / 2
    return max(min(0, low), min(low, top - (high - low) - lacking)), top


def _across(step: float, steps: float) -> float:
    return round(_LEFT + (_RIGHT - _LEFT) * (step / steps if steps else 0.5), 2)
