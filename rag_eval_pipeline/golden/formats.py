"""Reading cases from a table, a plain list of questions, a BEIR folder or a SQuAD file."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from unicodedata import normalize

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.corpus.quotes import quote_at
from rag_eval_pipeline.corpus.squad import Answer, Question, read_squad
from rag_eval_pipeline.domain.base import digest
from rag_eval_pipeline.domain.cases import UNANSWERABLE, Case, Evidence
from rag_eval_pipeline.domain.documents import Document, Span
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.text import encoding_taken, read_text
from rag_eval_pipeline.golden.columns import case_record, slips
from rag_eval_pipeline.golden.layouts import HEADINGS
from rag_eval_pipeline.golden.proposing import ColumnChoice
from rag_eval_pipeline.store.files import validate
from rag_eval_pipeline.tables.formats import column_name, is_saved_dataset, is_text
from rag_eval_pipeline.tables.mapping import Fields, columns_of, mapped
from rag_eval_pipeline.tables.reading import Row, read_table
from rag_eval_pipeline.tables.writing import unguarded
from rag_eval_pipeline.text.sentences import sentence_spans

QUESTION = HEADINGS["question"]
_HEADING = re.compile(r"#+ ")
_BULLET = re.compile(r"^(?:[-*•]|\d{1,4}[.)])\s+")

Placed = tuple[str, Case]
"""A case, and where in its file it stands."""


@dataclass(frozen=True)
class FileOfCases:
    cases: Iterable[Placed]
    rows: Sequence[Row] = ()
    """The table's rows as fields, one for each case."""
    mapping: dict[str, str] = field(default_factory=dict)
    tool: str | None = None
    ignored: tuple[str, ...] = ()
    notes: Sequence[str] = ()


def read_cases(
    path: Path, corpus: Corpus, given: Mapping[str, str] | None = None, encoding: str | None = None
) -> FileOfCases:
    """`given` maps fields to paths, where the table's own headings and content do not."""
    if not path.exists():
        raise UserError(f"There is nothing at {path} to import.")
    if (published := read_published(path)) is not None:
        if given:
            raise UserError(f"--map is for tables, and {path} is in BEIR's or SQuAD's own format.")
        return FileOfCases(published)
    expected = (*QUESTION, *map(column_name, filter(None, (given or {}).values())))
    if _is_list(path, expected, encoding):
        rows = list(_listed(path, encoding))
    else:
        rows = list(read_table(path, expected, any_header=True, encoding=encoding))
    rows = [_as_exported(row) for row in rows]
    proposal = ColumnChoice(rows, corpus, given or {})
    unsure = [] if encoding else _encoding_note(path)
    if rows and "question" not in proposal.paths:
        raise rows[0].error(
            "a case needs a `question`. Say where it is, with --map question=PATH. "
            f"There are: {', '.join(list(columns_of(rows))[:30])}. {''.join(unsure)}".rstrip()
        )
    cases = [(row.where, _tabled(row, proposal.fields)) for row in rows]
    exported = any(row.get("schema_version") for row in rows)
    slipped = {} if exported else slips(Counter(case.type for _, case in cases))
    notes = [*unsure, *proposal.doubts()]
    notes += [f"The type '{slip}' was read as '{meant}'." for slip, meant in slipped.items()]
    cases = [(at, c.model_copy(update={"type": slipped.get(c.type, c.type)})) for at, c in cases]
    rows = [mapped(row, proposal.fields) for row in rows]
    return FileOfCases(cases, rows, proposal.paths, proposal.tool, proposal.ignored, notes)


def read_published(path: Path) -> Iterator[Placed] | None:
    """The cases of a BEIR folder or a SQuAD file, or None if this is neither."""
    if path.is_dir() and not is_saved_dataset(path):
        return _beir(path, _qrels_in(path))
    if path.parent.name == "qrels":
        return _beir(path.parent.parent, path)
    if path.name == "queries.jsonl" and (path.parent / "qrels").is_dir():
        return _beir(path.parent, _qrels_in(path.parent))
    if (paragraphs := read_squad(path)) is not None:
        return (_squad(path, doc, q) for doc, questions in paragraphs for q in questions)
    return None


def case_id(case: Case) -> str:
    """The id of a case that came without one: the same for the same question, history and vars."""
    said = (" ".join(normalize("NFC", m["content"]).casefold().split()) for m in case.messages)
    return "q-" + digest(*said, *([case.vars] if case.vars else ()))[:10]


def _encoding_note(path: Path) -> list[str]:
    if not is_text(path) or (taken := encoding_taken(path)).startswith(("utf", "ascii")):
        return []
    return [
        f"{path.name} is not UTF-8, and was read as {taken}. If its letters are wrong, "
        "name its encoding with --encoding, such as cp1251 or gbk."
    ]


def _as_exported(row: Row) -> Row:
    """Without the apostrophes that `export` puts in a CSV file."""
    if not isinstance(row.get("schema_version"), str):
        return row
    cells = {name: unguarded(v) if isinstance(v, str) else v for name, v in row.cells.items()}
    return Row(row.where, cells)


def _tabled(row: Row, fields: Fields) -> Case:
    record = case_record(row, fields)
    case = validate(Case, record | {"id": record["id"] or "unnamed"}, row.where)
    return case if record["id"] else case.model_copy(update={"id": case_id(case)})


def _is_list(path: Path, expected: Sequence[str], encoding: str | None) -> bool:
    """A text file is a table only where a line with tabs names the column of questions."""
    if path.suffix.lower() not in (".txt", ".md"):
        return False
    rows = (line.split("\t") for line in read_text(path, encoding).split("\n") if "\t" in line)
    return not any(column_name(cell) in expected for row in rows for cell in row)


def _listed(path: Path, encoding: str | None) -> Iterator[Row]:
    """A question on each line, with or without a bullet or a number."""
    for number, line in enumerate(read_text(path, encoding).split("\n"), 1):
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
