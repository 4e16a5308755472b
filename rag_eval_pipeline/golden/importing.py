"""Adding cases from a file to the draft."""

from collections import Counter
from pathlib import Path

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.corpus.quotes import anchor
from rag_eval_pipeline.domain.base import Record, now
from rag_eval_pipeline.domain.cases import Case, Origin
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.verdicts import ALL_CASES
from rag_eval_pipeline.golden.draft import Draft
from rag_eval_pipeline.golden.formats import read_cases
from rag_eval_pipeline.golden.pending import Candidate, append_pending
from rag_eval_pipeline.store.workspace import Workspace

_FAULTS_SHOWN = 10
_CONTENT = {"question", "reference", "type", "evidence", "must_pass"}


class Imported(Record):
    added: int
    replaced: int
    unchanged: int
    types: dict[str, int]


def import_cases(
    workspace: Workspace, corpus: Corpus, path: Path, verified_by: str | None = None
) -> Imported:
    """Add all the cases of a file, or none. Only `verified_by` makes them count as reviewed."""
    stamp: dict[str, object] = {}
    if verified_by is not None:
        if not verified_by.strip():
            raise UserError("--verified-by needs the name of the person who checked these cases.")
        stamp = {"human_verified": True, "reviewer": verified_by.strip(), "reviewed_at": now()}
    cases = [case.model_copy(update=stamp) for case in _anchored_cases(path, corpus)]
    known = Draft.load(workspace).cases
    fresh = [case for case in cases if case.id not in known or _differs(case, known[case.id])]
    append_pending(workspace, (Candidate(case=case) for case in fresh))
    replaced = sum(case.id in known for case in fresh)
    return Imported(
        added=len(fresh) - replaced,
        replaced=replaced,
        unchanged=len(cases) - len(fresh),
        types=Counter(case.type for case in cases),
    )


def _anchored_cases(path: Path, corpus: Corpus) -> list[Case]:
    cases, faults = [], []
    seen: dict[str, str] = {}
    for where, case in read_cases(path):
        try:
            if case.id in seen:
                raise UserError(f"the same id or question as at {seen[case.id]}.")
            if case.type == ALL_CASES:
                raise UserError(f"'{ALL_CASES}' names the whole set. Choose another type.")
            seen[case.id] = where
            evidence = tuple(dict.fromkeys(anchor(item, corpus) for item in case.evidence))
        except UserError as error:
            faults.append(f"\n  {where}: {error}")
        else:
            origin = case.origin or Origin(kind="file", name=path.name)
            cases.append(case.model_copy(update={"evidence": evidence, "origin": origin}))
    if faults:
        shown = "".join(faults[:_FAULTS_SHOWN])
        raise UserError(f"Nothing was imported. Cases with a fault: {len(faults)}.{shown}")
    if not cases:
        raise UserError(f"{path} holds no cases.")
    return cases


def _differs(new: Case, old: Case) -> bool:
    newly_verified = new.human_verified and not old.human_verified
    return newly_verified or new.model_dump(include=_CONTENT) != old.model_dump(include=_CONTENT)
