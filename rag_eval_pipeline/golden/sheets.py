"""Review through a spreadsheet."""

from functools import cached_property
from pathlib import Path
from unicodedata import normalize

from pydantic import TypeAdapter, ValidationError

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.domain.cases import Case, Evidence
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.golden.draft import Draft, Task
from rag_eval_pipeline.golden.drift import lost_quotes
from rag_eval_pipeline.golden.fields import INCLUDED, asides_of, in_words, meaning, to_plain
from rag_eval_pipeline.golden.history import CaseHistory
from rag_eval_pipeline.golden.pending import Decision, append_pending
from rag_eval_pipeline.golden.reviewing import View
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
    draft = Draft.load(workspace)
    rows = [_row(task, View.at(draft, id_)) for id_, task in draft.tasks.items() if not task.done]
    if not rows:
        raise UserError("No case is waiting for review.")
    widths = _WIDTHS | {name: _WIDTHS.get(name, 30) for row in rows for name in row}
    if path.suffix.lower() == ".csv":
        write_atomically(path, csv_bytes(list(widths), rows, ALTERED))
    else:
        write_atomically(path, xlsx_bytes(widths, rows, _CHOICES))
    note_output(workspace, path)
    return len(rows)


def import_review(workspace: Workspace, corpus: Corpus, path: Path, reviewer: str | None) -> int:
    """Save all the new decisions of a sheet, or none, and give their number."""
    reviewer = reviewer or current_user(workspace.root)
    decisions: dict[str, Decision | None] = {}
    with workspace.records_lock:
        draft = Draft.load(workspace, corpus)
        for row in read_table(path, ("decision",)):
            try:
                line = _Line(row, draft)
                if (decision := _decision(line, reviewer)) is None:
                    continue
            except UserError as error:
                raise row.error(str(error)) from None
            if (case_id := decision.case_id) in decisions:
                raise row.error(f"a second decision on '{case_id}'. Keep one.")
            made = {"source": path.name, "revision": line.cell("revision")}
            decisions[case_id] = _unless_known(
                decision.model_copy(update=made), line.view.today, draft.history(case_id)
            )
        if not decisions:
            raise UserError(
                f"{path} holds no decision. Write valid, invalid or needs-edit in that column."
            )
        append_pending(workspace, new := list(filter(None, decisions.values())))
    return len(new)


def _row(task: Task, view: View) -> dict[str, str]:
    history = view.history
    sides = [
        f"{name}: {in_words(side.values[name])} ({side.author})"
        for name, changes in history.conflicts.items()
        for side in changes
    ]
    told = [f"They were told: {seen.answer}"] if (seen := history.seen) and seen.answer else []
    why = "\n".join([task.why, *sides, *map(str, task.lost), *told])
    asides = {name: fitted(words) for name, words in asides_of(history.case).items()}
    return _shown(history.case) | asides | {"why": fitted(why), "revision": view.revision}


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


class _Line:
    """A row of a sheet, read against the case as it stood when the row was written."""

    def __init__(self, row: Row, draft: Draft) -> None:
        self._row, self._draft = row, draft

    @cached_property
    def view(self) -> View:
        """Of a row without a revision, nothing says that its author saw any decision."""
        draft, case_id = self._draft, self._row.text("id") or ""
        if not case_id:
            raise UserError("it has no `id`. Keep that column as `review export` wrote it.")
        if case_id not in draft.cases and (case_id := unguarded(case_id)) not in draft.cases:
            raise UserError(f"there is no case with the id '{case_id}'.")
        if revision := self.cell("revision"):
            return View.at(draft, case_id, revision)
        history = draft.history(case_id)
        return View(history.as_seen([change.key for change in history.candidates]), draft.corpus)

    @property
    def case(self) -> Case:
        return self.view.history.case

    def cell(self, column: str) -> str | None:
        return unguarded(self._row.text(column) or "") or None

    @property
    def showed_todays_quotes(self) -> bool:
        if revision := self.cell("revision"):
            return self.view.has_quotes_of(revision)
        why = " ".join(_words(self.cell("why") or ""))
        changes = (_as_saved(str(lost)) for lost in lost_quotes(self.case, self.view.corpus))
        return all(any(" ".join(_words(form)) in why for form in forms) for forms in changes)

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


