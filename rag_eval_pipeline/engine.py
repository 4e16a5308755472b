"""One opened project, which the command line, Dagster and the review page all work on."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path
from threading import RLock
from typing import Any, TypeVar

from pydantic import Field

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.corpus.evidence_search import PassageSearch
from rag_eval_pipeline.corpus.snapshots import take_snapshot
from rag_eval_pipeline.corpus.sources import corpus_signature
from rag_eval_pipeline.domain import provenance
from rag_eval_pipeline.domain.cases import GoldenSet, Manifest
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.progress import Progress, silent
from rag_eval_pipeline.domain.provenance import Provenance, Unreadable
from rag_eval_pipeline.domain.rulings import Rulings
from rag_eval_pipeline.domain.runs import Baseline, RunInfo, metrics_id
from rag_eval_pipeline.domain.spending import Meter
from rag_eval_pipeline.domain.verdicts import Verdict
from rag_eval_pipeline.evaluation.evaluator import Evaluator
from rag_eval_pipeline.evaluation.scorer import Scorer
from rag_eval_pipeline.gates.policy import Policy
from rag_eval_pipeline.golden.draft import Draft
from rag_eval_pipeline.golden.pending import Decision, Undo, append_pending
from rag_eval_pipeline.golden.versions import (
    golden_folder,
    latest_version,
    load_version,
    manifest_of,
    version_of,
)
from rag_eval_pipeline.judges.local import LocalJudgeSettings
from rag_eval_pipeline.judges.registry import AnyJudge
from rag_eval_pipeline.settings.loading import FILE_NAME, load_settings
from rag_eval_pipeline.settings.project import ConfigName, Settings
from rag_eval_pipeline.store.baselines import BaselineHeading, load_baseline, load_heading
from rag_eval_pipeline.store.database import Store
from rag_eval_pipeline.store.history import later_stop
from rag_eval_pipeline.store.rulings import load_rulings
from rag_eval_pipeline.store.runs import latest_full_run, run_info
from rag_eval_pipeline.store.tree import file_hash, signature
from rag_eval_pipeline.store.workspace import Workspace
from rag_eval_pipeline.systems.adapter import adapter_of
from rag_eval_pipeline.systems.registry import AnySystem

T = TypeVar("T")
Entry = TypeVar("Entry", Decision, Undo)
Kept = dict[str, tuple[object, Any]]
"""What a server's engines hand on to each other, each thing with the inputs that it came from."""
_KEEPING = RLock()


class ProjectSettings(Settings):
    """Paths are relative to the settings file."""

    configs: Mapping[ConfigName, AnySystem] = Field(min_length=1)
    """The systems to evaluate, by name."""
    judge: AnyJudge = LocalJudgeSettings()
    """The model that scores answers."""


