"""Dev, validation and test splits that keep a passage on one side."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import get_args

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.corpus.overlaps import passage_groups
from rag_eval_pipeline.domain.base import Record, digest, now
from rag_eval_pipeline.domain.cases import Case, GoldenSet, Split
from rag_eval_pipeline.domain.errors import UserError, suggest
from rag_eval_pipeline.domain.runs import FULL
from rag_eval_pipeline.golden.versions import golden_folder, load_version
from rag_eval_pipeline.store.files import read_all, to_json, write_lines
from rag_eval_pipeline.store.git import current_user
from rag_eval_pipeline.store.workspace import Workspace


class Look(Record):
    """One use of a test split."""

    at: datetime
    by: str
    config: str
    golden: str
    command: str = "eval"


def assign_splits(
    cases: Sequence[Case], corpus: Corpus, shares: Mapping[Split, float], seed: int
) -> list[Case]:
    """Give a split to each case that has none, balancing each type. No case ever changes sides."""
    placed = Counter((case.type, case.split) for case in cases)
    totals = Counter(case.type for case in cases)
    sides: dict[str, Split] = {}

    def room(split: Split, group: list[Case]) -> float:
        wanted = sum(shares[split] * totals[c.type] - placed[c.type, split] for c in group)
        overall = shares[split] * len(cases) - sum(placed[name, split] for name in totals)
        return wanted / len(group) + overall / len(totals)

    groups = sorted(passage_groups(cases, corpus), key=lambda g: (-len(g), digest(seed, g[0].id)))
    for group in groups:
        held = [split for split in get_args(Split) if any(c.split == split for c in group)]
        if any(case.must_pass for case in group):
            held.append("validation")
        side = held[0] if held else max(filter(shares.get, shares), key=lambda s: room(s, group))
        for case in group:
            if case.split is None:
                sides[case.id] = side
                placed[case.type, side] += 1
    return [case.model_copy(update={"split": case.split or sides[case.id]}) for case in cases]


def open_split(
    workspace: Workspace, version: str, split: str, config: str
) -> tuple[GoldenSet, str]:
    """One split of a version, and the scope of a run on it. A use of `test` is logged first."""
    workspace.config(config)
    golden = load_version(workspace, version)
    if split not in golden.splits:
        fix = suggest(split, golden.splits) if golden.splits else "Set `golden.splits` and freeze."
        raise UserError(f"Golden {golden.manifest.name} has no split '{split}'. {fix}")
    if split == "validation":
        return golden.gated, FULL
    cases = tuple(case for case in golden.cases if case.split == split)
    note_test_use(workspace, "eval", golden, cases, config)
    return golden.model_copy(update={"cases": cases}), split


def note_test_use(
    workspace: Workspace, command: str, golden: GoldenSet, shown: Iterable[Case], config: str = ""
) -> None:
    """Log that a command reveals cases of the test split, if it does."""
    if any(case.split == "test" for case in shown):
        who, name = current_user(workspace.root), golden.manifest.name
        look = Look(at=now(), by=who, config=config, golden=name, command=command)
        with workspace.records_lock:
            write_lines(_looks_path(workspace), map(to_json, [*looks_at_test(workspace), look]))


def looks_at_test(workspace: Workspace) -> list[Look]:
    return read_all(Look, _looks_path(workspace))


def _looks_path(workspace: Workspace) -> Path:
    return golden_folder(workspace) / "test-uses.jsonl"
