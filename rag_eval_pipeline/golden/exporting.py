"""Golden sets and results in formats that other tools read."""

import io
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from rag_eval_pipeline.domain.base import SCHEMA_VERSION, Record
from rag_eval_pipeline.domain.cases import Case, GoldenSet
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.replies import Reply
from rag_eval_pipeline.domain.runs import CaseResult, Run
from rag_eval_pipeline.golden.splits import note_test_use
from rag_eval_pipeline.golden.versions import latest_version, load_version, version_of
from rag_eval_pipeline.store.files import write_atomically, write_lines
from rag_eval_pipeline.store.runs import latest_full_run, load_run
from rag_eval_pipeline.store.tree import note_output
from rag_eval_pipeline.store.workspace import Workspace
from rag_eval_pipeline.tables.writing import ALTERED, FORMULA, csv_bytes

Naming = Literal["rag-eval", "ragas", "deepeval"]
Line = dict[str, Any]

_SUFFIXES = (".csv", ".parquet", ".jsonl", "")
_THEIR_NAMES: dict[Naming, dict[str, str]] = {
    "rag-eval": {},
    "ragas": {
        "question": "user_input",
        "quotes": "reference_contexts",
        "answer": "response",
        "contexts": "retrieved_contexts",
    },
    "deepeval": {
        "question": "input",
        "reference": "expected_output",
        "quotes": "context",
        "answer": "actual_output",
        "contexts": "retrieval_context",
    },
}


class Exported(Record):
    path: Path
    rows: int
    golden: str
    run_id: str | None = None


def export(
    workspace: Workspace,
    path: Path,
    *,
    golden: str | None = None,
    results: str | None = None,
    columns: Naming = "rag-eval",
) -> Exported:
    """Write a golden version, or the latest full run of the config `results`, a row per case."""
    if path.suffix.lower() not in _SUFFIXES:
        raise UserError(
            f"Cannot write {path}: end its name in .csv, .parquet or .jsonl, "
            "or give it no ending for a Hugging Face dataset."
        )
    if path.exists():
        raise UserError(f"{path} exists. Remove it or choose another name.")
    version = load_version(workspace, golden) if golden else None
    run = _latest_run(workspace, results, version) if results else None
    version = version_of(workspace, run.info.golden) if run else version
    if (version := version or latest_version(workspace)) is None:
        raise UserError("There is no golden version to export. Run `rag-eval freeze`.")
    if run:
        cases = {case.id: case for case in version.cases}
        origin = {"config": run.info.config, "run_id": run.info.id}
        lines = [_result_line(result, cases[result.case_id]) | origin for result in run.results]
    else:
        note_test_use(workspace, "export", version, version.cases)
        lines = [case.model_dump(mode="json") | _lists(case) for case in version.cases]
    stamp = {"golden": version.manifest.label, "schema_version": SCHEMA_VERSION}
    names = _THEIR_NAMES[columns]
    lines = [{names.get(k, k): v for k, v in (line | stamp).items()} for line in lines]
    _write(path, lines, columns)
    note_output(workspace, path)
    run_id = run.info.id if run else None
    return Exported(path=path, rows=len(lines), golden=version.manifest.label, run_id=run_id)


def _latest_run(workspace: Workspace, config: str, version: GoldenSet | None) -> Run:
    workspace.config(config)
    info = latest_full_run(workspace.store, config, version.manifest.hash if version else None)
    if info is None:
        on = f" --golden {version.manifest.name}" if version else ""
        raise UserError(f"'{config}' has no results to export. Run `rag-eval eval {config}{on}`.")
    return load_run(workspace.store, info)


def _lists(case: Case) -> Line:
    """Every row has them, since the first row names a table's columns."""
    quotes = [item.quote for item in case.relevant_evidence if item.quote]
    return {
        "history": case.messages[:-1],
        "vars": json.dumps(case.vars, ensure_ascii=False),  # Parquet needs one shape a column
        "tags": list(case.tags),
        "alternatives": list(case.alternatives),
        "quotes": quotes,
    }


def _result_line(result: CaseResult, case: Case) -> Line:
    """Each score comes with its status, so that a failure cannot pass for a missing value."""
    reply = result.attempt.reply or Reply(contexts=())
    line = case.model_dump(include={"id", "question", "reference", "type"}) | {
        **_lists(case),
        "answer": reply.answer,
        "contexts": list(reply.passages),
        "abstained": result.abstained,
        "error": result.attempt.error,
        "weight": result.weight,
    }
    for metric, score in result.scores.items():
        line |= {metric: score.value, f"{metric}_status": score.status.value}
    return line


def _write(path: Path, lines: Sequence[Line], columns: Naming) -> None:
    match path.suffix.lower():
        case ".jsonl":
            write_lines(path, lines)
        case ".csv":
            flat = ({name: _flat(name, value) for name, value in line.items()} for line in lines)
            # Another tool would take the apostrophe before 007 for part of the text.
            guarded = ALTERED if columns == "rag-eval" else FORMULA
            write_atomically(path, csv_bytes(list(lines[0]), flat, guarded))
        case ".parquet":
            import pyarrow as pa
            import pyarrow.parquet as pq

            pq.write_table(pa.Table.from_pylist(lines), file := io.BytesIO())
            write_atomically(path, file.getvalue())
        case _:
            import datasets

            datasets.disable_progress_bars()
            datasets.Dataset.from_list(lines).save_to_disk(str(path))


def _flat(name: str, value: Any) -> object:
    if name in ("context", "retrieval_context"):  # DeepEval splits these at every bar
        return "|".join(text.replace("|", "¦") for text in value)
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value
