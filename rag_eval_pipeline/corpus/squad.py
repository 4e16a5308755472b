"""SQuAD files, which hold a corpus and its questions. Each paragraph is a document."""

import re
from pathlib import Path

from rag_eval_pipeline.domain.base import Record
from rag_eval_pipeline.domain.documents import Document
from rag_eval_pipeline.domain.text import read_text
from rag_eval_pipeline.store.files import validate
from rag_eval_pipeline.tables.formats import load_json

_SIGNATURE = re.compile(r'"paragraphs"\s*:\s*\[')


class Answer(Record):
    text: str
    answer_start: int


class Question(Record):
    id: str
    question: str
    answers: tuple[Answer, ...] = ()


class _Paragraph(Record):
    context: str
    qas: tuple[Question, ...] = ()


class _Article(Record):
    title: str = ""
    paragraphs: tuple[_Paragraph, ...]


class _File(Record):
    data: tuple[_Article, ...]


def read_squad(path: Path) -> list[tuple[Document, tuple[Question, ...]]] | None:
    """Each paragraph with its questions, or None if this is not a SQuAD file."""
    if path.suffix.lower() != ".json" or not _SIGNATURE.search(text := read_text(path)):
        return None
    content = load_json(text, path)
    if not (isinstance(content, dict) and "data" in content):
        return None
    found = []
    for a, article in enumerate(validate(_File, content, path).data):
        name, title = article.title or a, article.title.replace("_", " ")
        for p, paragraph in enumerate(article.paragraphs):
            found.append((Document(f"{name}/{p}", paragraph.context, title), paragraph.qas))
    return found
