"""Everything that the report shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from rag_eval_pipeline.analysis.cases import CaseFile, case_files
from rag_eval_pipeline.analysis.history import History, history_of
from rag_eval_pipeline.analysis.leaderboard import Board, boards_of
from rag_eval_pipeline.analysis.run_summary import RunSummary, latest_summary
from rag_eval_pipeline.analysis.types import TypeRow, type_rows
from rag_eval_pipeline.calibration.correction import corrected_rate
from rag_eval_pipeline.calibration.labels import read_labels
from rag_eval_pipeline.calibration.records import calibration_note
from rag_eval_pipeline.domain.base import digest, now
from rag_eval_pipeline.domain.causes import CauseCount
from rag_eval_pipeline.domain.runs import FULL
from rag_eval_pipeline.engine import Engine
from rag_eval_pipeline.gates.outcomes import count_causes
from rag_eval_pipeline.production.scoring import RECENT
from rag_eval_pipeline.production.trends import Trends, trends_of
from rag_eval_pipeline.store.history import PastRun, past_runs
from rag_eval_pipeline.store.runs import load_run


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
        boards=boards_of(engine, [full for s in summaries if (full := _latest_full(s, past))]),
        history=history_of(engine, past),
        trends=trends,
        on_live_judge=calibration_note(workspace, judges.get(trends.judge or "", {})),
    )


def _latest_full(summary: RunSummary, past: Sequence[PastRun]) -> RunSummary | None:
    if summary.run.info.scope == FULL:
        return summary
    return latest_summary(summary.engine, summary.config, [r for r in past if r.info.scope == FULL])


def _config_report(summary: RunSummary) -> ConfigReport:
    info, workspace = summary.run.info, summary.engine.workspace
    note, corrected = calibration_note(workspace, info.scoring.judge), None
    own_cases = info.scope == FULL and not (summary.verdict and summary.verdict.against)
    if own_cases and read_labels(workspace):
        # Labels are drawn from one stored run, and measure the judge's scores without rulings.
        corrected = corrected_rate(workspace, load_run(workspace.store, info))
    return ConfigReport(
        summary=summary,
        causes=count_causes(list(summary.outcomes.values()), compared=bool(summary.before)),
        cases=case_files(summary),
        types=type_rows(summary),
        on_judge=[text for text in (note, corrected and corrected.summary) if text],
    )
