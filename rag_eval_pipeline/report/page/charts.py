"""Charts over time. Across is in percent of the width, so that they stretch; down is in pixels."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from operator import attrgetter

from rag_eval_pipeline.analysis.history import History
from rag_eval_pipeline.domain.figures import interval, show, when
from rag_eval_pipeline.domain.scores import FAITHFULNESS
from rag_eval_pipeline.domain.traces import TOTAL
from rag_eval_pipeline.production.trends import Period, TrendFigure, Trends

TOP, BOTTOM = 26, 126
_LEFT, _RIGHT = 4, 96
_LEAST_SPREAD = 0.1  # of the largest value, so that noise does not fill a chart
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
    rules: Sequence[EventMark]
    dots: list[Dot] = field(default_factory=list)
    ticks: list[tuple[float, str]] = field(default_factory=list)

    @property
    def lines(self) -> list[tuple[Dot, Dot]]:
        line = attrgetter("series", "scale")
        return [(a, b) for a, b in pairwise(sorted(self.dots, key=line)) if line(a) == line(b)]

    def plot(self, dots: Sequence[Dot], *, share: bool) -> "Chart":
        """Take dots whose `y` and `ends` are values. A `share` never passes 1."""
        values = [value for dot in dots for value in (dot.y, *(dot.ends or ()))]
        low, high = min(values), max(values)
        lacking = max(0.0, (_LEAST_SPREAD * abs(high) or 1) - (high - low))
        high = min(1, high + lacking / 2) if share else high + lacking / 2
        low = max(min(0, low), min(low, high - (max(values) - low) - lacking))

        def down(value: float) -> float:
            return round(BOTTOM - (value - low) / (high - low) * (BOTTOM - TOP), 1)

        self.ticks = [(down(value), show(value)) for value in (high, (low + high) / 2, low)]
        self.dots = [
            replace(dot, y=down(dot.y), ends=dot.ends and (down(dot.ends[0]), down(dot.ends[1])))
            for dot in dots
        ]
        return self


def configs_in(history: History) -> list[str]:
    return list(dict.fromkeys(moment.run.info.config for moment in history.moments))


def history_charts(history: History) -> list[Chart]:
    """A line breaks where the cases or the judge changed, since the scores then shift anyway."""
    moments, configs = history.moments, configs_in(history)
    xs = [_across(at, len(moments) - 1) for at in range(len(moments))]
    rules = [
        EventMark(
            x, "".join(e[0].upper() for e in m.events), "; ".join(EVENTS[e] for e in m.events)
        )
        for x, m in zip(xs, moments, strict=True)
        if m.events
    ]
    found = []
    for metric in history.metrics:
        dots = []
        for x, moment in zip(xs, moments, strict=True):
            if metric.name not in moment.values:
                continue
            info, (value, errors) = moment.run.info, moment.values[metric.name]
            title = (
                f"{info.config}: {show(value)}\n{when(info.created_at)}, "
                f"golden {info.golden.label}, {moment.run.verdict or 'not gated'}"
            ) + (f"\nCases with an error: {errors:,}" if errors else "")
            scale = info.golden.hash + info.scoring.model_dump_json()
            dots.append(Dot(x, value, title, configs.index(info.config), None, errors > 0, scale))
        first, last = (f"{m.run.info.created_at:%b %d %H:%M}" for m in (moments[0], moments[-1]))
        found.append(Chart(metric.name, first, last, rules).plot(dots, share=metric.bounded))
    return found


def production_charts(trends: Trends) -> list[Chart]:
    """By day, with the day marked on which each later corpus version first answered."""
    days = trends.by_day
    start, end = days[0].first.date(), days[-1].first.date()

    def across(period: Period) -> float:
        return _across((period.first.date() - start).days, (end - start).days)

    versions = [period for period in trends.by_version if period.corpus_version][1:]
    rules = [EventMark(across(p), "C", f"corpus version {p.corpus_version}") for p in versions]
    series: dict[str, list[Dot]] = {}
    for day in days:
        figures = dict(day.metrics)
        if (latency := day.latency_p95_ms.get(TOTAL)) is not None:
            figures["latency_p95_ms"] = TrendFigure(value=latency, count=day.traces, missing=0)
        for name, figure in sorted(figures.items(), key=lambda item: item[0] != FAITHFULNESS):
            if figure.value is not None:
                title = f"{day.day}: {show(figure.value)} ({interval(figure.ci)}), n={figure.count}"
                dot = Dot(across(day), figure.value, title, 0, figure.ci, figure.missing > 0)
                series.setdefault(name, []).append(dot)
    return [
        Chart(name, f"{start:%b %d}", f"{end:%b %d}", rules).plot(
            dots, share=all(max(dot.ends or (dot.y,)) <= 1 for dot in dots)
        )
        for name, dots in series.items()
    ]


def _across(step: int, steps: int) -> float:
    return round(_LEFT + (_RIGHT - _LEFT) * (step / steps if steps else 0.5), 2)
