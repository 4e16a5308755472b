"""`Project`: the public face of the engine, for the command line and for your own code."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import JsonValue

from rag_eval_pipeline.analysis.lookup import ShownCase, show_case
from rag_eval_pipeline.analysis.report import Report, report_of
from rag_eval_pipeline.calibration import calibrating, comparing, correction, labels
from rag_eval_pipeline.diagnostics import checkup, connecting, spread
from rag_eval_pipeline.diagnostics.drill import Drill, drill
from rag_eval_pipeline.diagnostics.forecast import Forecast, forecast
from rag_eval_pipeline.domain.calibration import Calibration
from rag_eval_pipeline.domain.documents import Snapshot
from rag_eval_pipeline.domain.progress import Progress, silent
from rag_eval_pipeline.domain.runs import FULL, Baseline
from rag_eval_pipeline.domain.spending import Meter, Spending
from rag_eval_pipeline.domain.verdicts import Release, Verdict
from rag_eval_pipeline.engine import Engine
from rag_eval_pipeline.evaluation.overview import Overview, overview_of
from rag_eval_pipeline.generation import generating
from rag_eval_pipeline.golden import exporting, freezing, importing, sheets, splits
from rag_eval_pipeline.release import deployment, gating, promotion, pruning
from rag_eval_pipeline.release.scaffold import write_workflow
from rag_eval_pipeline.release.status import ProjectStatus, status_of
from rag_eval_pipeline.settings.template import write_template

if TYPE_CHECKING:
    from rag_eval_pipeline.production.traces import Traces

StrPath = str | PathLike[str]


class Project:
    """A folder with a `rag-eval.yaml`. Each method is a command, and reads the project afresh."""

    def __init__(
        self, root: StrPath = ".", *, progress: Progress = silent, max_cost: float | None = None
    ) -> None:
        """`max_cost` caps, in US dollars, what all its methods together spend on endpoints."""
        self.root = Path(root).resolve()
        self._progress = progress
        self._meter = Meter(max_cost)

    @property
    def spending(self) -> dict[str, Spending]:
        """Calls, tokens and cost so far, by the setting that names the model."""
        return dict(self._meter.spent)

    def init(self, corpus: StrPath | None = None, **endpoint: str | None) -> Path:
        """Write a commented settings file. With a `model` and its keys, RAGAS is the judge."""
        return write_template(self.root, None if corpus is None else Path(corpus), endpoint)

    def connect(
        self,
        url: str,
        *,
        name: str = "app",
        corpus: StrPath | None = None,
        question: str | None = None,
        headers: Mapping[str, str] | None = None,
        model: str | None = None,
        body: JsonValue = None,
        dry_run: bool = False,
    ) -> connecting.Connected:
        """Ask a running service one question, and write the config that reads its reply."""
        return connecting.connect(
            self.root,
            url,
            name,
            corpus=None if corpus is None else Path(corpus),
            question=question,
            headers=headers or {},
            model=model,
            body=body,
            dry_run=dry_run,
        )

    def init_github(self) -> Path:
        """Write a GitHub Actions workflow that gates pull requests and releases."""
        return write_workflow(self._engine().workspace)

    def status(self) -> ProjectStatus:
        return status_of(self._engine(quick=True))

    def snapshot(self) -> Snapshot:
        return self._engine(quick=True).corpus.snapshot

    def generate(self, count: int | None = None) -> generating.Generated:
        """Write candidate cases; by default `golden.questions`, or their share for new text."""
        engine = self._engine()
        return generating.generate(engine.workspace, engine.corpus, count)

    def import_cases(
        self,
        path: StrPath,
        *,
        verified_by: str | None = None,
        chunks: StrPath | None = None,
        skip_faulty: bool = False,
        map: Mapping[str, str] | None = None,
        encoding: str | None = None,
        dry_run: bool = False,
    ) -> importing.Imported:
        """Add cases from a file. With the name of who checked them, they count as reviewed.

        `map` gives a field's column or JMESPath. A system's replies become a recorded config.
        """
        engine = self._engine()
        return importing.import_cases(
            engine.workspace,
            engine.corpus,
            Path(path),
            verified_by,
            chunks=Path(chunks) if chunks else None,
            skip_faulty=skip_faulty,
            fields=map,
            encoding=encoding,
            dry_run=dry_run,
        )

    def export(
        self,
        path: StrPath,
        *,
        golden: str | None = None,
        results: str | None = None,
        columns: exporting.Naming = "rag-eval",
    ) -> exporting.Exported:
        """Write a golden version, or the latest run of the config `results`, for other tools."""
        workspace = self._engine().workspace
        return exporting.export(
            workspace, Path(path), golden=golden, results=results, columns=columns
        )

    def export_review(self, path: StrPath) -> int:
        """Write the cases that wait for review to a spreadsheet, and give their number."""
        return sheets.export_review(self._engine().workspace, Path(path))

    def import_review(self, path: StrPath, *, reviewer: str | None = None) -> int:
        """Save the decisions in a spreadsheet, and give their number."""
        engine = self._engine()
        return sheets.import_review(engine.workspace, engine.corpus, Path(path), reviewer)

    def freeze(self, *, provisional: bool = False) -> freezing.Frozen:
        """Write the next golden version."""
        engine = self._engine(quick=True)
        return freezing.freeze(engine.workspace, engine.corpus, provisional=provisional)

    def check(self, config: str) -> checkup.Checkup:
        """Ask a config five questions, and report mistakes in how it is connected."""
        return checkup.check(self._engine(), config)

    def eval(
        self,
        config: str,
        *,
        golden: str | None = None,
        split: str | None = None,
        resume: bool = False,
    ) -> Overview:
        """Run a config over the golden version that its baseline pins, or over the one named.

        Of a version with splits it reads validation, unless `split` names another.
        """
        engine = self._engine(quick=True)
        cases, scope = engine.golden(config, golden), FULL
        if split:
            cases, scope = splits.open_split(engine.workspace, cases.manifest.name, split, config)
        run = engine.evaluator(config, cases).run(scope, resume=resume)
        return overview_of(
            run, engine.policy.metrics, correction.judge_notes(engine.workspace, run)
        )

    def eval_repeatedly(
        self, config: str, repeat: int, *, golden: str | None = None
    ) -> spread.Repeated:
        """Run a config several times without caches, to see how much its scores move by chance."""
        return spread.evaluate_repeatedly(self._engine(), config, golden, repeat)

    def forecast(self, config: str, *, golden: str | None = None, gate: bool = False) -> Forecast:
        """The calls, tokens and cost that `eval`, or `gate`, would take. It makes no call."""
        return forecast(self._engine(), config, golden=golden, gate=gate)

    def promote(
        self, config: str, *, reason: str | None = None, golden: str | None = None
    ) -> promotion.Promoted:
        """Move the config's baseline. Replacing one needs a pass against it, or a reason."""
        return promotion.promote(self._engine(), config, reason=reason, golden=golden)

    def rescore(self, config: str) -> Baseline:
        """Score the baseline's stored replies with today's judge and metrics, and save that."""
        return promotion.rescore(self._engine(), config)

    def gate(
        self,
        config: str,
        *,
        fast: bool = False,
        only: Literal["retrieval"] | None = None,
        against: str | None = None,
        repeat: int = 1,
        resume: bool = False,
    ) -> Verdict:
        """Evaluate a config and compare it with its baseline. The options are the command's."""
        options = gating.GateOptions(fast, only, against, repeat, resume)
        return gating.gate(self._engine(), config, options)

    def drill(self, config: str) -> Drill:
        """Damage a config's replies on purpose, and find the least that the gate blocks."""
        return drill(self._engine(), config)

    def deploy(
        self, config: str, *, override: str | None = None, verdict: StrPath | None = None
    ) -> Release:
        """Run the deploy command, if the latest verdict, or the file's, is a pass that holds."""
        file = None if verdict is None else Path(verdict)
        return deployment.deploy(self._engine(), config, override=override, verdict_file=file)[0]

    def prune(self, *, dry_run: bool = False) -> pruning.Pruned:
        """Remove the runs older than `retention` that nothing rests on, and shrink the store."""
        return pruning.prune(self._engine(), dry_run=dry_run)

    def report(self) -> Report:
        """What the HTML report is drawn from. It writes no file, and its result is not API."""
        return report_of(self._engine())

    def show(self, case_id: str, *, config: str | None = None) -> ShownCase:
        """One case in a config's latest run, beside the baseline, with the cause if it fails."""
        return show_case(self._engine(quick=True), case_id, config)

    def sample_answers(self, config: str, *, size: int = labels.SAMPLE_SIZE) -> list[labels.Drawn]:
        """Draw answers of the config's latest run at random, for people to label."""
        return labels.draw_from_run(self._engine().workspace, config, size)

    def calibrate_judge(
        self, path: StrPath | None = None, *, map: Mapping[str, str] | None = None
    ) -> Calibration:
        """Measure the judge on labelled replies, by default the project's, and keep the result."""
        return calibrating.calibrate(self._engine().workspace, Path(path) if path else None, map)

    def compare_judges(self, other: str, path: StrPath | None = None) -> comparing.Comparison:
        """Put the judge and another, given as YAML or a file of it, on the same replies."""
        return comparing.compare(self._engine().workspace, other, Path(path) if path else None)

    @property
    def traces(self) -> "Traces":
        """Live traffic, with a method for each `traces` command."""
        from rag_eval_pipeline.production.traces import Traces

        return Traces(self._engine().workspace)

    def _engine(self, *, quick: bool = False) -> Engine:
        engine = Engine.open(self.root, self._progress, self._meter)
        engine.quick = quick
        return engine
