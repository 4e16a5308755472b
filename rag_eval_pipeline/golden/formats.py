"""Reading cases from a table, a plain list of questions, a BEIR folder or a SQuAD file."""

import re
from collections.abc import Iterator
from pathlib import Path
from unicodedata import normalize

from rag_eval_pipeline.corpus.quotes import quote_at
from rag_eval_pipeline.corpus.squad import Answer, Question, read_squad
from rag_eval_pipeline.domain.base import digest
from rag_eval_pipeline.domain.cases import UNANSWERABLE, Case, Evidence
from rag_eval_pipeline.domain.documents import Document, Span
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.text import read_text
from rag_eval_pipeline.golden.columns import QUESTION, Columns
from rag_eval_pipeline.store.files import validate
from rag_eval_pipeline.tables.formats import column_name, is_saved_dataset
from rag_eval_pipeline.tables.reading import Row, read_table
from rag_eval_pipeline.text.sentences import sentence_spans

_HEADING = re.compile(r"#+ ")
_BULLET = re.compile(r"^(?:[-*•]|\d{1,4}[.)])\s+")

Placed = tuple[str, Case]
"""A case, and where in its file it stands."""


def read_cases(path: Path) -> tuple[Iterator[Placed], tuple[str, ...]]:
    """The cases, and the columns that were ignored."""
    if not path.exists():
        raise UserError(f"There is nothing at {path} to import.")
    if path.is_dir() and not is_saved_dataset(path):
        return _beir(path, _qrels_in(path)), ()
    if path.parent.name == "qrels":
        return _beir(path.parent.parent, path), ()
    if path.name == "queries.jsonl" and (path.parent / "qrels").is_dir():
        return _beir(path.parent, _qrels_in(path.parent)), ()
    if (paragraphs := read_squad(path)) is not None:
        return (_squad(path, doc, q) for doc, questions in paragraphs for q in questions), ()
    rows = list(_listed(path) if _is_list(path) else read_table(path, QUESTION))
    columns = Columns(rows)
    return (_tabled(row, columns) for row in rows), columns.ignored


def case_id(case: Case) -> str:
    """The id of a case that came without one: the same for the same question, history and vars."""
    said = (" ".join(normalize("NFC", m["content"]).casefold().split()) for m in case.messages)
    return "q-" + digest(*said, *([case.vars] if case.vars else ()))[:10]


def _tabled(row: Row, columns: Columns) -> Placed:
    record = columns.record(row)
    case = validate(Case, record | {"id": record["id"] or "unnamed"}, row.where)
    return row.where, case if record["id"] else case.model_copy(update={"id": case_id(case)})


def _is_list(path: Path) -> bool:
    """A text file is a table only where a line with tabs names the column of questions."""
    if path.suffix.lower() not in (".txt", ".md"):
        return False
    rows = (line.split("\t") for line in read_text(path).split("\n") if "\t" in line)
    return not any(column_name(cell) in QUESTION for row in rows for cell in row)


def _listed(path: Path) -> Iterator[Row]:
    """A question on each line, with or without a bullet or a number."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        question = _BULLET.sub("", line.strip())
        if question and not _HEADING.match(question) and column_name(question) not in QUESTION:
            yield Row(f"{path}, line {number}", {"question": question})


def _qrels_in(folder: Path) -> Path:
    files = sorted((folder / "qrels").glob("*.tsv"), key=lambda path: path.stem != "test")
    if not files:
        raise UserError(
            f"{folder} is neither a saved Hugging Face dataset nor in BEIR's layout, "
            "which needs queries.jsonl and qrels/*.tsv."
        )
    return files[0]


def _beir(folder: Path, qrels: Path) -> Iterator[Placed]:
    """The queries that `qrels` labels: BEIR keeps those of every split in one file."""
    rows = read_table(folder / "queries.jsonl", ("text",))
    queries = {row.text("_id", "id"): row for row in rows}
    labels: dict[str | None, dict[str | None, Evidence]] = {}
    for row in read_table(qrels, ("query_id",)):
        if (query := row.text("query_id")) not in queries:
            raise row.error(f"queries.jsonl has no query '{query}'.")
        grade = row.text("score") or "1"
        label = {"doc_id": row.text("corpus_id"), "grade": 0 if grade.startswith("-") else grade}
        labels.setdefault(query, {})[row.text("corpus_id")] = validate(Evidence, label, row.where)
    for query, evidence in labels.items():
        row = queries[query]
        record = {"id": query, "question": row.text("text"), "evidence": list(evidence.values())}
        yield row.where, validate(Case, record, row.where)


def _squad(path: Path, document: Document, asked: Question) -> Placed:
    where = f"{path}, question {asked.id}"
    record: dict[str, object] = {"id": asked.id, "question": asked.question, "type": UNANSWERABLE}
    if asked.answers:
        answer = asked.answers[0]
        if answer.text not in document.text:
            raise UserError(f"{where}: its answer is not in its paragraph.")
        evidence = quote_at(document, _sentence_of(answer, document.text))
        record |= {"type": "factual", "reference": answer.text, "evidence": [evidence]}
        others = (a.text for a in asked.answers if a.text.strip() and a.text != answer.text)
        record["alternatives"] = list(dict.fromkeys(others))
    return where, validate(Case, record, where)


def _sentence_of(answer: Answer, text: str) -> Span:
    start = answer.answer_start
    if not text.startswith(answer.text, start):
        start = text.index(answer.text)
    end = start + len(answer.text)
    spans = [span for span in sentence_spans(text) if span.start < end and start < span.end]
    return Span(min([start, *(s.start for s in spans)]), max([end, *(s.end for s in spans)]))
