"""Whether chunks of the uv manual are found, and whether a change of markup outdates anything.

LlamaIndex is no dependency. Its lines need it installed, in the Python that LLAMA_INDEX names.
"""

import json
import os
import re
import subprocess
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from random import Random
from unicodedata import normalize

from bs4 import BeautifulSoup
from langchain_text_splitters import (
    MarkdownHeaderTextSplitter,
    MarkdownTextSplitter,
    RecursiveCharacterTextSplitter,
)
from markdown_it import MarkdownIt

from benchmarks.arguments import data_folder
from benchmarks.quote_tracking import load
from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.corpus.freshness import freshness_of
from rag_eval_pipeline.corpus.passages import passages_of
from rag_eval_pipeline.corpus.quotes import locate
from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.replies import Context

_LLAMA_INDEX = """
import json, sys
from llama_index.core import Document
from llama_index.core.node_parser import MarkdownNodeParser
from llama_index.core.schema import MetadataMode
pages = [Document(text=text, metadata={"file_name": name}) for name, text in json.load(sys.stdin)]
nodes = MarkdownNodeParser().get_nodes_from_documents(pages)
modes = MetadataMode.NONE, MetadataMode.LLM
print(json.dumps([[node.get_content(mode) for node in nodes] for mode in modes]))
"""
_LINK = re.compile(r"(?<!!)\[([^\[\]]+)\]\(([^()\s]+)\)")
_CODE = re.compile(r"(```.*?```|`[^`\n]*`|\]\([^()]*\)|<[^<>]*>)", re.DOTALL)
_WORD = re.compile(r"(?<= )[a-z]{7,}(?= )")


def in_prose(change: Callable[[str], str]) -> Callable[[str], str]:
    return lambda text: "".join(p if n % 2 else change(p) for n, p in enumerate(_CODE.split(text)))


MARKUP = {
    "links as <a href>": lambda text: _LINK.sub(r'<a href="\2" target="_blank">\1</a>', text),
    "other link targets": lambda text: _LINK.sub(r"[\1](https://docs.example.org/v2.1/)", text),
    "words in bold": in_prose(lambda text: _WORD.sub(r"**\g<0>**", text)),
    "curled quotes": in_prose(lambda text: re.sub(r'"(\w)', r"“\1", text).replace("'", "’")),
    "<code> for backticks": lambda text: re.sub(
        r"(?<!`)`([^`<>\n]+)`(?!`)", r"<code>\1</code>", text
    ),
    "other bullets, NFD": lambda text: normalize("NFD", re.sub(r"(?m)^- ", "* ", text)),
}


def rendered(markdown: str) -> str:
    return BeautifulSoup(MarkdownIt().enable("table").render(markdown), "html.parser").get_text()


def chunkings(corpus: Corpus) -> Iterator[tuple[str, list[str]]]:
    pages = [document.text for document in corpus.documents.values()]
    plain = MarkdownTextSplitter(chunk_size=800, chunk_overlap=100)
    yield "LangChain, MarkdownTextSplitter", [c for page in pages for c in plain.split_text(page)]
    by_heading = MarkdownHeaderTextSplitter([("#" * n, f"h{n}") for n in (1, 2, 3)])
    sections = [section for page in pages for section in by_heading.split_text(page)]
    cut = RecursiveCharacterTextSplitter(chunk_size=800, chunk_overlap=100)
    chunks = cut.split_documents(sections)
    yield "LangChain, by headings", [chunk.page_content for chunk in chunks]
    stripped = cut.create_documents(
        [rendered(s.page_content) for s in sections], [s.metadata for s in sections]
    )
    yield (
        "The same, stripped of Markdown, under a breadcrumb",
        [f"{' > '.join(c.metadata.values())}\n\n{c.page_content}" for c in stripped],
    )
    if python := os.environ.get("LLAMA_INDEX"):
        given = json.dumps([(name, page.text) for name, page in corpus.documents.items()])
        done = subprocess.run([python, "-c", _LLAMA_INDEX], input=given.encode(), stdout=-1)
        names = ("LlamaIndex, MarkdownNodeParser", "The same, under its metadata")
        yield from zip(names, json.loads(done.stdout), strict=True)


def freshness(chunks: list[str], corpus: Corpus, former: Corpus) -> Counter[str]:
    retrieved = [(Case(id="c", question="?"), [Context(text=text) for text in chunks])]
    (found,) = freshness_of(retrieved, corpus, lambda: [d.text for d in former.documents.values()])
    return Counter(context.freshness for context in found)


def edited(corpus: Corpus, change: Callable[[str], str]) -> Corpus:
    pages = {name: replace(page, text=change(page.text)) for name, page in corpus.documents.items()}
    return Corpus(corpus.snapshot, pages)


def main() -> None:
    corpus = load(data_folder() / "uv-docs" / "new")
    sets = dict(chunkings(corpus))
    for name, chunks in sets.items():
        found = freshness(chunks, corpus, corpus)["current"]
        print(f"{name}: {found / len(chunks):.1%} of {len(chunks)} found")
    passages = [
        p for page in corpus.documents.values() for p in passages_of(page) if p.stands_alone
    ]
    old_chunks = [chunk for chunks in sets.values() for chunk in chunks]
    for name, change in MARKUP.items():
        today = edited(corpus, change)
        lost = sum(locate(p.evidence, today).state in ("changed", "gone") for p in passages)
        chunks = old_chunks + [chunk for _, own in chunkings(today) for chunk in own]
        stale = freshness(chunks, today, corpus)["stale"]
        print(f"{name}: {lost} of {len(passages)} labels outdated", end=", ")
        print(f"{stale} of {len(chunks)} contexts stale")
    seen: Counter[str] = Counter()
    for passage in Random(0).sample([p for p in passages if _WORD.search(p.source)], 100):
        page, new = passage.document, _WORD.sub("otherwise", passage.source, count=1)
        today = edited(corpus, lambda text, p=passage, new=new: text.replace(p.source, new))
        seen["labels outdated"] += locate(passage.evidence, today).state in ("changed", "gone")
        context = f"{page.title}\n\n{passage.source}"
        seen["contexts stale"] += freshness([context], today, Corpus(corpus.snapshot, {"": page}))[
            "stale"
        ]
    print("One changed word, 100 times:", dict(seen))


if __name__ == "__main__":
    main()
