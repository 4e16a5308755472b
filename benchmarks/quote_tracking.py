"""Whether quoted paragraphs are found again after a year of edits to the uv manual."""

import random
import re
import textwrap
from collections import Counter
from pathlib import Path

from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from benchmarks.arguments import data_folder
from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.corpus.quotes import locate, quote_at
from rag_eval_pipeline.corpus.readers import read_corpus
from rag_eval_pipeline.domain.base import now
from rag_eval_pipeline.domain.documents import Document, Snapshot, Span

_PARAGRAPH = re.compile(r"\S.*(?:\n.*\S.*)*")
_SHORTEST = 80  # characters; shorter blocks are mostly headings


def load(folder: Path) -> Corpus:
    documents = {d.id: d for d in read_corpus(folder, folder.parent) if isinstance(d, Document)}
    return Corpus(Snapshot(id=folder.name, taken_at=now(), documents=len(documents)), documents)


def as_read(markdown: str) -> str:
    """The words that another parser shows."""
    html = MarkdownIt().render(textwrap.dedent(re.sub(r"\{[: ]*#.*?\}", "", markdown)))
    shown = BeautifulSoup(html, "html.parser").get_text()
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"\]\(.*?\)|```.*", "", shown)))


def track(old: Corpus, new: Corpus, count: int | None) -> Counter[tuple[str, str]]:
    """Paragraphs by where a plain search for their words finds them, and by their state."""
    quotes = [
        quote_at(document, Span(found.start(), found.start() + len(found[0].rstrip())))
        for document in old.documents.values()
        for found in _PARAGRAPH.finditer(document.text)
        if len(found[0]) >= _SHORTEST
    ]
    spaced = {doc_id: " ".join(d.text.split()) for doc_id, d in new.documents.items()}
    rendered = [as_read(document.text) for document in new.documents.values()]
    counts: Counter[tuple[str, str]] = Counter()
    for evidence in random.Random(0).sample(quotes, count) if count else quotes:
        words = " ".join((evidence.quote or "").split())
        stands = any(words in text for text in spaced.values())
        read = as_read(evidence.quote or "")
        other = "other markup" if any(read in text for text in rendered) else "altered"
        counts["word for word" if stands else other, locate(evidence, new).state] += 1
    return counts


def main() -> None:
    manual = data_folder() / "uv-docs"
    old, new = load(manual / "old"), load(manual / "new")
    for count in (500, None):
        counts = track(old, new, count)
        print(f"{counts.total()} paragraphs")
        for (truth, state), number in sorted(counts.items()):
            print(f"  {truth:<14}{state:<8}{number:>5}")


if __name__ == "__main__":
    main()
