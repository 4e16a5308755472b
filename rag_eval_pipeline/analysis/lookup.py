"""`show`: one case, in the run that its reader most likely means."""

from datetime import datetime
from itertools import chain
from typing import Literal

from rag_eval_pipeline.analysis.cases import CaseFile, case_file
from rag_eval_pipeline.analysis.run_summary import RunSummary, latest_summary, summary_of_one
from rag_eval_pipeline.domain.base import SCHEMA_VERSION, Record
from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.errors import UserError, suggest
from rag_eval_pipeline.engine import Engine
from rag_eval_pipeline.golden.splits import note_test_use
from rag_eval_pipeline.golden.versions import latest_version
from rag_eval_pipeline.store.history import past_runs

_FEW = 12


class ShownRun(Record):
    config: str
    run_id: str
    evaluated_at: datetime
    golden: str
    compared_to: str | None
    doubts: dict[str, str]


class ShownCase(Record):
    """`run` and `result` are None for a case that the latest run did not ask."""

    format: Literal["rag-eval/case"] = "rag-eval/case"
    schema_version: int = SCHEMA_VERSION
    case: Case
    run: ShownRun | None = None
    result: CaseFile | None = None


def show_case(engine: Engine, case_id: str, config: str | None = None) -> ShownCase:
    """In the latest run of `config`; by default, of the config that ran last."""
    past = past_runs(engine.store)
    if config is not None:
        engine.workspace.config(config)
    else:
        ran = (run.info.config for run in reversed(past))
        config = next((name for name in ran if name in engine.settings.configs), None)
    newest, cases = [run for run in past if run.info.config == config][-1:], dict[str, Case]()
    summaries = chain(
        (summary_of_one(engine, run, case_id) for run in newest),
        # The very newest run may be a trial on other cases, which `latest_summary` would pass over.
        (latest_summary(engine, config, runs) for runs in (newest, past) if config),
    )
    for summary in filter(None, summaries):
        cases |= summary.cases
        if case_id in summary.results:
            file = case_file(summary, case_id)
            note_test_use(engine.workspace, "show", summary.golden, [file.case], summary.config)
            return ShownCase(case=file.case, run=_described(summary), result=file)
    if golden := latest_version(engine.workspace):
        cases = {case.id: case for case in golden.cases} | cases
    if case_id not in cases:
        hint = suggest(case_id, cases)
        if hint.count(",") > _FEW:
            hint = "`rag-eval report` lists the cases that fail."
        raise UserError(f"There is no golden case '{case_id}'. {hint}")
    if golden:
        note_test_use(engine.workspace, "show", golden, [cases[case_id]])
    return ShownCase(case=cases[case_id])


def _described(summary: RunSummary) -> ShownRun:
    info = summary.run.info
    return ShownRun(
        config=info.config,
        run_id=info.id,
        evaluated_at=info.created_at,
        golden=info.golden.name,
        compared_to=summary.before.info.config if summary.before else None,
        doubts=dict(summary.doubts),
    )
