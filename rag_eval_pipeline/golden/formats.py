"""Reading cases from our own format, BEIR's and SQuAD's."""

from collections.abc import Iterator
from pathlib import Path

from rag_eval_pipeline.corpus.quotes import quote_at
from rag_eval_pipeline.corpus.sentences import sentence_spans
from rag_eval_pipeline.corpus.squad import Answer, Question, read_squad
from rag_eval_pipeline.corpus.tables import Row, column_name, read_table
from rag_eval_pipeline.domain.base import digest
from rag_eval_pipeline.domain.cases import UNANSWERABLE, Case, Evidence
from rag_eval_pipeline.domain.documents import Document, Span
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.store.files import validate

Placed = tuple[str, Case]
"""A case, and where in its file it stands."""


def read_cases(path: Path) -> Iterator[Placed]:
    if not path.exists():
        raise UserError(f"There is nothing at {path} to import.")
    if path.is_dir():
        return _beir(path, _qrels_in(path))
    if path.parent.name == "qrels":
        return _beir(path.parent.parent, path)
    if path.name == "queries.jsonl" and (path.parent / "qrels").is_dir():
        return _beir(path.parent, _qrels_in(path.parent))
    if (paragraphs := read_squad(path)) is not None:
        return (_squad(path, doc, asked) for doc, questions in paragraphs for asked in questions)
    return map(_ours, read_table(path, ("question",)))


def case_id(question: str) -> str:
    """The id of a case that came without one; the same question always gets the same."""
    return "q-" + digest(" ".join(question.casefold().split()))[:10]


def _ours(row: Row) -> Placed:
    if (question := row.text("question")) is None:
        raise row.error("a case needs a `question`.")
    record = {
        "id": row.text("id") or case_id(question),
        "question": question,
        "reference": row.text("reference"),
        "type": column_name(row.text("type") or "factual"),
        "evidence": [{"quote": e} if isinstance(e, str) else e for e in row.items("evidence")],
        "must_pass": row.text("must_pass") or False,
        "split": row.text("split"),
        "origin": next(iter(row.items("origin")), None),
    }
    return row.where, validate(Case, record, row.where)


def _qrels_in(folder: Path) -> Path:
    files = sorted((folder / "qrels").glob("*.tsv"), key=lambda path: path.stem != "test")
    if not files:
        raise UserError(
            f"{folder} is not in BEIR's layout: it needs queries.jsonl and qrels/*.tsv."
        )
    return files[0]


def _beir(folder: Path, qrels: Path) -> Iterator[Placed]:
    """The queries that `qrels` labels: BEIR keeps those of every split in one file."""
    queries = {
        row.text("_id", "id"): row for row in read_table(folder / "queries.jsonl", ("text",))
    }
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
    return where, validate(Case, record, where)


def _sentence_of(answer: Answer, text: str) -> Span:
    start = answer.answer_start
    if not text.startswith(answer.text, start):
        start = text.index(answer.text)
    end = start + len(answer.text)
    spans = [span for span in sentence_spans(text) if span.start < end and start < span.end]
    return Span(min([start, *(s.start for s in spans)]), max([end, *(s.end for s in spans)]))
