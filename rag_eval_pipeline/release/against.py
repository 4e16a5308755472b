"""`--against`: a branch supplies the system and the corpus, and a git ref all that grades them."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.gates.policy import Policy
from rag_eval_pipeline.golden.versions import golden_folder
from rag_eval_pipeline.release.baselines import baseline_path, load_baseline
from rag_eval_pipeline.release.bench import Bench
from rag_eval_pipeline.release.differences import changed_keys
from rag_eval_pipeline.settings.loading import FILE_NAME, load_settings
from rag_eval_pipeline.store.git import export, git, matches_commit, resolve_commit
from rag_eval_pipeline.store.workspace import Workspace

# Named this way round, so that a setting added later is the ref's unless someone decides otherwise.
_UNDER_TEST = {"corpus", "configs"}
_NOT_GRADING = {"generator", "deploy", "production", "settle_seconds"}


@dataclass(frozen=True)
class Standard:
    """What a gate run is held to, and what its reader should know about that."""

    bench: Bench
    notes: tuple[str, ...] = ()
    accepted: str | None = None


@contextmanager
def standard_at(branch: Workspace, ref: str, config: str) -> Iterator[Standard]:
    """The ref's baseline, golden version, judge, gates and limits, around the branch's config."""
    branch.config(config)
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
        notes = [f"The baseline, cases, judge and gates are those of {ref} ({commit[:7]})."]
        if ignored := _ignored_settings(base, branch, config):
            notes.append(f"This branch changes {', '.join(ignored)}; that counts once merged.")
        accepted = _adopt_baseline(base, branch, owner)
        ours, theirs = load_baseline(branch, owner), load_baseline(base, owner)
        if theirs is None:
            raise UserError(
                f"'{owner}' has no baseline at {ref}. Give this branch's a reason, with "
                f"`rag-eval promote {owner} --reason TEXT`, or set `compare_to`."
            )
        if ours and ours.promotion.at > theirs.promotion.at:
            notes.append("This branch's newer baseline was not used: it carries no reason.")
        _check_judge_folder(base, branch, ref, commit)
        with _plugins_from(base, branch, commit):
            bench = Bench(replace(base, settings=settings), Policy(base.settings, base.source))
            yield Standard(bench, tuple(notes), accepted)


def _commit(root: Path, ref: str) -> str:
    if git(root, "rev-parse", "--git-dir") is None:
        raise UserError(f"--against needs git, and a repository; {root} is not in one.")
    if (commit := resolve_commit(root, ref)) is None:
        remote = resolve_commit(root, f"origin/{ref}")
        fix = f"Did you mean 'origin/{ref}'?" if remote else "Check its spelling, or fetch it."
        raise UserError(f"git knows no commit '{ref}' here. {fix}")
    return commit


def _open_at(branch: Workspace, ref: str, commit: str, folder: Path) -> Workspace:
    """The ref's settings and records. Its root, and so its store and cache, stay the branch's."""
    exported = export(branch.root, commit, [FILE_NAME, "golden", "baselines"], folder)
    if not exported or not (folder / FILE_NAME).is_file():
        raise UserError(
            f"This project has no {FILE_NAME} at {ref}. Merge the settings, golden/ and "
            "baselines/ first; until then, run the gate without --against."
        )
    try:
        settings, source = load_settings(folder / FILE_NAME)
    except UserError as error:
        raise UserError(str(error).replace(str(folder / FILE_NAME), f"{ref}:{FILE_NAME}")) from None
    source = replace(source, path=Path(f"{ref}:{FILE_NAME}"))
    return replace(branch, settings=settings, source=source, records=folder)


def _ignored_settings(base: Workspace, branch: Workspace, config: str) -> list[str]:
    old, new = (w.settings.model_dump(exclude=_UNDER_TEST | _NOT_GRADING) for w in (base, branch))
    names = changed_keys(old, new)
    known = base.settings.configs.get(config)
    if known and known.compare_to != branch.config(config).compare_to:
        names.append("compare_to")
    return [f"`{name}`" for name in names]


def _adopt_baseline(base: Workspace, branch: Workspace, owner: str) -> str | None:
    """Take over the branch's baseline if it is newer and says why, and tell who said what."""
    ours, theirs = load_baseline(branch, owner), load_baseline(base, owner)
    if not (ours and ours.promotion.reason):
        return None
    if theirs and ours.promotion.at <= theirs.promotion.at:
        return None
    golden = ours.run.info.golden
    files = [baseline_path(branch, owner), *golden_folder(branch).glob(f"{golden.name}.json*")]
    for file in files:
        copy = base.records / file.relative_to(branch.records)
        copy.parent.mkdir(exist_ok=True)
        copy.unlink(missing_ok=True)  # were it a link, the copy would land outside
        shutil.copyfile(file, copy)
    moved = theirs and theirs.run.info.golden.hash != golden.hash
    cases = f" and its cases to golden {golden.name}" if moved else ""
    return (
        f"{ours.promotion.by} moved the baseline of {owner}{cases} on this branch, "
        f"with the reason: {ours.promotion.reason}"
    )


def _check_judge_folder(base: Workspace, branch: Workspace, ref: str, commit: str) -> None:
    judge = base.settings.judge
    if judge.kind != "local" or not git(branch.root, "ls-tree", commit, "--", judge.model):
        return
    if not matches_commit(branch.path(judge.model), commit):
        raise UserError(
            f"This branch changes the judge's model in {judge.model}, so the judge of {ref} is "
            "not at hand. Put the new model in a folder of its own."
        )


@contextmanager
def _plugins_from(base: Workspace, branch: Workspace, commit: str) -> Iterator[None]:
    """While this lasts, a judge or metric of the user's own is imported from the ref's code."""
    grading = base.settings.model_dump(exclude=_UNDER_TEST | _NOT_GRADING)
    if not (packages := {target.split(":")[0].split(".")[0] for target in _targets(grading)}):
        yield
        return
    code = base.records / "code"
    if not export(branch.root, commit, ["."], code):
        raise UserError(f"git cannot read the project's files at {commit[:7]}. Fetch them.")
    folders = [str(folder) for folder in (code, code / "src")]
    names = (path.stem for folder in folders for path in Path(folder).glob("*"))
    own = packages.intersection(names)
    hidden = {
        name: sys.modules.pop(name) for name in list(sys.modules) if name.split(".")[0] in own
    }
    path = list(sys.path)
    sys.path[:0] = [*folders, str(branch.root)]
    try:
        yield
    finally:
        sys.path[:] = path
        for name, module in list(sys.modules.items()):
            if name.split(".")[0] in own or str(vars(module).get("__file__")).startswith(
                folders[0]
            ):
                del sys.modules[name]
        sys.modules.update(hidden)


def _targets(settings: object) -> Iterator[str]:
    """Every `target` among nested settings."""
    if isinstance(settings, dict):
        if isinstance(target := settings.get("target"), str):
            yield target
        settings = list(settings.values())
    if isinstance(settings, list | tuple):
        for item in settings:
            yield from _targets(item)
