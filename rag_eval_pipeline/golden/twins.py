"""Two branches froze versions of one name, and git has left both in its files."""

from collections.abc import Iterator
from pathlib import Path

from rag_eval_pipeline.domain.cases import GoldenSet
from rag_eval_pipeline.domain.text import read_text
from rag_eval_pipeline.golden import versions
from rag_eval_pipeline.golden.fields import differing
from rag_eval_pipeline.golden.pending import (
    CARRIED,
    Candidate,
    Change,
    Decision,
    Freeze,
    append_pending,
    read_pending,
)
from rag_eval_pipeline.store.files import write_atomically
from rag_eval_pipeline.store.logs import CONFLICT_MARK
from rag_eval_pipeline.store.workspace import Workspace


def settle_twin_versions(workspace: Workspace) -> bool:
    """The earlier keeps its name, and what the later took in is pending again. True if any was.

    The later is kept under its hash, since a baseline may pin it.
    """
    paths = (
        versions.golden_folder(workspace) / f"{n}.json" for n in versions.version_names(workspace)
    )
    merged = [path for path in paths if CONFLICT_MARK.search(read_text(path))]
    for path in merged:
        texts = zip(_sides(path), _sides(path.with_suffix(".jsonl")), strict=True)
        sides = [(versions.parse_version(path, *side), side) for side in texts]
        (_, kept), (later, aside) = sorted(sides, key=lambda side: side[0].manifest.frozen_at)
        freezes = {entry.at for entry in read_pending(workspace) if isinstance(entry, Freeze)}
        if later.manifest.frozen_at not in freezes:
            append_pending(workspace, _restated(workspace, later))
        for target, (manifest, cases) in (
            (versions.twin_path(workspace, later.manifest), aside),
            (path, kept),
        ):
            write_atomically(target.with_suffix(".jsonl"), cases.encode())
            write_atomically(target, manifest.encode())
    return bool(merged)


def _sides(path: Path) -> tuple[str, str]:
    ours, theirs = list[str](), list[str]()
    into = {"<": [ours], "|": [], "=": [theirs], ">": [ours, theirs]}
    section = ">"
    for line in read_text(path).split("\n"):
        if CONFLICT_MARK.match(line):
            section = line[0]
        else:
            for side in into[section]:
                side.append(line)
    return "\n".join(ours), "\n".join(theirs)


def _restated(workspace: Workspace, golden: GoldenSet) -> Iterator[Change]:
    """What a version changed, where the first release froze it and so kept no history."""
    manifest = golden.manifest
    parent = versions.load_version(workspace, manifest.parent).cases if manifest.parent else ()
    old, source = {case.id: case for case in parent}, f"the other branch's {manifest.name}"
    for case in golden.cases:
        if (before := old.pop(case.id, None)) is None:
            yield Candidate(case=case, source=source)
        elif changed := differing(before, case):
            yield Candidate(case=case, changed=tuple(changed), source=source)
    for case_id in old:
        yield Decision(
            case_id=case_id,
            decision="invalid",
            reviewer=source,
            at=manifest.frozen_at,
            saw=(CARRIED,),
        )
