"""`prune`: which old runs nothing rests on."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from rag_eval_pipeline.calibration.labels import answers_of, read_opinions, sample_id
from rag_eval_pipeline.domain.base import Record, now
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.rulings import content_of
from rag_eval_pipeline.domain.runs import FULL, RunInfo
from rag_eval_pipeline.engine import Engine
from rag_eval_pipeline.golden.draft import Draft
from rag_eval_pipeline.store.golden import stored_cases
from rag_eval_pipeline.store.pruning import remove_runs, spare_runs
from rag_eval_pipeline.store.runs import load_run


class Pruned(Record):
    dry_run: bool
    runs: tuple[str, ...]
    """The ids of those that were removed, or would be."""
    bytes_before: int
    bytes_after: int


def prune(engine: Engine, *, dry_run: bool = False) -> Pruned:
    workspace, store, moment = engine.workspace, engine.store, now()
    before = moment - min(engine.settings.retention, moment - datetime(1970, 1, 1, tzinfo=UTC))
    with workspace.records_lock:  # so that nothing is promoted, labelled or ruled on meanwhile
        filed = (engine.baseline(path.stem) for path in workspace.records.glob("baselines/*.jsonl"))
        kept = {baseline.run.info.id for baseline in filed if baseline}
        references = {name: engine.reference_if_any(name) for name in engine.settings.configs}
        pinned = {name: own.run.info.golden.hash for name, own in references.items() if own}
        old = spare_runs(store, before, kept, pinned)
        kept |= {*_labelled(engine, old), *_ruled(engine, old)}
        runs = tuple(info.id for info in spare_runs(store, before, kept, pinned))
        size = store.path.stat().st_size
        if not dry_run:
            # `generate` compares today's text with what its cases were written from.
            origins = (case.origin for case in Draft.load(workspace).cases.values())
            remove_runs(store, runs, before, {o.snapshot for o in origins if o and o.snapshot})
    after = store.path.stat().st_size
    return Pruned(dry_run=dry_run, runs=runs, bytes_before=size, bytes_after=after)


def _labelled(engine: Engine, runs: Sequence[RunInfo]) -> Iterator[str]:
    """Labels name replies, not runs. So each run counts that gave them before the last label."""
    replies = read_opinions(engine.workspace)
    lines = [line for own in replies for line in own.by_person.values() or [own.reply]]
    for info in runs:
        own = [line for line in lines if line.source == info.config and info.scope == FULL]
        dated = {line.sample for line in own if line.at}
        later = {line.sample for line in own if line.at and line.at >= info.created_at}
        if samples := later | ({line.sample for line in own} - dated):
            try:
                if sample_id(answers_of(engine.workspace, load_run(engine.store, info))) in samples:
                    yield info.id
            except (UserError, KeyError):  # its golden version is another branch's
                yield info.id


def _ruled(engine: Engine, runs: Sequence[RunInfo]) -> Iterator[str]:
    """Each run that had given a reply by the time that somebody ruled on it."""
    for info in runs:
        if later := [ruling for ruling in engine.rulings.all if ruling.at >= info.created_at]:
            ids, ruled = {r.case_id for r in later}, {r.content for r in later}
            cases = {case.id: case for case in stored_cases(engine.store, info.golden.hash, ids)}
            results = load_run(engine.store, info, ids).results
            attempts = (own.attempt for r in results for own in (r, r.recheck) if own)
            if any(a.reply and content_of(cases[a.case_id], a.reply) in ruled for a in attempts):
                yield info.id
