"""The generator, as the rest of this package talks to it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rag_eval_pipeline.corpus.library import Library
from rag_eval_pipeline.corpus.passages import Passage
from rag_eval_pipeline.domain.protocols import Generator, Prompt
from rag_eval_pipeline.generation.prompts import PromptTemplate

_QUESTION = re.compile(r"[^\n]{4,400}?(?:[?？؟]|か。)(?![^\s*\"”])")
_LABEL = re.compile(r"^[\s*\"“”]*(?:\w{1,9}\**(?::[\s*]|：))?[\s*\"“]*")

Opening = Callable[[str], str]


@dataclass(frozen=True)
class Author:
    generator: Generator
    library: Library
    guided: bool
    """For a small English model: it gets a bare statement and the first words of its question,
    and may not stray from the statement."""

    def shown(self, passage: Passage) -> str:
        return passage.text if self.guided else passage.titled

    def complete(
        self,
        task: PromptTemplate,
        texts: Sequence[tuple[Passage, str]],
        opening: Opening | None = None,
    ) -> Sequence[str]:
        """A reply to each text, in the language of the passage that it comes with."""

        def prompt(passage: Passage, text: str) -> Prompt:
            language = self.library.language_in(passage.document.id)
            return task.prompt(text, language, opening(text) if opening and self.guided else "")

        return self.generator.complete([prompt(*pair) for pair in texts]) if texts else []


def question_and_answer(reply: str) -> tuple[str, str | None]:
    """A reply's first question and the line after it, without labels such as "Answer:"."""
    if (found := _QUESTION.search(reply)) is None:
        return "", None
    answer = _LABEL.sub("", reply[found.end() :]).partition("\n")[0].strip()
    return _LABEL.sub("", found[0]), answer or None
