"""`--against`: a branch supplies the system and the corpus, and a git ref all that grades them."""

import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.provenance import changed_keys
from rag_eval_pipeline.domain.rulings import Ruling, Rulings
from rag_eval_pipeline.domain.runs import Baseline
from rag_eval_pipeline.engine import Engine, ProjectSettings
from rag_eval_pipeline.gates.policy import Policy
from rag_eval_pipeline.golden.versions import (
    golden_folder,
    latest_version,
    twin_path,
    version_names,
    version_of,
)
from rag_eval_pipeline.settings.loading import FILE_NAME, load_settings
from rag_eval_pipeline.store.baselines import baseline_path, load_baseline
from rag_eval_pipeline.store.git import (
    GitError,
    ask_git,
    export,
    git,
    matches_commit,
    resolve_commit,
)
from rag_eval_pipeline.store.rulings import load_rulings
from rag_eval_pipeline.store.workspace import Workspace

# Named this way round, so that a setting added later is the ref's unless someone decides otherwise.
_UNDER_TEST = {"corpus", "configs"}
_NOT_GRADING = {"generator", "deploy", "production", "settle_seconds", "sensors", "execution"}
_RULINGS_SHOWN = 50
_RECORDS = ("golden", "baselines")
_ALL_BUT_RECORDS = (".", *(f":(exclude){name}" for name in _RECORDS))


@dataclass(frozen=True)
class BaseRef:
    """What a gate run is held to, and what its reader should know about that."""

    engine: Engine
    notes: tuple[str, ...] = ()
    accepted: str | None = None


@contextmanager
def base_ref_at(engine: Engine, ref: str, config: str) -> Iterator[BaseRef]:
    """The ref's baseline, golden version, judge, gates and limits, around the branch's config."""
    (branch := engine.workspace).config(config)
    commit = _commit(branch.root, ref)
    with TemporaryDirectory(prefix="rag-eval-") as scratch:
        base = _open_at(branch, ref, commit, Path(scratch).resolve())
        # A config that the ref knows cannot pick an easier baseline.
        chooser = base if config in base.settings.configs else branch
        owner = chooser.config(config).compare_to or config
        tested = branch.config(config).model_copy(update={"compare_to": owner})
        settings = base.settings.model_copy(
            update={"corpus": branch.settings.corpus, "configs": {config: tested}}
        )
        ours, theirs = load_baseline(branch, owner), load_baseline(base, owner)
        notes, accepted = [], None
        settled = load_rulings(base).all
        added = [ruling for ruling in engine.rulings.all if ruling not in settled]
        if ours and (theirs is None or ours.promotion.at > theirs.promotion.at):
            if fault := _fault_of(ours, branch, theirs, base):
                notes.append(f"This branch's newer baseline was not used: {fault}.")
            else:
                accepted = _adopt(ours, branch, theirs, base, owner)
        if not (theirs or accepted):
            raise UserError(
                f"'{owner}' has no baseline at {ref}. Give this branch's a reason, with `rag-eval "
                f"promote {owner} --reason TEXT`, or set `compare_to`. {' '.join(notes)}".strip()
            )
        taken = "judge and gates" if accepted else "baseline, cases, judge and gates"
        notes.insert(0, f"The {taken} are those of {ref} ({commit[:7]}).")
        if ignored := _ignored_settings(base, branch, config):
            notes.append(f"This branch changes {', '.join(ignored)}; that counts once merged.")
        _check_model_folders(base, ref, commit)
        with _plugins_from(base, commit):
            engine = Engine(replace(base, settings=settings), Policy(base.settings, base.source))
            engine.rulings = Rulings([*settled, *added])
            yield BaseRef(engine, tuple(notes), " ".join(_announced(accepted, added)) or None)


def _announced(accepted: str | None, added: list[Ruling]) -> Iterator[str]:
    """All that the branch decided for itself, whether or not this run has those replies."""
    if accepted:
        yield accepted
    if added:
        yield f"Rulings that this branch adds: {len(added)}."
        # Those against the judge come first.
        yield from map(str, sorted(added, key=lambda r: not r.overrules)[:_RULINGS_SHOWN])


def _commit(root: Path, ref: str) -> str:
    try:
        ask_git(root, "rev-parse", "--git-dir")
    except GitError as error:
        raise UserError(f"--against needs git, and a repository at {root}. {error}") from None
    if (commit := resolve_commit(root, ref)) is None:
        remote = resolve_commit(root, f"origin/{ref}")
        fix = f"Did you mean 'origin/{ref}'?" if remote else "Check its spelling, or fetch it."
        raise UserError(f"git knows no commit '{ref}' here. {fix}")
    return commit


