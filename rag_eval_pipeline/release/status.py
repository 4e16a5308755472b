"""Where a project stands."""

from rag_eval_pipeline.corpus.quotes import count_states, evidence_states
from rag_eval_pipeline.domain.base import Record
from rag_eval_pipeline.domain.cases import EvidenceState, Manifest
from rag_eval_pipeline.domain.documents import Snapshot
from rag_eval_pipeline.domain.runs import Promotion
from rag_eval_pipeline.domain.verdicts import Release, Verdict
from rag_eval_pipeline.engine import Engine
from rag_eval_pipeline.golden.versions import golden_folder
from rag_eval_pipeline.release.deployment import latest_verdict
from rag_eval_pipeline.store.releases import latest_release
from rag_eval_pipeline.store.tree import file_hash, walk


class ConfigStatus(Record):
    name: str
    baseline: Promotion | None
    pinned_golden: str | None
    verdict: Verdict | None
    verdict_is_current: bool
    changes: tuple[str, ...]
    """Why the verdict is not current."""
    release: Release | None


class ProjectStatus(Record):
    snapshot: Snapshot
    golden: Manifest | None
    cases: int
    candidates: int
    waiting_for_review: int
    conflicts: tuple[str, ...]
    """The cases among those on which two changes disagree."""
    ready_to_freeze: bool
    evidence: dict[EvidenceState, int]
    """The newest version's quotes, by how they stand in today's corpus."""
    configs: tuple[ConfigStatus, ...]


def status_of(engine: Engine) -> ProjectStatus:
    workspace, snapshot, settings = engine.workspace, engine.corpus.snapshot, engine.settings
    files = walk(golden_folder(workspace), workspace.root, lambda entry: entry.is_dir())
    sources = [snapshot.id, repr((settings.golden, settings.addresses))]
    sources += (f"{name} {file_hash(file)}" for name, file in files if not name.endswith(".tmp"))
    cases = workspace.cache.kept("status", sources, ProjectStatus, lambda: _of_cases(engine))
    configs = tuple(_config_status(engine, name) for name in settings.configs)
    return cases.model_copy(update={"snapshot": snapshot, "configs": configs})


def _of_cases(engine: Engine) -> ProjectStatus:
    draft = engine.draft()
    cases = draft.parent.cases if draft.parent else ()
    return ProjectStatus(
        snapshot=engine.corpus.snapshot,
        golden=draft.parent.manifest if draft.parent else None,
        cases=len(cases),
        candidates=len(draft.candidates),
        waiting_for_review=len(draft.waiting),
        conflicts=tuple(draft.conflicts),
        ready_to_freeze=draft.ready,
        evidence=count_states(s for case in cases for s in evidence_states(case, engine.corpus)),
        configs=(),
    )


def _config_status(engine: Engine, name: str) -> ConfigStatus:
    baseline, verdict = engine.heading(name), latest_verdict(engine, name)
    changes = engine.outdates(verdict) if verdict else []
    return ConfigStatus(
        name=name,
        baseline=baseline.promotion if baseline else None,
        pinned_golden=baseline.info.golden.name if baseline else None,
        verdict=verdict,
        verdict_is_current=bool(verdict and not changes),
        changes=tuple(changes),
        release=latest_release(engine.store, name),
    )
