"""Sensors: re-run configs when their inputs change, and freeze when a review is complete."""

import time
from collections.abc import Sequence

import dagster as dg

from rag_eval_pipeline.domain.base import Record, digest
from rag_eval_pipeline.golden.draft import Draft
from rag_eval_pipeline.golden.versions import content_hash, version_names
from rag_eval_pipeline.orchestration import jobs
from rag_eval_pipeline.orchestration.resources import RagEval
from rag_eval_pipeline.release.bench import Bench
from rag_eval_pipeline.store.runs import latest_full_run
from rag_eval_pipeline.store.tree import signature
from rag_eval_pipeline.systems.fingerprints import declared_fingerprint, watched

_TICK_SECONDS = 5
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


class _Cursor(Record):
    watches: dict[str, _Watch] = {}
    launches: int = 0
    """Part of each run key. Dagster uses a key once, and content can return to an earlier state."""


def change_sensors(partitions: Sequence[str]) -> list[dg.SensorDefinition]:
    targets = [jobs.evaluate, jobs.release]

    @dg.sensor(jobs=targets, minimum_interval_seconds=_TICK_SECONDS, default_status=_ON)
    def corpus_changed(context: dg.SensorEvaluationContext, rag_eval: RagEval) -> dg.SensorResult:
        """Re-runs every config, on the same golden version, once a corpus change has settled."""
        cursor = _read_cursor(context)
        with rag_eval.open() as bench:
            workspace, due = bench.workspace, []
            files = signature([workspace.path(workspace.settings.corpus)], workspace.root)
            watch = cursor.watches.get("corpus", _Watch()).seeing(files)
            if watch.is_due(workspace.settings.settle_seconds):
                today, names = bench.corpus.snapshot.id, list(workspace.settings.configs)
                # On the first tick, the runs tell what the corpus was before the sensor started.
                runs = filter(None, (latest_full_run(workspace.store, name) for name in names))
                before = {watch.content} if watch.content else {run.snapshot for run in runs}
                due = names if before - {today} else []
                watch = watch.model_copy(update={"settled": True, "content": today})
            return _launch(bench, due, partitions, cursor, {"corpus": watch})

    @dg.sensor(jobs=targets, minimum_interval_seconds=_TICK_SECONDS, default_status=_ON)
    def config_changed(context: dg.SensorEvaluationContext, rag_eval: RagEval) -> dg.SensorResult:
        """Re-runs a config once its settings, or files that it watches, change and settle."""
        cursor = _read_cursor(context)
        with rag_eval.open() as bench:
            workspace, due, watches = bench.workspace, [], {}
            for name, config in workspace.settings.configs.items():
                paths = [workspace.path(path) for path in watched(workspace, config)]
                seen = digest(config.model_dump(mode="json"), signature(paths, workspace.root))
                watch = cursor.watches.get(name, _Watch()).seeing(seen)
                ready = name in partitions and all(path.exists() for path in paths)
                if ready and watch.is_due(workspace.settings.settle_seconds):
                    today = declared_fingerprint(workspace, config).id
                    last = latest_full_run(workspace.store, name)
                    ran = last.fingerprint.model_copy(update={"code": None}).id if last else today
                    if (watch.content or ran) != today:
                        due.append(name)
                    watch = watch.model_copy(update={"settled": True, "content": today})
                watches[name] = watch
            return _launch(bench, due, partitions, cursor, watches)

    return [corpus_changed, config_changed]


@dg.sensor(job=jobs.freeze, minimum_interval_seconds=_TICK_SECONDS, default_status=_ON)
def review_complete(rag_eval: RagEval) -> dg.RunRequest | dg.SkipReason:
    """Freezes the next golden version once every sampled case has a decision."""
    with rag_eval.open() as bench:
        draft = Draft.load(bench.workspace)
    if not draft.decisions:
        return dg.SkipReason("No case has been reviewed since the last version.")
    if draft.blocking:
        return dg.SkipReason(f"Cases waiting for review: {len(draft.blocking)}.")
    # A reviewer may still undo or add a decision.
    quiet = time.time() - max(decision.at for decision in draft.decisions.values()).timestamp()
    if quiet < bench.workspace.settings.settle_seconds:
        return dg.SkipReason("The review is complete; waiting for it to settle.")
    return dg.RunRequest(run_key=content_hash(draft.reviewed_cases()))


def _read_cursor(context: dg.SensorEvaluationContext) -> _Cursor:
    return _Cursor.model_validate_json(context.cursor or "{}")


def _launch(
    bench: Bench,
    due: Sequence[str],
    partitions: Sequence[str],
    cursor: _Cursor,
    watches: dict[str, _Watch],
) -> dg.SensorResult:
    """A run for each config, so that one's crash cancels no other's verdict."""
    settings, why = bench.workspace.settings, "Nothing has changed and settled."
    if not version_names(bench.workspace):
        due, why = [], "There is no golden version to evaluate on."
    if unknown := [name for name in settings.configs if name not in partitions]:
        why = f"Reload the definitions to add a partition for: {', '.join(unknown)}."
    job = jobs.release if settings.deploy.auto else jobs.evaluate
    contents = digest([watch.content for watch in watches.values()])
    requests = [
        dg.RunRequest(f"{cursor.launches}:{contents}:{name}", job_name=job.name, partition_key=name)
        for name in due
        if name in partitions
    ]
    after = _Cursor(watches=watches, launches=cursor.launches + bool(requests))
    return dg.SensorResult(requests, None if requests else why, cursor=after.model_dump_json())
