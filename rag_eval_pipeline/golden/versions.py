"""Frozen golden versions: `golden/vN.jsonl`, and its manifest `golden/vN.json`."""

import json
import re
from collections.abc import Sequence
from functools import partial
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
    validate_lines,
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
    return _load(workspace, _path(workspace, name))


def version_of(workspace: Workspace, manifest: Manifest) -> GoldenSet:
    """The version that a run was on, even if another branch's took its name in a merge."""
    return _load(workspace, _path_of(workspace, manifest))


def manifest_of(workspace: Workspace, manifest: Manifest) -> Manifest:
    """That of `version_of`, without the time that its cases take."""
    return _read(workspace, _path_of(workspace, manifest))[0]


def twin_path(workspace: Workspace, manifest: Manifest) -> Path:
    return golden_folder(workspace) / f"{manifest.name}-{manifest.hash}.json"


def parse_version(path: Path, manifest_text: str, cases_text: str) -> GoldenSet:
    return _with_cases(path, _checked(path, manifest_text, cases_text), cases_text)


def _checked(path: Path, manifest_text: str, cases_text: str) -> Manifest:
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
    return manifest


def content_hash(cases: Sequence[Case]) -> str:
    return digest([to_json(case) for case in cases])


def write_version(workspace: Workspace, golden: GoldenSet) -> None:
    path = golden_folder(workspace) / f"{golden.manifest.name}.json"
    write_lines(path.with_suffix(".jsonl"), map(to_json, golden.cases))
    record = to_json(golden.manifest)
    text = json.dumps({**record, "seal": digest(record)}, indent=2, ensure_ascii=False)
    write_atomically(path, f"{text}\n".encode())


def _path(workspace: Workspace, name: str) -> Path:
    if name not in (names := version_names(workspace)):
        raise UserError(f"There is no golden version '{name}'. {suggest(name, names)}")
    return golden_folder(workspace) / f"{name}.json"


def _path_of(workspace: Workspace, manifest: Manifest) -> Path:
    twin = twin_path(workspace, manifest)
    return twin if twin.exists() else _path(workspace, manifest.name)


def _load(workspace: Workspace, path: Path) -> GoldenSet:
    return _with_cases(path, *_read(workspace, path))


def _read(workspace: Workspace, path: Path) -> tuple[Manifest, str]:
    texts = read_text(path), read_text(path.with_suffix(".jsonl"))
    check = partial(_checked, path, *texts)
    return workspace.cache.kept(f"golden {path.name}", texts, Manifest, check), texts[1]


def _with_cases(path: Path, manifest: Manifest, cases_text: str) -> GoldenSet:
    cases = validate_lines(Case, cases_text, path.with_suffix(".jsonl"))
    return GoldenSet(manifest=manifest, cases=cases)


def _edited(path: Path) -> UserError:
    return UserError(
        f"{path} was edited after it was frozen. Restore it from git. To change a case, "
        "review or import it again and freeze a new version."
    )
