"""Turning the draft into the next golden version."""

import gc
from collections.abc import Iterator

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.corpus.library import Library
from rag_eval_pipeline.data_checks.corpus import check_snapshot
from rag_eval_pipeline.data_checks.golden import check_golden
from rag_eval_pipeline.domain.base import Record, now
from rag_eval_pipeline.domain.cases import GoldenSet, Manifest
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.expectations import Expectation
from rag_eval_pipeline.domain.figures import some
from rag_eval_pipeline.golden import versions
from rag_eval_pipeline.golden.diff import defect_bounds
from rag_eval_pipeline.golden.difficulty import ease_of
from rag_eval_pipeline.golden.draft import Draft
from rag_eval_pipeline.golden.pending import CARRIED, Entry, Freeze, append_pending, read_pending
from rag_eval_pipeline.golden.twins import settle_twin_versions
from rag_eval_pipeline.store.golden import record_golden
from rag_eval_pipeline.store.workspace import Workspace

_LARGE = 10_000  # documents


class Frozen(Record):
    golden: GoldenSet
    warnings: tuple[Expectation, ...]
    to_promote: tuple[str, ...] = ()
    """The configs that are gated against a baseline of their own."""


def freeze(
    workspace: Workspace,
    corpus: Corpus,
    *,
    provisional: bool = False,
    unless_exists: str = "",
    revision: str | None = None,
) -> Frozen:
    """Write the next version. `provisional` lets it skip a review that is not finished.

    `unless_exists` names the version meant, so that it is no fault if a sensor got there first.
    `revision` is of the draft as the person who asked for this saw it.
    """
    with workspace.records_lock:
        merged = settle_twin_versions(workspace)
        draft = Draft.load(workspace, corpus)
        if merged and draft.parent and not (draft.changed or draft.conflicts):
            return Frozen(golden=draft.parent, warnings=())
        if unless_exists in versions.version_names(workspace):
            return Frozen(golden=versions.load_version(workspace, unless_exists), warnings=())
        if revision not in (None, draft.revision):
            raise UserError("The cases changed meanwhile, so nothing was frozen. Look again.")
        _require_ready(draft, provisional)
        golden = _next_version(draft)
        if len(corpus.documents) > _LARGE:
            gc.collect()  # so that the BM25 index has gone before Great Expectations comes
        checks = check_snapshot(corpus) + check_golden(golden, corpus)
        failed = [expectation for expectation in checks if not expectation.passed]
        if blocking := [f"\n  {expectation}" for expectation in failed if expectation.blocking]:
            raise UserError(
                f"Nothing was frozen, since these do not hold:{''.join(blocking)}\n"
                "Correct those cases, or mark them invalid, with `rag-eval review`."
            )
        # The version comes last: until it exists, these lines change nothing.
        append_pending(workspace, _taken_in(draft, golden.manifest))
        versions.write_version(workspace, golden)
    record_golden(workspace.store, golden)
    configs = workspace.settings.configs
    own = (name for name, config in configs.items() if config.compare_to in (None, name))
    return Frozen(golden=golden, warnings=tuple(failed), to_promote=tuple(own))


def _next_version(draft: Draft) -> GoldenSet:
    corpus, parent, settings = draft.corpus, draft.parent, draft.workspace.settings.golden
    cases, diff = draft.next_cases, draft.diff
    if not (draft.changed or diff):
        raise UserError(_nothing_new(draft))
    if not cases:
        raise UserError("Every case was marked invalid, and an empty set cannot be frozen.")
    manifest = Manifest(
        name=versions.next_name(draft.workspace),
        hash=versions.content_hash(cases),
        frozen_at=now(),
        snapshot=corpus.snapshot.id,
        parent=parent.manifest.name if parent else None,
        provisional=bool(draft.blocking),
        review_rate=settings.review_rate,
        review=draft.tallies,
        defect_bounds=defect_bounds(cases, draft.tallies, parent),
        ease=ease_of(cases, Library(corpus)),
        diff=diff,
    )
    return GoldenSet(manifest=manifest, cases=tuple(cases))


def _taken_in(draft: Draft, manifest: Manifest) -> Iterator[Entry]:
    taken = [history for id_, history in draft.histories.items() if id_ not in draft.held]
    # A case that was frozen without a history is about to change, so its start is written down.
    starts = (history.changes[0] for history in taken if history.has_news)
    if carried := [start for start in starts if start.key == CARRIED]:
        written = [entry for entry in read_pending(draft.workspace) if entry.kind == CARRIED]
        yield from (start for start in carried if start not in written)
    keys = {key for history in taken for key in history.keys} - {CARRIED}
    yield Freeze(version=manifest.name, at=manifest.frozen_at, holds=tuple(sorted(keys)))


def _nothing_new(draft: Draft) -> str:
    if draft.parent and not draft.held:
        return f"Nothing has changed since {draft.parent.manifest.name} was frozen."
    return (
        f"New questions without labels: {len(draft.held)}. They are frozen only once a person "
        "has seen them. Label them with `rag-eval review`."
    )


def _require_ready(draft: Draft, provisional: bool) -> None:
    if not draft.cases:
        raise UserError(
            "There are no cases to freeze. Run `rag-eval generate` or `rag-eval import`."
        )
    if draft.conflicts:
        raise UserError(
            f"Nothing was frozen, since changes to these cases disagree: {some(draft.conflicts)}. "
            "Both sides are kept. Choose between them with `rag-eval review`."
        )
    if draft.blocking and not provisional:
        required = len(draft.tasks) - len(draft.held)
        raise UserError(
            f"The review is not finished: {len(draft.blocking)} of {required} cases "
            "are waiting. Go on with `rag-eval review`, or skip it with `freeze --provisional`."
        )
