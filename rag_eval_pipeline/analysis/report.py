"""Everything that the report shows."""

from dataclasses import dataclass
from datetime import datetime

from rag_eval_pipeline.analysis.cases import CaseFile, case_files
from rag_eval_pipeline.analysis.history import History, history_of
from rag_eval_pipeline.analysis.leaderboard import Board, boards_of
from rag_eval_pipeline.analysis.run_summary import RunSummary, latest_summary
from rag_eval_pipeline.analysis.types import TypeRow, type_rows
from rag_eval_pipeline.calibration.correction import corrected_rate
from rag_eval_pipeline.calibration.records import calibration_note
from rag_eval_pipeline.domain.base import digest, now
from rag_eval_pipeline.domain.causes import CauseCount
from rag_eval_pipeline.domain.runs import FULL
from rag_eval_pipeline.engine import Engine
from rag_eval_pipeline.gates.diagnosis import count_causes
from rag_eval_pipeline.production.scoring import RECENT
from rag_eval_pipeline.production.trends import Trends, trends_of
from rag_eval_pipeline.store.history import past_runs


@dataclass(frozen=True)
class ConfigReport:
    summary: RunSummary
    causes: tuple[CauseCount, ...]
    cases: list[CaseFile]
    types: list[TypeRow]
    on_judge: list[str]
    """How well the judge of this run agrees with people."""

    @property
    def failed(self) -> int:
        return sum(count.cases for count in self.causes)

    @property
    def label(self) -> str:
        """The verdict, with every doubt about it."""
        verdict, doubts = self.summary.verdict, ", ".join(dict(self.summary.doubts))
        decision = verdict.verdict if verdict else "not gated"
        return f"{decision} ({doubts})" if doubts else decision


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
        return max(self.configs, key=lambda c: c.summary.run.info.created_at, default=None)


def report_of(engine: Engine) -> Report:
    workspace = engine.workspace
    past = past_runs(workspace.store)
    latest = {config: latest_summary(engine, config, past) for config in engine.settings.configs}
    summaries = list(filter(None, latest.values()))
    trends = trends_of(workspace, RECENT.days)
    judges = {digest(run.info.scoring.judge): run.info.scoring.judge for run in past}
    return Report(
        project=workspace.root.name,
        made_at=now(),
        configs=[_config_report(summary) for summary in summaries],
        not_run=[config for config, summary in latest.items() if summary is None],
        boards=boards_of(engine, summaries),
        history=history_of(engine, past),
        trends=trends,
        on_live_judge=calibration_note(workspace, judges.get(trends.judge or "", {})),
    )


def _config_report(summary: RunSummary) -> ConfigReport:
    run, workspace = summary.run, summary.engine.workspace
    before = summary.before.results if summary.before else None
    note = calibration_note(workspace, run.info.scoring.judge)
    own_cases = run.info.scope == FULL and not (summary.verdict and summary.verdict.against)
    corrected = corrected_rate(workspace, run) if own_cases else None
    return ConfigReport(
        summary=summary,
        causes=count_causes(run.results, before, summary.gated),
        cases=case_files(summary),
        types=type_rows(summary),
        on_judge=[text for text in (note, corrected and corrected.summary) if text],
    )
