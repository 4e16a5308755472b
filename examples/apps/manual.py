"""What the three apps share: BM25 over the example manual, and a sentence in place of a model."""

import re
from pathlib import Path

import bm25s
import Stemmer

FOLDER = Path(__file__).parents[2] / "data" / "docs"
SITE = "https://help.quillback.example/"


def _terms(text: str) -> list[str]:
    stemmer = Stemmer.Stemmer("english")
    return bm25s.tokenize(text, stemmer=stemmer, return_ids=False, show_progress=False)[0]


def _paragraphs(path: Path) -> list[dict[str, str]]:
    title, *paragraphs = path.read_text("utf-8").strip().split("\n\n")
    url = SITE + path.relative_to(FOLDER).as_posix()
    return [{"title": title.lstrip("# "), "url": url, "body": text} for text in paragraphs]


PASSAGES = [item for path in sorted(FOLDER.rglob("*.md")) for item in _paragraphs(path)]
_INDEX = bm25s.BM25()
_INDEX.index([_terms(f"{p['title']} {p['body']}") for p in PASSAGES], show_progress=False)


def search(query: str, count: int = 5) -> list[dict[str, str]]:
    if not (terms := _terms(query)):
        return []
    scores = _INDEX.get_scores(terms)
    return [PASSAGES[n] for n in (-scores).argsort(kind="stable")[:count] if scores[n] > 0]


def best_sentence(question: str, passages: list[str]) -> str:
    """Of the first passage, the sentence that shares most words with the question."""
    if not passages:
        return "I don't know."
    asked = set(_terms(question))
    sentences = re.split(r"(?<=\.)\s+", passages[0])
    return max(sentences, key=lambda sentence: len(asked & set(_terms(sentence))))
