"""Review through a spreadsheet."""

import csv
import io
import re
from pathlib import Path

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.corpus.quotes import anchor
from rag_eval_pipeline.corpus.tables import Row, column_name, read_table
from rag_eval_pipeline.domain.base import now
from rag_eval_pipeline.domain.cases import Case, Evidence
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.golden.draft import Draft
from rag_eval_pipeline.golden.pending import Correction, Decision, append_pending
from rag_eval_pipeline.store.files import validate, write_atomically
from rag_eval_pipeline.store.git import current_user
from rag_eval_pipeline.store.workspace import Workspace

_SHOWN = ("id", "type", "question", "reference", "doc_id", "quote")
_TO_FILL = ("decision", "corrected_question", "corrected_reference", "corrected_quote", "reviewer")
# What a spreadsheet would run as a formula, or turn into a number or a date.
_NEEDS_GUARD = re.compile(r"[=+\-@\t\r']|[\d.,/:eE+\- ]+$")


def export_review(workspace: Workspace, path: Path) -> int:
    """Write the cases that wait for a decision, and give their number."""
    waiting = Draft.load(workspace).waiting
    if not waiting:
        raise UserError("No case is waiting for review.")
    if path.suffix.lower() != ".csv":
        raise UserError(f"Cannot write {path}: give the file a name that ends in .csv.")
    if path.exists():
        raise UserError(f"{path} exists, and may hold decisions. Remove it or choose another name.")
    sheet = io.StringIO()
    writer = csv.DictWriter(sheet, _SHOWN + _TO_FILL)
    writer.writeheader()
    writer.writerows(
        {name: _guard(text) for name, text in _shown(case).items()} for case in waiting
    )
    write_atomically(path, sheet.getvalue().encode("utf-8-sig"))
    return len(waiting)


def import_review(workspace: Workspace, corpus: Corpus, path: Path, reviewer: str | None) -> int:
    """Save all the decisions of a sheet, or none, and give their number."""
    cases = Draft.load(workspace).cases
    reviewer = reviewer or current_user(workspace.root)
    decisions: dict[str, Decision] = {}
    for row in read_table(path, ("decision",)):
        if row.text("decision") is None:
            continue
        if (case := cases.get(_cell(row, "id") or "")) is None:
            raise row.error(f"there is no case with the id '{_cell(row, 'id') or ''}'.")
        if case.id in decisions:
            raise row.error(f"a second decision on '{case.id}'. Keep one.")
        decisions[case.id] = _decision(row, case, corpus, reviewer)
    if not decisions:
        raise UserError(
            f"{path} holds no decision. Write valid, invalid or needs-edit in that column."
        )
    append_pending(workspace, decisions.values())
    return len(decisions)


def _shown(case: Case) -> dict[str, str]:
    return {
        "id": case.id,
        "type": case.type,
        "question": case.question,
        "reference": case.reference or "",
        "doc_id": "\n".join(item.doc_id or item.chunk_id or "" for item in case.evidence),
        "quote": "\n".join(item.quote or "" for item in case.evidence),
    }


def _decision(row: Row, case: Case, corpus: Corpus, reviewer: str) -> Decision:
    word = column_name(row.text("decision"))
    if word not in ("valid", "invalid", "needs_edit"):
        raise row.error(
            f"the decision '{row.text('decision')}' is not valid, invalid or needs-edit."
        )
    correction = Correction() if word == "invalid" else _correction(row, case, corpus)
    if word == "needs_edit" and correction == Correction():
        raise row.error(
            "needs-edit needs a corrected_question, corrected_reference or corrected_quote."
        )
    if word == "valid" and correction != Correction():
        raise row.error(
            "it is marked valid but was corrected. Mark it needs-edit, or undo the edit."
        )
    record = {"case_id": case.id, "decision": word, "correction": correction, "at": now()}
    return validate(Decision, {**record, "reviewer": _cell(row, "reviewer") or reviewer}, row.where)


def _correction(row: Row, case: Case, corpus: Corpus) -> Correction:
    shown = _shown(case)

    def corrected(column: str) -> str | None:
        """From its own column, or from the original's if the reviewer typed over that."""
        text = _cell(row, f"corrected_{column}") or _cell(row, column)
        return text if text and text.split() != shown[column].split() else None

    evidence = None
    if quote := corrected("quote"):
        if len(case.evidence) > 1:
            raise row.error("this case has several quotes. Import it again to change them.")
        try:
            evidence = (anchor(Evidence(doc_id=_cell(row, "doc_id"), quote=quote), corpus),)
        except UserError as error:
            raise row.error(str(error)) from None
    kind = corrected("type")
    return Correction(
        question=corrected("question"),
        reference=corrected("reference"),
        type=kind and column_name(kind),
        evidence=evidence,
    )


def _guard(text: str) -> str:
    return f"'{text}" if _NEEDS_GUARD.match(text) else text


def _cell(row: Row, column: str) -> str | None:
    text = row.text(column)
    return text[1:] if text and text.startswith("'") and _NEEDS_GUARD.match(text, 1) else text
