"""Sensors: re-run configs when their inputs change, and freeze when a review is complete."""

import time
from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import wraps
from typing import Any

import dagster as dg

from rag_eval_pipeline.corpus.sources import corpus_signature
from rag_eval_pipeline.domain.base import Record, digest, now
from rag_eval_pipeline.domain.runs import Run
from rag_eval_pipeline.engine import Engine
from rag_eval_pipeline.gates.coverage import run_checks
from rag_eval_pipeline.golden.draft import Draft
from rag_eval_pipeline.golden.versions import content_hash, version_names
from rag_eval_pipeline.orchestration import jobs
from rag_eval_pipeline.orchestration.keys import GOLDEN_VERSION
from rag_eval_pipeline.orchestration.last_good import LastingEngine
from rag_eval_pipeline.orchestration.resources import MAX_COST_TAG, with_last_good
from rag_eval_pipeline.settings.project import Settings
from rag_eval_pipeline.store.cursors import read_cursor, write_cursor
from rag_eval_pipeline.store.runs import latest_full_run, load_run
from rag_eval_pipeline.store.tree import is_of_a_tool, signature
from rag_eval_pipeline.systems.adapter import adapter_of

_TICK_SECONDS = 5
_LABELLING_PAUSE = 20  # times settle_seconds; writing one question's labels can take minutes
_RETRY_AT = (0.03, 0.1, 0.25, 0.5, 0.9)  # of `sensors.reindex_wait`
_UNDER_WAY = [dg.DagsterRunStatus.QUEUED, dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED]
_STALE = {"corpus_version", "stale_contexts"}  # the checks that re-indexing clears
_ON = dg.DefaultSensorStatus.RUNNING


class _Watch(Record):
    """What a sensor remembers of something that it watches."""

    signature: str = ""
    since: float = 0
    settled: bool = False
    content: str | None = None
    """A hash of the content when it last settled. A touch changes the signature, but not this."""

    def seeing(self, signature: str) -> "_Watch":
        if signature == self.signature:
            return self
        return _Watch(signature=signature, since=time.time(), content=self.content)

    def is_due(self, settle_seconds: float) -> bool:
        return not self.settled and time.time() - self.since >= settle_seconds


class _Staleness(Record):
    """What the retrying sensor remembers of a config's latest run."""

    run: str = ""
    snapshot: str = ""
    since: float | None = None
    """When a run on this snapshot was first seen to be stale; None if the latest is not."""
    tries: int = 0

    def seeing(self, run: Run, settings: Settings) -> "_Staleness":
        info = run.info
        seen = _Staleness(run=info.id, snapshot=info.snapshot)
        stops = {check.metric for check in run_checks(run, settings) if check.decision != "pass"}
        if not stops & _STALE or now() - info.created_at > settings.deploy.max_age:
            return seen
        if self.since is not None and self.snapshot == info.snapshot:
            return self.model_copy(update={"run": info.id})
        return seen.model_copy(update={"since": time.time()})

    def tries_due(self, wait: timedelta) -> int:
        """How many tries should have been made by now; none once the wait is over."""
        if self.since is None or (waited := time.time() - self.since) >= wait.total_seconds():
            return 0
        return sum(waited >= share * wait.total_seconds() for share in _RETRY_AT)


class _Cursor(Record):
    watches: dict[str, _Watch] = {}
    staleness: dict[str, _Staleness] = {}
    owed: tuple[str, ...] = ()
    """Configs that a mistake in the settings has kept from a changed corpus."""
    launches: int = 0
    """Part of each run key. Dagster uses a key once, and content can return to an earlier state."""


class _Claim(Record):
    """Which sensor last started a run of a config, and on which state of the files."""

    sensor: str
    files: str


