"""Adding cases from a file to the draft."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.domain.base import Record, now
from rag_eval_pipeline.domain.cases import Case, Origin
from rag_eval_pipeline.domain.contributions import standing
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.verdicts import ALL_CASES
from rag_eval_pipeline.golden.chunk_labels import ChunkLabels
from rag_eval_pipeline.golden.draft import Draft
from rag_eval_pipeline.golden.fields import FIELDS, differing, meaning
from rag_eval_pipeline.golden.formats import Placed, case_id, read_cases
from rag_eval_pipeline.golden.history import CaseHistory
from rag_eval_pipeline.golden.pending import CARRIED, Candidate, append_pending
from rag_eval_pipeline.golden.results import record_replies
from rag_eval_pipeline.store.git import current_user
from rag_eval_pipeline.store.workspace import Workspace
from rag_eval_pipeline.tables.reading import Row

_FAULTS_SHOWN = 10
_SAMPLE = 80  # characters


class Imported(Record):
    added: int
    replaced: int
    unchanged: int
    conflicts: tuple[str, ...]
    """Cases on which the file and a reviewer disagree. Both sides are kept."""
    types: dict[str, int]
    unlabelled: int
    """Questions with neither a reference nor evidence."""
    chunk_labels: int
    """Labels that name a chunk whose text was not given, and so die with its chunking."""
    ignored_columns: tuple[str, ...]
    skipped: tuple[str, ...]
    """Each case that was left out, with its place and its fault."""
    layout: str | None = None
    """The tool that wrote the file, where that decided the mapping."""
    mapping: dict[str, str] = {}
    """Each field with the column or path that it was read from."""
    sample: dict[str, str] = {}
    """Each field's first value."""
    notes: tuple[str, ...] = ()
    config: str | None = None
    """The recorded config, where the file also holds a system's replies."""


def import_cases(
    workspace: Workspace,
    corpus: Corpus,
    path: Path,
    verified_by: str | None = None,
    *,
    chunks: Path | None = None,
    skip_faulty: bool = False,
    fields: Mapping[str, str] | None = None,
    encoding: str | None = None,
    dry_run: bool = False,
) -> Imported:
    """Add all the cases of a file, or none. Only `verified_by` makes them count as reviewed."""
    stamp: dict[str, object] = {}
    if verified_by is not None:
        if not verified_by.strip():
            raise UserError("--verified-by needs the name of the person who checked these cases.")
        stamp = {"human_verified": True, "reviewer": verified_by.strip(), "reviewed_at": now()}
    file = read_cases(path, corpus, fields, encoding)
    anchored, faults = _anchored(file.cases, ChunkLabels(corpus, chunks))
    cases = list(anchored.values())
    if faults and not (dry_run or (skip_faulty and cases)):
        shown = "".join(f"\n  {fault}" for fault in faults[:_FAULTS_SHOWN])
        rest = f"\nFix them, or take the other {len(cases)} with --skip-faulty." if cases else ""
        rest += "\n--dry-run shows how the columns are read." if file.rows else ""
        raise UserError(f"Nothing was imported. Cases with a fault: {len(faults)}.{shown}{rest}")
    if not (cases or faults):
        raise UserError(f"{path} holds no cases.")
    source = Origin(kind="file", name=path.name)
    cases = [case.model_copy(update={"origin": case.origin or source, **stamp}) for case in cases]
    signed = {"source": path.name, "by": current_user(workspace.root), "at": now()}
    with workspace.records_lock:
        known = Draft.load(workspace, corpus)
        offered = (
            _news_in(c, known.histories.get(c.id), path.name) for c in _labels_first(cases, known)
        )
        news = [candidate.model_copy(update=signed) for candidate in offered if candidate]
        replies = [(anchored[row.where], row) for row in file.rows if row.where in anchored]
        config = record_replies(workspace, path, replies, dry_run=dry_run)
        if not dry_run:
            append_pending(workspace, news)
        conflicts = set(Draft.load(workspace, corpus).conflicts if known.cases and news else ())
    fresh = [candidate.case for candidate in news]
    replaced = sum(case.id in known.cases for case in fresh)
    return Imported(
        added=len(fresh) - replaced,
        replaced=replaced,
        unchanged=len(cases) - len(fresh),
        conflicts=tuple(case.id for case in fresh if case.id in conflicts),
        types=Counter(case.type for case in cases),
        unlabelled=sum(case.unlabelled for case in fresh),
        chunk_labels=sum(bool(item.chunk_id) for case in cases for item in case.evidence),
        ignored_columns=file.ignored,
        skipped=tuple(faults),
        layout=file.tool,
        mapping=file.mapping,
        sample={name: _first(name, file.rows) for name in file.mapping},
        notes=tuple(file.notes),
        config=config,
    )


def _first(name: str, rows: Iterable[Row]) -> str:
    return " ".join(next(filter(None, (row.text(name) for row in rows)), "").split())[:_SAMPLE]


def _anchored(file: Iterable[Placed], passages: ChunkLabels) -> tuple[dict[str, Case], list[str]]:
    """The cases by their place, and the faults."""
    cases, faults, pin = {}, [], cache(passages.pinned)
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
            pinned = (found for item in case.evidence for found in pin(item))
            cases[where] = case.model_copy(update={"evidence": tuple(dict.fromkeys(pinned))})
        except UserError as error:
            faults.append(f"{where}: {error}")
    return cases, faults


def _labels_first(cases: list[Case], known: Draft) -> list[Case]:
    """A bare question never replaces one that has labels."""
    labelled = [case for case in known.cases.values() if not case.unlabelled]
    taken = {key for case in labelled for key in (case.id, case_id(case))}
    return [case for case in cases if not (case.unlabelled and case.id in taken)]


def _news_in(case: Case, history: CaseHistory | None, source: str) -> Candidate | None:
    """What a file's row says that is new. Its author has seen other files, but no review.

    A cell is new where this file last said something else. In a file that was not imported
    before, as an export is, a cell is new unless the case has had that value at some time.
    """
    if history is None:
        return Candidate(case=case)
    today, own = history.case, standing([c for c in history.candidates if c.source == source])

    def is_new(name: str) -> bool:
        if name == "split" and (case.split is None or (history.parent and history.parent.split)):
            return False
        ever = [
            getattr(today, name),
            *(c.values[name] for c in history.changes if name in c.values),
        ]
        known = [getattr(candidate.case, name) for candidate in own] or ever
        return meaning(getattr(case, name)) not in map(meaning, known)

    changed = set(filter(is_new, FIELDS))
    if case.human_verified and not (today.human_verified or history.rejected):
        alike = set(FIELDS) - set(differing(today, case)) - history.conflicts.keys()
        changed |= alike if changed or not any(c.case.human_verified for c in own) else set()
    if not changed:
        return None
    # A carried case that is verified may hold a reviewer's corrections.
    saw = (c.key for c in history.candidates if not (c.key == CARRIED and c.case.human_verified))
    return Candidate(case=case, changed=tuple(sorted(changed)), saw=tuple(saw))
