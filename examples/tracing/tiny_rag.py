"""A RAG system in a few lines, for the tracing examples to wrap. Put your own in its place."""

import re
from pathlib import Path


def _overlap(question: str, text: str) -> int:
    asked, said = (set(re.findall(r"\w+", part.lower())) for part in (question, text))
    return len(asked & said)


class TinyRag:
    model = "best-sentence"

    def __init__(self, folder: Path, corpus_version: str) -> None:
        """`corpus_version` names what was indexed: a git commit, or the id of a snapshot."""
        self.corpus_version = corpus_version
        self._pages = [
            {"doc_id": path.relative_to(folder).as_posix(), "text": path.read_text("utf-8")}
            for path in sorted(folder.rglob("*.md"))
        ]

    def retrieve(self, question: str) -> list[dict[str, str]]:
        return sorted(self._pages, key=lambda page: -_overlap(question, page["text"]))[:2]

    def generate(self, question: str, pages: list[dict[str, str]]) -> str:
        sentences = re.split(r"(?<=\.)\s+|\n+", pages[0]["text"])
        return max(sentences, key=lambda sentence: _overlap(question, sentence))
