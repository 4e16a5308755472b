"""Review through a spreadsheet."""

from pathlib import Path
from unicodedata import normalize

from pydantic import TypeAdapter, ValidationError

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.domain.cases import Case, Evidence
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.golden.draft import Draft, Task
from rag_eval_pipeline.golden.drift import LostQuote, lost_quotes
from rag_eval_pipeline.golden.pending import Correction, Decision, append_pending, seen_by_users
from rag_eval_pipeline.golden.reviewing import accept, reject
from rag_eval_pipeline.store.files import write_atomically
from rag_eval_pipeline.store.git import current_user
from rag_eval_pipeline.store.tree import note_output
from rag_eval_pipeline.store.workspace import Workspace
from rag_eval_pipeline.tables.formats import column_name
from rag_eval_pipeline.tables.reading import Row, read_table
from rag_eval_pipeline.tables.writing import ALTERED, csv_bytes, fitted, unguarded, xlsx_bytes

_WIDTHS = {
    "id": 14,
    "type": 13,
    "question": 44,
    "reference": 40,
    "doc_id": 24,
    "quote": 60,
    "why": 40,
    "decision": 12,
    "corrected_question": 32,
    "corrected_reference": 32,
    "corrected_quote": 32,
    "must_pass": 11,
    "reviewer": 16,
}
_CHOICES = {"decision": ("valid", "invalid", "needs-edit"), "must_pass": ("yes", "no")}
_CORRECTED = ("question", "reference", "type", "quote")


def export_review(workspace: Workspace, path: Path) -> int:
    """Write the cases that wait for a decision, and give their number."""
    if path.suffix.lower() not in (".csv", ".xlsx"):
        raise UserError(f"Cannot write {path}: give the file a name that ends in .csv or .xlsx.")
    if path.exists():
        raise UserError(f"{path} exists, and may hold decisions. Remove it or choose another name.")
    told = {case_id: seen.answer for case_id, seen in seen_by_users(workspace).items()}
    rows = [
        _shown(task.case) | {"why": fitted(_why(task, told.get(task.case.id)))}
        for task in Draft.load(workspace).tasks.values()
        if not task.done
    ]
    if not rows:
        raise UserError("No case is waiting for review.")
    if path.suffix.lower() == ".csv":
        write_atomically(path, csv_bytes(list(_WIDTHS), rows, ALTERED))
    else:
        write_atomically(path, xlsx_bytes(_WIDTHS, rows, _CHOICES))
    note_output(workspace, path)
    return len(rows)


def import_review(workspace: Workspace, corpus: Corpus, path: Path, reviewer: str | None) -> int:
    """Save all the decisions of a sheet, or none, and give their number."""
    cases = Draft.load(workspace, corpus).cases
    reviewer = reviewer or current_user(workspace.root)
    decisions: dict[str, Decision] = {}
    for row in read_table(path, ("decision",)):
        try:
            decision = _decision(_Line(row, cases), corpus, reviewer)
        except UserError as error:
            raise row.error(str(error)) from None
        if decision and decisions.setdefault(decision.case_id, decision) is not decision:
            raise row.error(f"a second decision on '{decision.case_id}'. Keep one.")
    if not decisions:
        raise UserError(
            f"{path} holds no decision. Write valid, invalid or needs-edit in that column."
        )
    append_pending(workspace, decisions.values())
    return len(decisions)


def _shown(case: Case) -> dict[str, str]:
    cells = {
        "id": case.id,
        "type": case.type,
        "question": case.question,
        "reference": case.reference or "",
        "doc_id": "\n".join(item.doc_id or item.chunk_id or "" for item in case.evidence),
        "quote": "\n\n".join(item.quote or "" for item in case.evidence),
        "must_pass": "yes" if case.must_pass else "",
    }
    return {name: fitted(text) for name, text in cells.items()}


