"""Adding cases from a file to the draft."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.domain.base import Record, now
from rag_eval_pipeline.domain.cases import Case, Origin
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.verdicts import ALL_CASES
from rag_eval_pipeline.golden.chunk_labels import ChunkLabels
from rag_eval_pipeline.golden.draft import Draft
from rag_eval_pipeline.golden.formats import Placed, case_id, read_cases
from rag_eval_pipeline.golden.pending import Candidate, append_pending
from rag_eval_pipeline.store.workspace import Workspace

_FAULTS_SHOWN = 10
_CONTENT = {
    "question",
    "history",
    "vars",
    "tags",
    "reference",
    "alternatives",
    "type",
    "evidence",
    "must_pass",
}
_POSITIONS = {"evidence": {"__all__": {"start", "before", "after"}}}


class Imported(Record):
    added: int
    replaced: int
    unchanged: int
    types: dict[str, int]
    unlabelled: int
    """Questions with neither a reference nor evidence."""
    chunk_labels: int
    """Labels that name a chunk whose text was not given, and so die with its chunking."""
    ignored_columns: tuple[str, ...]
    skipped: tuple[str, ...]
    """Each case that was left out, with its place and its fault."""


def import_cases(
    workspace: Workspace,
    corpus: Corpus,
    path: Path,
    verified_by: str | None = None,
    *,
    chunks: Path | None = None,
    skip_faulty: bool = False,
) -> Imported:
    """Add all the cases of a file, or none. Only `verified_by` makes them count as reviewed."""
    stamp: dict[str, object] = {}
    if verified_by is not None:
        if not verified_by.strip():
            raise UserError("--verified-by needs the name of the person who checked these cases.")
        stamp = {"human_verified": True, "reviewer": verified_by.strip(), "reviewed_at": now()}
    file, ignored_columns = read_cases(path)
    cases, faults = _anchored(file, ChunkLabels(corpus, chunks))
    if faults and not (skip_faulty and cases):
        shown = "".join(f"\n  {fault}" for fault in faults[:_FAULTS_SHOWN])
        rest = f"\nMend them, or take the other {len(cases)} with --skip-faulty." if cases else ""
        raise UserError(f"Nothing was imported. Cases with a fault: {len(faults)}.{shown}{rest}")
    if not cases:
        raise UserError(f"{path} holds no cases.")
    source = Origin(kind="file", name=path.name)
    cases = [case.model_copy(update={"origin": case.origin or source, **stamp}) for case in cases]
    with workspace.records_lock:
        known = Draft.load(workspace, corpus).cases
        fresh = _news(cases, known)
        append_pending(workspace, (Candidate(case=case) for case in fresh))
    replaced = sum(case.id in known for case in fresh)
    return Imported(
        added=len(fresh) - replaced,
        replaced=replaced,
        unchanged=len(cases) - len(fresh),
        types=Counter(case.type for case in cases),
        unlabelled=sum(case.unlabelled for case in fresh),
        chunk_labels=sum(bool(item.chunk_id) for case in cases for item in case.evidence),
        ignored_columns=ignored_columns,
        skipped=tuple(faults),
    )


def _anchored(file: Iterable[Placed], passages: ChunkLabels) -> tuple[list[Case], list[str]]:
    cases, faults = [], []
    seen: dict[str, Placed] = {}
    for where, case in file:
        first_at, first = seen.setdefault(case.id, (where, case))
        if first is not case and case.unlabelled and case.id == case_id(case):
            continue  # real users ask the same thing again
        try:
            if first is not case:
                raise UserError(f"the same id or question as at {first_at}.")
            if case.type == ALL_CASES:
                raise UserError(f"'{ALL_CASES}' names the whole set. Choose another type.")
            pinned = (found for item in case.evidence for found in passages.pinned(item))
            cases.append(case.model_copy(update={"evidence": tuple(dict.fromkeys(pinned))}))
        except UserError as error:
            faults.append(f"{where}: {error}")
    return cases, faults


def _news(cases: list[Case], known: dict[str, Case]) -> list[Case]:
    """The cases that add something. A bare question never replaces one that has labels."""
    labelled = [case for case in known.values() if not case.unlabelled]
    taken = {key for case in labelled for key in (case.id, case_id(case))}
    return [
        case
        for case in cases
        if not (case.unlabelled and case.id in taken)
        and (case.id not in known or _differs(case, known[case.id]))
    ]


def _differs(new: Case, old: Case) -> bool:
    newly_verified = new.human_verified and not old.human_verified
    moved = new.split is not None and new.split != old.split
    before, after = (case.model_dump(include=_CONTENT, exclude=_POSITIONS) for case in (old, new))
    return newly_verified or moved or before != after