class Engine:
    """It reads each thing at most once, so open one for each command, step or request."""

    def __init__(
        self, workspace: Workspace, policy: Policy | None = None, kept: Kept | None = None
    ) -> None:
        self.workspace, self.settings = workspace, workspace.settings
        self.policy = policy or Policy(workspace.settings, workspace.source)
        self.scorer = Scorer(workspace, self.policy.metrics)
        self._baselines: dict[str, Baseline | None] = {}
        self._headings = cache(partial(load_heading, workspace))
        self._kept = kept
        self.quick = False
        """Whether to go by files' sizes and times. Never set where a pass is given or used."""

    @classmethod
    def open(
        cls,
        root: Path,
        progress: Progress = silent,
        meter: Meter | None = None,
        kept: Kept | None = None,
    ) -> "Engine":
        settings, source = load_settings(root / FILE_NAME, ProjectSettings, root)
        workspace = Workspace(root, settings, source, root, progress, meter or Meter())
        workspace.clear_drafts()
        return cls(workspace, kept=kept)

    def reopened(self, meter: Meter | None = None) -> "Engine":
        """The project as it stands now."""
        workspace = self.workspace
        return self.open(workspace.root, workspace.progress, meter or workspace.meter)

    @property
    def store(self) -> Store:
        return self.workspace.store

    @cached_property
    def corpus(self) -> Corpus:
        return self._unless_kept(
            "corpus",
            lambda: (self.settings, corpus_signature(self.workspace)),
            lambda: take_snapshot(self.workspace, quick=self.quick),
        )

    @cached_property
    def search(self) -> PassageSearch:
        return self._unless_kept("search", lambda: self.corpus, lambda: PassageSearch(self.corpus))

    def draft(self) -> Draft:
        """The next golden version as it stands at this moment."""
        workspace, corpus = self.workspace, self.corpus
        return self._unless_kept(
            "draft",
            lambda: (self.settings, corpus, signature([golden_folder(workspace)], workspace.root)),
            lambda: Draft.load(workspace, corpus),
        )

    def review(self, decide: Callable[[Draft], Entry]) -> Entry:
        """Save a decision on the draft, which nobody else can change meanwhile."""
        with self.workspace.records_lock:
            append_pending(self.workspace, [entry := decide(self.draft())])
        return entry

    @cached_property
    def rulings(self) -> Rulings:
        return load_rulings(self.workspace)

    def baseline(self, config: str) -> Baseline | None:
        """The config's own baseline."""
        if config not in self._baselines:
            self._baselines[config] = load_baseline(self.workspace, config)
        return self._baselines[config]

    def heading(self, config: str) -> BaselineHeading | None:
        """Of the config's own baseline, for those who need none of its results."""
        if config not in self._baselines:
            return self._headings(config)
        if (own := self._baselines[config]) is None:
            return None
        return BaselineHeading(promotion=own.promotion, info=own.run.info, hash=own.hash)

    def compared_to(self, config: str) -> str:
        return self.workspace.config(config).compare_to or config

    def reference_if_any(self, config: str) -> Baseline | None:
        return self.baseline(self.compared_to(config))

    def reference(self, config: str) -> Baseline:
        """The baseline that the config is gated against."""
        name = self.compared_to(config)
        if (baseline := self.baseline(name)) is None:
            raise UserError(
                f"'{name}' has no baseline to compare with. Run `rag-eval promote {name}`."
            )
        return baseline

    def golden(self, config: str, name: str | None = None) -> GoldenSet:
        """The version named, else the one that the config's baseline pins, else the newest.

        Of a version with splits, it holds only what a gate may read.
        """
        if name:
            return load_version(self.workspace, name).gated
        if baseline := self.reference_if_any(config):
            return self.pinned(baseline.run.info.golden)
        if golden := latest_version(self.workspace):
            return golden.gated
        raise UserError(
            "There is no golden version yet. Make cases with `rag-eval generate` or "
            "`rag-eval import`, review them, and run `rag-eval freeze`."
        )

    def pinned(self, manifest: Manifest) -> GoldenSet:
        golden = version_of(self.workspace, manifest)
        if golden.manifest.hash != manifest.hash:
            raise UserError(
                f"The baseline was made on another golden/{manifest.name}.jsonl than this one. "
                "Restore that version from git."
            )
        return golden.gated

    def evaluator(self, config: str, golden: GoldenSet | None = None) -> Evaluator:
        golden, baseline = golden or self.golden(config), self.reference_if_any(config)
        return Evaluator(
            self.workspace, config, self.corpus, golden, self.scorer, self.policy, baseline
        )

    def latest_run(self, config: str) -> RunInfo | None:
        """The newest full run on the golden version that the config's baseline pins."""
        if (heading := self.heading(self.compared_to(config))) is None:
            return None
        return latest_full_run(self.store, config, heading.info.golden.hash)

    def changes_since(self, config: str, then: Provenance) -> list[str]:
        """Why a result does not hold today, if it does not. Only what it rests on is read."""
        adapter = adapter_of(self.workspace, config)
        system = cache(lambda: adapter.fingerprint(self.workspace))
        heading = partial(self.heading, self.compared_to(config))

        def golden() -> str:
            pinned = (own := heading()) and own.info.golden
            if pinned and manifest_of(self.workspace, pinned).hash == pinned.hash:
                return pinned.hash
            return self.golden(config).manifest.hash

        readers: dict[str, Callable[[], str | Unreadable]] = {
            provenance.SYSTEM: lambda: system().reading,
            provenance.CORPUS: lambda: self.corpus.snapshot.id,
            provenance.GOLDEN: golden,
            provenance.JUDGE: lambda: self.scorer.scoring.id,
            provenance.METRICS: lambda: metrics_id(self.scorer.metrics),
            provenance.BASELINE: lambda: (heading() or self.reference(config)).hash,
            provenance.GATES: lambda: self.policy.id,
            provenance.RULINGS: lambda: self.rulings.id,
        }

        def read(part: str) -> str | Unreadable:
            try:
                return readers[part]() if part in readers else file_hash(self.workspace.path(part))
            except (UserError, OSError) as error:
                return Unreadable(str(error))

        parts = {part: read(part) for part in then.parts}
        seen = system() if isinstance(parts.get(provenance.SYSTEM), str) else None
        return Provenance(parts, system=seen).changes_since(then, self.settings.deploy.max_age)

    def outdates(self, verdict: Verdict, *ignored: str) -> list[str]:
        """`changes_since` a verdict, and for a pass, any later run that speaks against it."""
        config, run = verdict.config, run_info(self.store, verdict.run_id)
        then = replace(verdict.provenance, system=run.fingerprint if run else None)
        stop = later_stop(self.store, config, verdict.run_id, then.at) if then.at else None
        return [*self.changes_since(config, then.without(*ignored)), *filter(None, [stop])]

    def _unless_kept(self, name: str, inputs: Callable[[], object], make: Callable[[], T]) -> T:
        if self._kept is None:
            return make()
        with _KEEPING:
            if self._kept.get(name, (None,))[0] != (seen := inputs()):
                self._kept[name] = seen, make()
            value: T = self._kept[name][1]
            return value
