"""Whether a passage answers a question, and with which of its words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from rag_eval_pipeline.corpus.library import Library
from rag_eval_pipeline.domain.protocols import Generator
from rag_eval_pipeline.generation import prompts
from rag_eval_pipeline.models.extraction import extract

YES_OR_NO = re.compile(
    r"(?:can|could|do|does|did|is|are|was|were|will|would|should|has|have)\b", re.I
)
_ASKS_WHAT_FOLLOWS = re.compile(r"(?:How do I|What happens (?:if|when)) (.+)")
_TELLS_WHAT_FOLLOWS = re.compile(r"(?:To|If|When) ([^,]+), (?!i\.e|e\.g|such as|like )(.+)")

_SURE, _POSSIBLE = 7.0, 0.0  # margins, in logits
_ASKS_JUST_THIS, _ASKS_ABOUT_THIS = 1.0, 0.6  # shares of a question's terms

Pairs = Sequence[tuple[str, str]]


class Reader(Protocol):
    def answers(self, pairs: Pairs, *, sure: bool = True) -> list[str | None]:
        """For each question and passage, the words that answer it, or None.

        A doubtful answer is None when it must be `sure`, and otherwise counts as an answer.
        """


@dataclass(frozen=True)
class PromptedReader:
    """The generator, asked to answer without seeing what it wrote before."""

    generator: Generator
    library: Library

    def answers(self, pairs: Pairs, *, sure: bool = True) -> list[str | None]:
        texts = (f"Passage: {passage}\n\nQuestion: {question}" for question, passage in pairs)
        asked = [prompts.READ.prompt(text, self.library.language) for text in texts]
        replies = (
            r.strip().strip('"“”') for r in (self.generator.complete(asked) if asked else ())
        )
        return [
            None
            if reply.rstrip(".").upper() == prompts.NO_ANSWER or (sure and not reply)
            else reply
            for reply in replies
        ]


@dataclass(frozen=True)
class ExtractiveReader:
    """For English, where the generator is too small to check its own work."""

    model: str
    library: Library

    def answers(self, pairs: Pairs, *, sure: bool = True) -> list[str | None]:
        return [self._answer(question, passage, sure) for question, passage in pairs]

    def _answer(self, question: str, passage: str, sure: bool) -> str | None:
        if YES_OR_NO.match(question):  # such a model has never seen one
            enough = _ASKS_JUST_THIS if sure else _ASKS_ABOUT_THIS
            return passage if self.library.share(question, passage) >= enough else None
        # Nor is it at home with "To do this, do that", where the form alone shows the answer.
        asked, told = _ASKS_WHAT_FOLLOWS.fullmatch(question), _TELLS_WHAT_FOLLOWS.fullmatch(passage)
        if asked and told and self.library.terms(asked[1]) == self.library.terms(told[1]):
            return told[2]
        found = extract(self.model, question, passage)
        return found.text if found.margin > (_SURE if sure else _POSSIBLE) else None
