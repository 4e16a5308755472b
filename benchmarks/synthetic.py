"""A seeded project of any size: Markdown pages of 2 KB, cases, recorded replies and traces.

It has what makes real projects slow: characters outside ASCII, quotes without a `doc_id`, and
contexts to which the system added a heading. Words follow Zipf's law, with English stop words as
the commonest.
"""

import json
import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice, product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rag_eval_pipeline.search.terms import stop_words
from rag_eval_pipeline.settings.loading import FILE_NAME

PAGE_BYTES = 2000
CONTEXTS = 5
_PAGES_IN_A_FOLDER = 500
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_VOCABULARY = 100_000
_FIRST_TRACE = 1_740_000_000


@cache
def _words() -> NDArray[np.object_]:
    """Each word as often as Zipf's law has it, so that a plain draw follows that law."""
    common = sorted(filter(str.isalpha, stop_words("english")), key=lambda word: (len(word), word))
    coined = ("".join(parts) for size in (1, 2, 3) for parts in product(_SYLLABLES, repeat=size))
    ranked = enumerate(islice(chain(common, coined), _VOCABULARY), 1)
    return np.array([word for rank, word in ranked for _ in range(_VOCABULARY // rank)], object)


@dataclass(frozen=True)
class Page:
    id: str
    title: str
    paragraphs: list[str]

    @classmethod
    def numbered(cls, number: int) -> "Page":
        chance = np.random.default_rng(number)
        words = iter(chance.choice(_words(), PAGE_BYTES // 2).tolist())
        lengths = iter(chance.integers(10, 23, 100).tolist())

        def sentence() -> str:
            return " ".join(islice(words, next(lengths))).capitalize() + "."

        title, paragraphs = sentence()[:30].strip(), list[str]()
        while sum(map(len, paragraphs)) < PAGE_BYTES - 200:
            paragraphs.append(" ".join(sentence() for _ in range(4)))
        if number % 4 == 0:
            paragraphs[-1] += (
                " See \N{LEFT DOUBLE QUOTATION MARK}**more**\N{RIGHT DOUBLE QUOTATION MARK}."
            )
        return cls(f"part-{number // _PAGES_IN_A_FOLDER}/page-{number}.md", title, paragraphs)

    @property
    def quote(self) -> str:
        return self.paragraphs[1].split(". ")[1] + "."

    @property
    def text(self) -> str:
        return "\n\n".join([f"# {self.title}", *self.paragraphs]) + "\n"


@dataclass(frozen=True)
class Synthetic:
    """Case `n` asks about page `n`."""

    root: Path
    pages: int
    cases: int = 0

    def write(self, configs: dict[str, dict[str, object]], **settings: object) -> None:
        for page in map(Page.numbered, range(self.pages)):
            self._save(page.id, page.text)
        asked = [Page.numbered(number) for number in range(self.cases)]
        _write_lines(self.root / "cases.jsonl", _cases(asked))
        _write_lines(self.root / "replies.jsonl", _replies(asked))
        _write_lines(self.root / "traces.jsonl", _traces(asked))
        (self.root / FILE_NAME).write_text(
            json.dumps({"corpus": "docs", "configs": configs, **settings})
        )

    def reword(self, numbers: Iterable[int]) -> None:
        """Change a word in the quoted sentence of some pages."""
        for page in map(Page.numbered, numbers):
            self._save(page.id, page.text.replace(page.quote, page.quote[:-1] + " no longer."))

    def _save(self, name: str, text: str) -> None:
        path = self.root / "docs" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


def _cases(pages: list[Page]) -> Iterator[dict[str, object]]:
    for number, page in enumerate(pages):
        source = {} if number % 10 == 0 else {"doc_id": page.id}
        yield {
            "id": f"case-{number}",
            "question": f"What of {' '.join(page.quote.lower().split()[:8])} ({number})?",
            "reference": page.quote,
            "evidence": [{**source, "quote": page.quote}],
        }


def _replies(pages: list[Page]) -> Iterator[dict[str, object]]:
    chance = random.Random(0)
    for number, page in enumerate(pages):
        found = chance.sample(pages, CONTEXTS)
        if chance.random() < 0.8:
            found[chance.randrange(CONTEXTS)] = page
        contexts = [
            f"Source: {each.title}\n{each.paragraphs[1]}"
            if number % 5 == 0
            else {"doc_id": each.id, "text": each.paragraphs[1]}
            for each in found
        ]
        yield {"id": f"case-{number}", "answer": page.quote, "contexts": contexts}


def _traces(pages: list[Page]) -> Iterator[dict[str, object]]:
    """A week of questions that no case asks."""
    for number, page in enumerate(pages):
        yield {
            "id": f"trace-{number}",
            "time": _FIRST_TRACE + number * 7 * 86_400 // len(pages),
            "question": f"Why {' '.join(page.paragraphs[0].lower().split()[:8])}?",
            "contexts": page.paragraphs,
            "answer": page.quote,
        }


def _write_lines(path: Path, records: Iterable[object]) -> None:
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
