"""`baselines/NAME.jsonl`: who promoted a run, when and why; then each case's reply and scores."""

from pathlib import Path

from rag_eval_pipeline.domain.base import Record, digest
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.runs import Baseline, CaseResult, Promotion, Run, RunInfo
from rag_eval_pipeline.domain.text import read_text
from rag_eval_pipeline.store.files import (
    parse_lines,
    to_json,
    validate,
    validate_lines,
    write_lines,
)
from rag_eval_pipeline.store.workspace import Workspace


def baseline_path(workspace: Workspace, config: str) -> Path:
    return workspace.records / "baselines" / f"{config}.jsonl"


class BaselineHeading(Record):
    """A baseline without its results."""

    promotion: Promotion
    info: RunInfo
    hash: str


def load_heading(workspace: Workspace, config: str) -> BaselineHeading | None:
    path = baseline_path(workspace, config)
    return _heading(workspace, path, read_text(path)) if path.exists() else None


def load_baseline(workspace: Workspace, config: str) -> Baseline | None:
    path = baseline_path(workspace, config)
    if not path.exists():
        return None
    heading = _heading(workspace, path, text := read_text(path))
    results = validate_lines(CaseResult, text.lstrip().partition("\n")[2], path)
    run = Run(info=heading.info, results=results)
    return Baseline(promotion=heading.promotion, run=run, hash=heading.hash)


def _heading(workspace: Workspace, path: Path, text: str) -> BaselineHeading:
    def checked() -> BaselineHeading:
        header, *rows = parse_lines(text, path) or [{}]
        seal = header.pop("seal", None)
        if seal != digest(header, rows):
            raise UserError(
                f"{path} was edited, cut short or merged by line. Restore one whole version of it "
                "from git: a baseline moves only by `rag-eval promote`."
            )
        info = validate(RunInfo, header.get("run"), path)
        return BaselineHeading(promotion=validate(Promotion, header, path), info=info, hash=seal)

    return workspace.cache.kept(f"baseline {path.name}", [text], BaselineHeading, checked)


def write_baseline(workspace: Workspace, config: str, promotion: Promotion, run: Run) -> Baseline:
    header = {**to_json(promotion), "run": run.info.model_dump(mode="json")}
    rows = [to_json(result) for result in run.results]
    seal = digest(header, rows)
    write_lines(baseline_path(workspace, config), [{**header, "seal": seal}, *rows])
    return Baseline(promotion=promotion, run=run, hash=seal)