def _open_at(branch: Workspace, ref: str, commit: str, folder: Path) -> Workspace:
    """The ref's settings and records. Its root, and so its store and cache, stay the branch's."""
    exported = export(branch.root, commit, [FILE_NAME, *_RECORDS], folder)
    if not exported or not (folder / FILE_NAME).is_file():
        raise UserError(
            f"This project has no {FILE_NAME} at {ref}. Merge the settings, golden/ and "
            "baselines/ first; until then, run the gate without --against."
        )
    try:
        settings, source = load_settings(folder / FILE_NAME, ProjectSettings, branch.root)
    except UserError as error:
        raise UserError(str(error).replace(str(folder / FILE_NAME), f"{ref}:{FILE_NAME}")) from None
    source = replace(source, path=Path(f"{ref}:{FILE_NAME}"))
    return replace(branch, settings=settings, source=source, records=folder)


def _ignored_settings(base: Workspace, branch: Workspace, config: str) -> list[str]:
    old, new = (w.settings.model_dump(exclude=_UNDER_TEST | _NOT_GRADING) for w in (base, branch))
    names = list(changed_keys(old, new))
    known = base.settings.configs.get(config)
    if known and known.compare_to != branch.config(config).compare_to:
        names.append("compare_to")
    return [f"`{name}`" for name in names]


def _fault_of(
    ours: Baseline, branch: Workspace, theirs: Baseline | None, base: Workspace
) -> str | None:
    """A reason accepts a drop, or newer cases. It does not undo cases that the ref has gained."""
    if not ours.promotion.reason:
        return "it carries no reason"
    newest = None if theirs else latest_version(base)
    due = theirs.run.info.golden if theirs else newest and newest.manifest
    names = version_names(branch)
    lineage = names[: names.index(own) + 1] if (own := ours.run.info.golden.name) in names else []
    if due and not (due.name in lineage and version_of(branch, due).manifest.hash == due.hash):
        return f"its cases do not build on the ref's golden {due.name}. Merge, and promote again"
    return None


def _adopt(
    ours: Baseline, branch: Workspace, theirs: Baseline | None, base: Workspace, owner: str
) -> str:
    """Put the branch's baseline and its cases in the ref's place, and tell who said what."""
    golden = ours.run.info.golden
    stems = (golden.name, twin_path(branch, golden).stem)
    versions = (file for stem in stems for file in golden_folder(branch).glob(f"{stem}.json*"))
    files = [baseline_path(branch, owner), *versions]
    for folder in (base.records / name for name in _RECORDS):
        # Emptied first: through a link, a copy would land outside.
        if folder.is_dir() and not folder.is_symlink():
            shutil.rmtree(folder)
        folder.unlink(missing_ok=True)
        folder.mkdir()
    for file in files:
        shutil.copyfile(file, base.records / file.relative_to(branch.records))
    moved = theirs and theirs.run.info.golden.hash != golden.hash
    cases = f" and its cases to golden {golden.name}" if moved else ""
    return (
        f"{ours.promotion.by} moved the baseline of {owner}{cases} on this branch, "
        f"with the reason: {ours.promotion.reason}"
    )


def _check_model_folders(base: Workspace, ref: str, commit: str) -> None:
    for model in _grading_values(base, "model"):
        tracked = git(base.root, "ls-tree", commit, "--", model)
        if tracked and not matches_commit(base.path(model), commit):
            raise UserError(
                f"This branch changes the model in {model}, so the judge of {ref} is not at hand. "
                "Put the new model in a folder of its own."
            )


@contextmanager
def _plugins_from(base: Workspace, commit: str) -> Iterator[None]:
    """While this lasts, a judge or metric of the user's own is the ref's code.

    Those load from `records`. The branch's versions of their modules are set aside meanwhile, and
    the ref's are forgotten afterwards, since one process may run several gates.
    """
    targets = _grading_values(base, "target")
    if targets and not export(base.root, commit, _ALL_BUT_RECORDS, base.records):
        raise UserError(f"git cannot read the project's files at {commit[:7]}. Fetch them.")
    folders = [base.records, base.records / "src"]
    at_ref = {path.stem for folder in folders for path in folder.glob("*")}
    own = at_ref & {re.split(r"[.:]", target)[0] for target in targets}
    hidden = {n: sys.modules.pop(n) for n in list(sys.modules) if n.partition(".")[0] in own}
    sys.path[:0] = added = list(map(str, folders))
    try:
        yield
    finally:
        sys.path[:] = [entry for entry in sys.path if entry not in added]
        for name, module in list(sys.modules.items()):
            file = str(getattr(module, "__dict__", {}).get("__file__"))
            if name.partition(".")[0] in own or file.startswith(added[0]):
                del sys.modules[name]
        sys.modules.update(hidden)


def _grading_values(base: Workspace, key: str) -> list[str]:
    """What the judge and the user's own metrics set `key` to."""
    sections = [base.settings.judge, *base.settings.custom_metrics.values()]
    return [value for section in sections if (value := getattr(section, key, None))]