def _decision(line: _Line, reviewer: str) -> Decision | None:
    word, reviewer = column_name(line.cell("decision") or ""), line.cell("reviewer") or reviewer
    if not word:
        typed_over = line.cell("revision") and _edit(line)
        if typed_over or any(line.cell(f"corrected_{column}") for column in _CORRECTED):
            raise UserError("it has a correction but no decision. Mark it needs-edit.")
        return None
    if word not in ("valid", "invalid", "needs_edit"):
        raise UserError(
            f"the decision '{line.cell('decision')}' is not valid, invalid or needs-edit."
        )
    if word == "invalid":
        return line.view.reject(reviewer)
    edit, case = _edit(line), line.case
    # `why` showed both sides of a conflict, and the row as it comes back is the choice.
    disputed = line.view.history.conflicts.keys() - {INCLUDED} if line.cell("revision") else ()
    chosen = {name: getattr(line.view.today, name) for name in disputed}
    decision = line.view.accept(reviewer, chosen | edit)
    if "evidence" not in edit and not line.showed_todays_quotes:
        raise UserError(
            "its quote has changed in the corpus since the sheet was written. Clear this "
            "decision, and review the case in a new sheet."
        )
    if word == "needs_edit" and not edit:
        raise UserError(
            "needs-edit needs a corrected_question, corrected_reference or corrected_quote."
        )
    replaced = [column for column in _CORRECTED if line.corrected(column) and _shown(case)[column]]
    if word == "valid" and replaced and decision.decision != "valid":
        raise UserError(
            f"it is marked valid, but its {replaced[0]} is not the case's. "
            "Mark it needs-edit, or undo the change."
        )
    return decision


def _edit(line: _Line) -> dict[str, object]:
    """The cells that the reviewer changed."""
    case, corpus = line.case, line.view.corpus
    edit: dict[str, object] = {
        name: line.corrected(name) for name in ("question", "reference", "type")
    }
    if quote := line.corrected("quote"):
        if len(case.evidence) > 1:
            raise UserError("this case has several quotes. Change them with `rag-eval review`.")
        # The right words may stand on another page than the one that was labelled.
        labelled = corpus.resolve(line.cell("doc_id"))
        elsewhere = not (labelled and corpus.find_in(labelled, quote)) and corpus.holds(quote)
        edit["evidence"] = [
            Evidence(doc_id=None if elsewhere else line.cell("doc_id"), quote=quote)
        ]
    try:
        must_pass = TypeAdapter(bool | None).validate_python(line.cell("must_pass"))
    except ValidationError:
        raise UserError(f"must_pass is '{line.cell('must_pass')}'. Write yes or no.") from None
    edit["must_pass"] = None if must_pass == case.must_pass else must_pass
    return {name: value for name, value in edit.items() if value is not None}


def _unless_known(decision: Decision, seen: Case, history: CaseHistory) -> Decision | None:
    """A row that was imported before is no news. One that has changed replaces its old self."""
    copies = [
        old
        for old in history.decisions
        if old.source and (old.reviewer, old.revision) == (decision.reviewer, decision.revision)
    ]
    earlier = [old for old in copies if old.source == decision.source]
    withdrawn = {name: getattr(seen, name) for old in earlier for name in old.correction}
    again = {
        "correction": to_plain(withdrawn) | decision.correction,
        "saw": (*decision.saw, *(old.key for old in earlier)),
    }
    new = decision.model_copy(update=again)
    known = (meaning(old.values) for old in earlier[-1:] or copies)
    return None if meaning(new.values) in known else new
