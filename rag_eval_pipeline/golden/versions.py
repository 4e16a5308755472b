"""Frozen golden versions: `golden/vN.jsonl`, and its manifest `golden/vN.json`."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from rag_eval_pipeline.domain.base import digest
from rag_eval_pipeline.domain.cases import Case, GoldenSet, Manifest
from rag_eval_pipeline.domain.errors import UserError, suggest
from rag_eval_pipeline.domain.text import read_text
from rag_eval_pipeline.store.files import (
    parse_json,
    parse_lines,
    to_json,
    validate,
    write_atomically,
    write_lines,
)
from rag_eval_pipeline.store.logs import CONFLICT_MARK
from rag_eval_pipeline.store.workspace import Workspace


def golden_folder(workspace: Workspace) -> Path:
    return workspace.records / "golden"


def version_names(workspace: Workspace) -> list[str]:
    """Oldest first. A version exists once its manifest does."""
    stems = (path.stem for path in golden_folder(workspace).glob("v*.json"))
    return sorted((s for s in stems if re.fullmatch(r"v\d+", s)), key=lambda s: int(s[1:]))


def next_name(workspace: Workspace) -> str:
    names = version_names(workspace)
    return f"v{int(names[-1][1:]) + 1 if names else 1}"


def latest_version(workspace: Workspace) -> GoldenSet | None:
    names = version_names(workspace)
    return load_version(workspace, names[-1]) if names else None


def load_version(workspace: Workspace, name: str) -> GoldenSet:
    """A version, unless either of its files was edited after it was frozen."""
    if name not in (names := version_names(workspace)):
        raise UserError(f"There is no golden version '{name}'. {suggest(name, names)}")
    return _load(golden_folder(workspace) / f"{name}.json")


def version_of(workspace: Workspace, manifest: Manifest) -> GoldenSet:
    """The version that a run was on, even if another branch's took its name in a merge."""
    path = twin_path(workspace, manifest)
    return _load(path) if path.exists() else load_version(workspace, manifest.name)


def twin_path(workspace: Workspace, manifest: Manifest) -> Path:
    return golden_folder(workspace) / f"{manifest.name}-{manifest.hash}.json"


def parse_version(path: Path, manifest_text: str, cases_text: str) -> GoldenSet:
    cases_path, name = path.with_suffix(".jsonl"), path.stem.partition("-")[0]
    if CONFLICT_MARK.search(manifest_text):
        raise UserError(
            f"Two branches both froze {name}. Run `rag-eval freeze`, which keeps the cases of both."
        )
    record = parse_json(manifest_text, str(path))
    if record.pop("seal", None) != digest(record) or record.get("name") != name:
        raise _edited(path)
    manifest, lines = validate(Manifest, record, path), parse_lines(cases_text, cases_path)
    if digest(lines) != manifest.hash:
        raise _edited(cases_path)
    return GoldenSet(manifest=manifest, cases=tuple(validate(Case, c, cases_path) for c in lines))


def content_hash(cases: Sequence[Case]) -> str:
    return digest([to_json(case) for case in cases])


def write_version(workspace: Workspace, golden: GoldenSet) -> None:
    path = golden_folder(workspace) / f"{golden.manifest.name}.json"
    write_lines(path.with_suffix(".jsonl"), map(to_json, golden.cases))
    record = to_json(golden.manifest)
    text = json.dumps({**record, "seal": digest(record)}, indent=2, ensure_ascii=False)
    write_atomically(path, f"{text}\n".encode())


def _load(path: Path) -> GoldenSet:
    return parse_version(path, read_text(path), read_text(path.with_suffix(".jsonl")))


def _edited(path: Path) -> UserError:
    return UserError(
        f"{path} was edited after it was frozen. Restore it from git. To change a case, "
        "review or import it again and freeze a new version."
    )
