"""A project as it stands today: the corpus, rules, judge and baselines that a command uses."""

from functools import cached_property

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.corpus.snapshots import take_snapshot
from rag_eval_pipeline.domain.cases import GoldenSet, Manifest
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.runs import Baseline
from rag_eval_pipeline.domain.verdicts import Basis
from rag_eval_pipeline.evaluation.evaluator import Evaluator
from rag_eval_pipeline.evaluation.scorer import Scorer
from rag_eval_pipeline.gates.policy import Policy
from rag_eval_pipeline.golden.versions import latest_version, load_version
from rag_eval_pipeline.store.baselines import load_baseline
from rag_eval_pipeline.store.workspace import Workspace
from rag_eval_pipeline.systems.fingerprints import fingerprint_of


class Engine:
    """Reads each thing at most once, so make a new one for each command."""

    def __init__(self, workspace: Workspace, policy: Policy | None = None) -> None:
        self.workspace = workspace
        self.policy = policy or Policy(workspace.settings, workspace.source)
        self.scorer = Scorer(workspace, self.policy.metrics)
        self._baselines: dict[str, Baseline | None] = {}

    @cached_property
    def corpus(self) -> Corpus:
        return take_snapshot(self.workspace)

    def baseline(self, config: str) -> Baseline | None:
        """The config's own baseline."""
        if config not in self._baselines:
            self._baselines[config] = load_baseline(self.workspace, config)
        return self._baselines[config]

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
        golden = load_version(self.workspace, manifest.name)
        if golden.manifest.hash != manifest.hash:
            raise UserError(
                f"The baseline was made on another golden/{manifest.name}.jsonl than this one. "
                "Restore that version from git."
            )
        return golden.gated

    def evaluator(self, config: str, golden: GoldenSet | None = None) -> Evaluator:
        self.workspace.config(config)
        golden = golden or self.golden(config)
        baseline = self.reference_if_any(config)
        return Evaluator(self.workspace, config, self.corpus, golden, self.scorer, baseline)

    def fingerprint(self, config: str) -> str:
        return fingerprint_of(self.workspace, self.workspace.config(config)).id

    def basis(self, config: str) -> Basis:
        """What a verdict given now would rest on."""
        return Basis(
            fingerprint=self.fingerprint(config),
            corpus=self.corpus.snapshot.id,
            golden=self.golden(config).manifest.hash,
            judge=self.scorer.scoring.id,
            baseline=self.reference(config).hash,
            gates=self.policy.id,
        )
