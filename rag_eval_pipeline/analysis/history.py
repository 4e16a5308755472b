"""Full runs in the order of time, with the changes that make neighbours hard to compare."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from rag_eval_pipeline.analysis.run_summary import known_metrics
from rag_eval_pipeline.domain.runs import FULL, Run, RunInfo
from rag_eval_pipeline.engine import Engine
from rag_eval_pipeline.metrics.metric import Metric
from rag_eval_pipeline.metrics.summaries import value_of
from rag_eval_pipeline.store.history import PastRun, figures_of

MOST_RUNS = 60

Event = Literal["corpus", "golden", "judge", "baseline"]


@dataclass(frozen=True)
class Moment:
    run: PastRun
    values: dict[str, tuple[float, int]]
    """By metric: the mean, and the number of cases with an error."""
    events: tuple[Event, ...]


@dataclass(frozen=True)
class History:
    metrics: list[Metric]
    moments: list[Moment]
    left_out: int


def history_of(engine: Engine, past: Sequence[PastRun]) -> History:
    """A baseline's file stands in for a run that this store never saw, as on a fresh clone."""
    configs = engine.settings.configs
    absorbed = {earlier for run in past for earlier in run.repeats[:-1]}
    full = (r for r in past if r.info.scope == FULL and r.info.config in configs)
    runs = {run.info.id: run for run in full if run.info.id not in absorbed}
    filed: dict[str, Run] = {}
    for baseline in filter(None, map(engine.baseline, configs)):
        info = baseline.run.info
        if info.id not in runs:
            filed[info.id] = baseline.run
        runs[info.id] = replace(runs.get(info.id, PastRun(info)), promoted=True)
    ordered = sorted(runs.values(), key=lambda run: run.info.created_at)
    shown = list(zip(ordered, _events(ordered), strict=True))[-MOST_RUNS:]
    names = dict.fromkeys(name for run, _ in reversed(shown) for name in run.info.metrics)
    metrics = [metric for metric in known_metrics(engine, names) if metric.percentile is None]
    means = figures_of(engine.store, [run for run, _ in shown])
    for run_id, run in filed.items():
        for metric in metrics:
            if (value := value_of(metric, run.results)) is not None:
                errors = sum(result.scores[metric.name].failed for result in run.results)
                means[run_id, metric.name] = value, errors
    moments = []
    for past_run, events in shown:
        values = {name: means[key] for name in names if (key := (past_run.info.id, name)) in means}
        moments.append(Moment(past_run, values, events))
    metrics = [metric for metric in metrics if any(metric.name in m.values for m in moments)]
    return History(metrics, moments, len(ordered) - len(shown))


def _events(runs: Sequence[PastRun]) -> Iterator[tuple[Event, ...]]:
    """A golden version or a judge is marked once, however many configs then meet it."""
    latest: dict[str, RunInfo] = {}
    versions: set[str] = set()
    previous = judge = None
    for run in runs:
        info = run.info
        previous = previous or info
        judge = judge or info.scoring
        versions = versions or {info.golden.hash}
        changed: dict[Event, bool] = {
            "corpus": info.snapshot != previous.snapshot,
            "golden": info.golden.hash not in versions,
            "judge": not any(
                map(info.scoring.is_like, (judge, latest.get(info.config, previous).scoring))
            ),
            "baseline": run.promoted,
        }
        yield tuple(event for event, happened in changed.items() if happened)
        versions.add(info.golden.hash)
        judge = info.scoring if changed["judge"] else judge
        previous = latest[info.config] = info