def _around_mistakes(sensor: Callable[..., Any]) -> Callable[..., Any]:
    """Show a sensor only the configs that can run. With none, it waits, and its cursor stays."""

    @with_last_good
    @wraps(sensor)
    def tick(context: dg.SensorEvaluationContext, engine: LastingEngine) -> Any:
        engine = engine.unaffected()
        return sensor(context, engine) if engine.settings.configs else dg.SkipReason(engine.mistake)

    return tick


def change_sensors(partitions: Sequence[str]) -> list[dg.SensorDefinition]:
    targets = [jobs.evaluate, jobs.release]

    @dg.sensor(jobs=targets, minimum_interval_seconds=_TICK_SECONDS, default_status=_ON)
    @_around_mistakes
    def corpus_changed(context: dg.SensorEvaluationContext, engine: Engine) -> dg.SensorResult:
        """Re-runs every config, on the same golden version, once a corpus change has settled."""
        cursor = _read_cursor(context)
        workspace, owed, names = engine.workspace, cursor.owed, engine.settings.configs
        watch = cursor.watches.get("corpus", _Watch()).seeing(corpus_signature(workspace))
        if watch.is_due(workspace.settings.settle_seconds):
            today = engine.corpus.snapshot.id
            # On the first tick, the runs tell what the corpus was before the sensor started.
            runs = filter(None, (latest_full_run(workspace.store, name) for name in names))
            before = {watch.content} if watch.content else {run.snapshot for run in runs}
            owed = tuple(partitions) if before - {today} else owed
            watch = watch.model_copy(update={"settled": True, "content": today})
        ready = [name for name in owed if name in names and watch.settled]
        seen = _Cursor(watches={"corpus": watch}, owed=tuple(n for n in owed if n not in ready))
        return _launch(engine, _claim(engine, "corpus_changed", ready), partitions, cursor, seen)

    @dg.sensor(jobs=targets, minimum_interval_seconds=_TICK_SECONDS, default_status=_ON)
    @_around_mistakes
    def config_changed(context: dg.SensorEvaluationContext, engine: Engine) -> dg.SensorResult:
        """Runs a config once it is added, or its settings or watched files change and settle."""
        cursor = _read_cursor(context)
        workspace, due, watches = engine.workspace, [], dict(cursor.watches)
        unseen = _Watch(content="added" if context.cursor else None)
        for name in workspace.settings.configs:
            system = adapter_of(workspace, name)
            watch = watches.get(name, unseen).seeing(_signature_of(engine, name))
            paths = map(workspace.path, system.watched(workspace.root))
            ready = name in partitions and all(path.exists() for path in paths)
            if ready and watch.is_due(workspace.settings.settle_seconds):
                today = system.fingerprint(workspace, code=False).id
                last = latest_full_run(workspace.store, name)
                ran = last.fingerprint.without_code.id if last else today
                if (watch.content or ran) != today:
                    due += _claim(engine, "config_changed", [name])
                watch = watch.model_copy(update={"settled": True, "content": today})
            watches[name] = watch
        return _launch(engine, due, partitions, cursor, _Cursor(watches=watches))

    @dg.sensor(jobs=targets, minimum_interval_seconds=_TICK_SECONDS, default_status=_ON)
    @_around_mistakes
    def index_stale(context: dg.SensorEvaluationContext, engine: Engine) -> dg.SensorResult:
        """Tries a system again that had not re-indexed, up to five times within `reindex_wait`."""
        cursor = _read_cursor(context)
        settings, due, states = engine.settings, [], dict(cursor.staleness)
        for name in settings.configs:
            last = latest_full_run(engine.store, name)
            if not last or adapter_of(engine.workspace, name).cacheable:
                continue
            state = states.get(name, _Staleness())
            if state.run != last.id:
                state = state.seeing(load_run(engine.store, last), settings)
            tries = state.tries_due(settings.sensors.reindex_wait)
            running = dg.RunsFilter(statuses=_UNDER_WAY, tags={"dagster/partition": name})
            if tries > state.tries and not context.instance.get_runs_count(running):
                due.append(name)
                state = state.model_copy(update={"tries": tries})
            states[name] = state
        return _launch(engine, due, partitions, cursor, _Cursor(staleness=states))

    return [corpus_changed, config_changed, index_stale]


