"""The models that write questions and read passages, as the rest of this package talks to them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rag_eval_pipeline.corpus.library import Library
from rag_eval_pipeline.corpus.passages import Passage
from rag_eval_pipeline.domain.protocols import Generator, Prompt
from rag_eval_pipeline.generation.prompts import NO_ANSWER, READ, PromptTemplate
from rag_eval_pipeline.models.extraction import extract

_QUESTION = re.compile(r"[^\n]{4,400}?(?:[?？؟]|か。)(?![^\s*\"”])")
_LABEL = re.compile(r"^[\s*\"“”]*(?:\w{1,9}\**(?::[\s*]|：))?[\s*\"“]*")
YES_OR_NO = re.compile(
    r"(?:can|could|do|does|did|is|are|was|were|will|would|should|has|have)\b", re.I
)
_ASKS_WHAT_FOLLOWS = re.compile(r"(?:How do I|What happens (?:if|when)) (.+)")
_TELLS_WHAT_FOLLOWS = re.compile(r"(?:To|If|When) ([^,]+), (?!i\.e|e\.g|such as|like )(.+)")

_SURE, _POSSIBLE = 7.0, 0.0  # margins, in logits
_ASKS_JUST_THIS, _ASKS_ABOUT_THIS = 1.0, 0.6  # shares of a question's terms

Opening = Callable[[str], str]


@dataclass(frozen=True)
class Author:
    generator: Generator
    library: Library
    reader: str | None
    """An extractive model, for English, where the generator is too small to check its own work."""

    @property
    def guided(self) -> bool:
        """So small a model gets a bare statement and the first words of its question, and may
        not stray from the statement."""
        return self.reader is not None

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

    def answers(self, pairs: Sequence[tuple[str, str]], *, sure: bool) -> list[str | None]:
        """For each question and passage, the words that answer it, or None.

        A doubtful answer is None when it must be `sure`, and otherwise counts as an answer.
        """
        if self.reader is not None:
            return [self._extracted(self.reader, *pair, sure) for pair in pairs]
        # The generator answers without seeing what it wrote before.
        texts = (f"Passage: {passage}\n\nQuestion: {question}" for question, passage in pairs)
        asked = [READ.prompt(text, self.library.language) for text in texts]
        return [_copied(reply, sure) for reply in self.generator.complete(asked)] if asked else []

    def _extracted(self, reader: str, question: str, passage: str, sure: bool) -> str | None:
        if YES_OR_NO.match(question):  # such a model has never seen one
            enough = _ASKS_JUST_THIS if sure else _ASKS_ABOUT_THIS
            return passage if self.library.share(question, passage) >= enough else None
        # Nor is it at home with "To do this, do that", where the form alone shows the answer.
        asked, told = _ASKS_WHAT_FOLLOWS.fullmatch(question), _TELLS_WHAT_FOLLOWS.fullmatch(passage)
        if asked and told and self.library.terms(asked[1]) == self.library.terms(told[1]):
            return told[2]
        found = extract(reader, question, passage)
        return found.text if found.margin > (_SURE if sure else _POSSIBLE) else None


def _copied(reply: str, sure: bool) -> str | None:
    words = reply.strip().strip('"“”')
    return None if words.rstrip(".").upper() == NO_ANSWER or (sure and not words) else words


def question_and_answer(reply: str) -> tuple[str, str | None]:
    """A reply's first question and the line after it, without labels such as "Answer:"."""
    if (found := _QUESTION.search(reply)) is None:
        return "", None
    answer = _LABEL.sub("", reply[found.end() :]).partition("\n")[0].strip()
    return _LABEL.sub("", found[0]), answer or None
