"""A config's result in one line, for the output of `report`."""

from rag_eval_pipeline.analysis.report import ConfigReport
from rag_eval_pipeline.domain.base import Record
from rag_eval_pipeline.domain.causes import CauseCount
from rag_eval_pipeline.domain.verdicts import Decision


class ConfigSummary(Record):
    config: str
    run_id: str
    verdict: Decision | None
    doubts: dict[str, str]
    cases: int
    causes: tuple[CauseCount, ...]

    @property
    def failed(self) -> int:
        return sum(count.cases for count in self.causes)

    @property
    def label(self) -> str:
        doubts = f" ({', '.join(self.doubts)})" if self.doubts else ""
        return f"{self.verdict or 'not gated'}{doubts}"

    @property
    def cells(self) -> tuple[str, ...]:
        most = max(self.causes, key=lambda count: count.cases).cause.label if self.failed else "-"
        return self.config, self.label, f"{self.failed:,} of {self.cases:,}", most


def summary_of(config: ConfigReport) -> ConfigSummary:
    summary = config.summary
    return ConfigSummary(
        config=summary.config,
        run_id=summary.run.info.id,
        verdict=summary.verdict.verdict if summary.verdict else None,
        doubts=dict(summary.doubts),
        cases=len(summary.run.results),
        causes=config.causes,
    )