@dg.sensor(job=jobs.freeze, minimum_interval_seconds=_TICK_SECONDS, default_status=_ON)
@_around_mistakes
def review_complete(
    context: dg.SensorEvaluationContext, engine: Engine
) -> dg.RunRequest | dg.SkipReason:
    """Freezes the next golden version once every sampled case has a decision."""
    draft = Draft.load(engine.workspace)
    if draft.parent and not context.instance.get_latest_materialization_event(GOLDEN_VERSION):
        # Frozen elsewhere. Until Dagster knows of one, it warns that every evaluation "may fail".
        frozen = draft.parent.manifest
        shown, tags = {"version": frozen.label}, {"dagster/data_version": frozen.hash}
        found = dg.AssetMaterialization(GOLDEN_VERSION, metadata=shown, tags=tags)
        context.instance.report_runless_asset_event(found)
    if not draft.decisions:
        return dg.SkipReason("No case has been reviewed since the last version.")
    if draft.blocking:
        return dg.SkipReason(f"Cases waiting for review: {len(draft.blocking)}.")
    # A reviewer may still undo or add a decision.
    quiet = time.time() - max(decision.at for decision in draft.decisions.values()).timestamp()
    if quiet < engine.settings.settle_seconds * (_LABELLING_PAUSE if draft.held else 1):
        return dg.SkipReason("The review is complete; waiting for it to settle.")
    return dg.RunRequest(run_key=content_hash(draft.reviewed_cases()))


def _signature_of(engine: Engine, config: str) -> str:
    system, root = adapter_of(engine.workspace, config), engine.workspace.root
    paths = map(engine.workspace.path, system.watched(root))
    return digest(system.model_dump(mode="json"), signature(paths, root, is_of_a_tool))


def _claim(engine: Engine, sensor: str, configs: Sequence[str]) -> list[str]:
    """Those that no other sensor has started on these very files, as after a `git pull`."""
    ours = []
    with engine.workspace.records_lock:
        for name in configs:
            files = digest(corpus_signature(engine.workspace), _signature_of(engine, name))
            claim = _Claim(sensor=sensor, files=files)
            last = read_cursor(engine.store, f"launch {name}", _Claim) or claim
            if last.files != claim.files or last.sensor == sensor:
                write_cursor(engine.store, f"launch {name}", claim)
                ours.append(name)
    return ours


def _read_cursor(context: dg.SensorEvaluationContext) -> _Cursor:
    return _Cursor.model_validate_json(context.cursor or "{}")


def _launch(
    engine: Engine,
    due: Sequence[str],
    partitions: Sequence[str],
    cursor: _Cursor,
    seen: _Cursor,
) -> dg.SensorResult:
    """A run for each config, so that one's crash cancels no other's verdict."""
    settings, why = engine.settings, "No run is due."
    if not version_names(engine.workspace):
        due, why = [], "There is no golden version to evaluate on."
    if unknown := [name for name in settings.configs if name not in partitions]:
        why = f"Reload the definitions to add a partition for: {', '.join(unknown)}."
    job = jobs.release if settings.deploy.auto else jobs.evaluate
    key = f"{cursor.launches}:{digest(seen.model_dump())}"
    cap = settings.sensors.max_cost
    tags = {} if cap is None else {MAX_COST_TAG: str(cap)}
    requests = [
        dg.RunRequest(f"{key}:{name}", job_name=job.name, partition_key=name, tags=tags)
        for name in due
        if name in partitions
    ]
    after = seen.model_copy(update={"launches": cursor.launches + bool(requests)})
    return dg.SensorResult(requests, None if requests else why, cursor=after.model_dump_json())
