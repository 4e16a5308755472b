"""Everything that the report shows."""

from dataclasses import dataclass
from datetime import datetime

from rag_eval_pipeline.analysis.cases import CaseFile, case_files
from rag_eval_pipeline.analysis.history import History, history_of
from rag_eval_pipeline.analysis.leaderboard import Board, boards_of
from rag_eval_pipeline.analysis.standing import Standing, standings_of
from rag_eval_pipeline.analysis.types import TypeRow, type_rows
from rag_eval_pipeline.calibration.correction import corrected_rate
from rag_eval_pipeline.calibration.records import calibration_note
from rag_eval_pipeline.domain.base import digest, now
from rag_eval_pipeline.domain.causes import CauseCount
from rag_eval_pipeline.domain.runs import FULL
from rag_eval_pipeline.evaluation.diagnosis import count_causes
from rag_eval_pipeline.production.scoring import RECENT
from rag_eval_pipeline.production.trends import Trends, trends_of
from rag_eval_pipeline.release.bench import Bench
from rag_eval_pipeline.store.history import past_runs


@dataclass(frozen=True)
class ConfigReport:
    standing: Standing
    causes: tuple[CauseCount, ...]
    cases: list[CaseFile]
    types: list[TypeRow]
    on_judge: list[str]
    """How well the judge of this run agrees with people."""


@dataclass(frozen=True)
class Report:
    project: str
    made_at: datetime
    configs: list[ConfigReport]
    not_run: list[str]
    boards: list[Board]
    history: History
    trends: Trends
    on_live_judge: str | None

    @property
    def latest(self) -> ConfigReport | None:
        """Of the config that ran last, which is the one that its reader came for."""
        return max(self.configs, key=lambda c: c.standing.run.info.created_at, default=None)


def report_of(bench: Bench) -> Report:
    workspace = bench.workspace
    past = past_runs(workspace.store)
    standings = standings_of(bench, past)
    ran = {standing.config for standing in standings}
    trends = trends_of(workspace, RECENT.days)
    judges = {digest(run.info.scoring.judge): run.info.scoring.judge for run in past}
    return Report(
        project=workspace.root.name,
        made_at=now(),
        configs=[_config_report(standing) for standing in standings],
        not_run=[config for config in workspace.settings.configs if config not in ran],
        boards=boards_of(bench, standings),
        history=history_of(bench, past),
        trends=trends,
        on_live_judge=calibration_note(workspace, judges.get(trends.judge or "", {})),
    )


def _config_report(standing: Standing) -> ConfigReport:
    run, workspace = standing.run, standing.bench.workspace
    before = standing.before.results if standing.before else None
    note = calibration_note(workspace, run.info.scoring.judge)
    own_cases = run.info.scope == FULL and not (standing.verdict and standing.verdict.against)
    corrected = corrected_rate(workspace, run) if own_cases else None
    return ConfigReport(
        standing=standing,
        causes=count_causes(run.results, before, standing.gated),
        cases=case_files(standing),
        types=type_rows(standing),
        on_judge=[text for text in (note, corrected and corrected.summary) if text],
    )