def _why(task: Task, told: str | None) -> str:
    heard = [f"They were told: {told}"] if told else []
    return "\n".join([task.why, *map(str, task.lost), *heard])


class _Line:
    """A row of a sheet, read against the case that it was written from."""

    def __init__(self, row: Row, cases: dict[str, Case]) -> None:
        self._row, self._cases = row, cases

    @property
    def case(self) -> Case:
        case_id = self._row.text("id") or ""
        if (case := self._cases.get(case_id) or self._cases.get(unguarded(case_id))) is None:
            raise UserError(f"there is no case with the id '{unguarded(case_id)}'.")
        return case

    def cell(self, column: str) -> str | None:
        return unguarded(self._row.text(column) or "") or None

    def showed(self, change: LostQuote) -> bool:
        why = " ".join(_words(self.cell("why") or ""))
        return any(" ".join(_words(form)) in why for form in _as_saved(str(change)))

    def corrected(self, column: str) -> str | None:
        """From its own column, or from the original's if the reviewer typed over that."""
        text = self._row.text(f"corrected_{column}") or self._row.text(column) or ""
        saved = _as_saved(_shown(self.case)[column])
        same = any(_words(form) in (_words(text), _words(unguarded(text))) for form in saved)
        return None if same else unguarded(text) or None


def _as_saved(text: str) -> tuple[str, str]:
    """Excel's plain CSV puts a `?` for each letter that its encoding lacks. That is no edit."""
    return text, text.encode("cp1252", "replace").decode("cp1252")


def _words(text: str) -> list[str]:
    return normalize("NFC", text).split()


def _decision(line: _Line, corpus: Corpus, reviewer: str) -> Decision | None:
    word, reviewer = column_name(line.cell("decision") or ""), line.cell("reviewer") or reviewer
    if not word:
        if any(line.cell(f"corrected_{column}") for column in _CORRECTED):
            raise UserError("it has a correction but no decision. Mark it needs-edit.")
        return None
    if word not in ("valid", "invalid", "needs_edit"):
        raise UserError(
            f"the decision '{line.cell('decision')}' is not valid, invalid or needs-edit."
        )
    if word == "invalid":
        return reject(line.case, reviewer)
    edit = _edit(line, corpus)
    decision = accept(line.case, edit, corpus, reviewer)
    if edit.evidence is None and not all(map(line.showed, lost_quotes(line.case, corpus))):
        raise UserError(
            "its quote has changed in the corpus since the sheet was written. Clear this "
            "decision, and review the case in a new sheet."
        )
    if word == "needs_edit" and edit.apply(line.case) == line.case:
        raise UserError(
            "needs-edit needs a corrected_question, corrected_reference or corrected_quote."
        )
    if word == "valid" and decision.decision != "valid":
        column = next(filter(line.corrected, _CORRECTED))
        raise UserError(
            f"it is marked valid, but its {column} is not the case's. "
            "Mark it needs-edit, or undo the change."
        )
    return decision


def _edit(line: _Line, corpus: Corpus) -> Correction:
    evidence = None
    if quote := line.corrected("quote"):
        if len(line.case.evidence) > 1:
            raise UserError("this case has several quotes. Change them with `rag-eval review`.")
        # The right words may stand on another page than the one that was labelled.
        labelled = corpus.resolve(line.cell("doc_id"))
        elsewhere = not (labelled and corpus.find_in(labelled, quote)) and corpus.holds(quote)
        evidence = (Evidence(doc_id=None if elsewhere else line.cell("doc_id"), quote=quote),)
    try:
        must_pass = TypeAdapter(bool | None).validate_python(line.cell("must_pass"))
    except ValidationError:
        raise UserError(f"must_pass is '{line.cell('must_pass')}'. Write yes or no.") from None
    kind = line.corrected("type")
    return Correction(
        question=line.corrected("question"),
        reference=line.corrected("reference"),
        type=kind and column_name(kind),
        evidence=evidence,
        must_pass=must_pass,
    )
