"""`baselines/NAME.jsonl`: who promoted a run, when and why; then each case's reply and scores."""

from pathlib import Path

from rag_eval_pipeline.domain.base import digest
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.runs import Baseline, CaseResult, Promotion, Run, RunInfo
from rag_eval_pipeline.store.files import read_lines, to_json, validate, write_lines
from rag_eval_pipeline.store.workspace import Workspace


def baseline_path(workspace: Workspace, config: str) -> Path:
    return workspace.records / "baselines" / f"{config}.jsonl"


def load_baseline(workspace: Workspace, config: str) -> Baseline | None:
    path = baseline_path(workspace, config)
    if not path.exists():
        return None
    header, *rows = read_lines(path) or [{}]
    seal = header.pop("seal", None)
    if seal != digest(header, rows):
        raise UserError(
            f"{path} was edited, cut short or merged by line. Restore one whole version of it "
            "from git: a baseline moves only by `rag-eval promote`."
        )
    run = Run(
        info=validate(RunInfo, header.get("run"), path),
        results=tuple(validate(CaseResult, row, path) for row in rows),
    )
    return Baseline(promotion=validate(Promotion, header, path), run=run, hash=seal)


def write_baseline(workspace: Workspace, config: str, promotion: Promotion, run: Run) -> Baseline:
    header = {**to_json(promotion), "run": run.info.model_dump(mode="json")}
    rows = [to_json(result) for result in run.results]
    seal = digest(header, rows)
    write_lines(baseline_path(workspace, config), [{**header, "seal": seal}, *rows])
    return Baseline(promotion=promotion, run=run, hash=seal)
