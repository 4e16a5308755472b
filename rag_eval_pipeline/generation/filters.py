"""Why a question is thrown away."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from rag_eval_pipeline.corpus.library import Library
from rag_eval_pipeline.corpus.passages import Passage
from rag_eval_pipeline.domain.cases import Evidence
from rag_eval_pipeline.domain.conversations import Turn
from rag_eval_pipeline.generation.author import YES_OR_NO
from rag_eval_pipeline.generation.picking import IDENTIFIER, Pick
from rag_eval_pipeline.text.languages import ENGLISH, is_english


class Fault(StrEnum):
    NO_QUESTION = "no question was written"
    LANGUAGE = "not in the document's language"
    LEANS = 'leans on "the text"'
    VAGUE = "too vague to stand alone"
    GARBLED = "garbled: it says a word twice"
    STRAYS = "asks about things that the passage lacks"
    UNANSWERED = "the quote does not answer it"
    QUOTE = "the quote is not in the document"
    REFERENCE = "the reference does not follow from the quote"
    GIVES_AWAY = "gives its answer away"
    AMBIGUOUS = "another passage gives another answer"
    REPEATS = "nearly repeats another question"
    OFF_TYPE = "is not of its type"
    ANSWERED = "the corpus may answer it"


_LEANS = re.compile(
    r"""\b(?:(?:the|this|that|given)\ (?:text|passage|statement|excerpt|sentence|paragraph|context
        |article|author|document|page|section|guide|example)s?\b(?=\W*$|,|\ (?:says?|states?|mention
        |describe|suggest|about|above|is\ about))
      | (?:according\ to|based\ on|mentioned|described|stated|discussed)\ (?:in\ )?(?:the|this)
        \ (?:text|passage|statement|excerpt|context|article|document|author)
      | (?:mentioned|described|shown)(?:\ above|\ here|\W*$)
      | (?:laut|im|dem)\ (?:Text|Abschnitt) | (?:le|ce|du)\ (?:texte|passage)
      | (?:según|en)\ el\ (?:texto|pasaje) | (?:segundo\ o|no)\ texto | (?:nel|il)\ testo
    ) | 文中|本文|根据(?:文本|上文|这段)""",
    re.IGNORECASE | re.VERBOSE,
)
_DANGLES = re.compile(r"\b(?:this|these|those|such|them|ones|(?:does|is|can|will) it\W*$)\b", re.I)
CODE = re.compile(r"`[^`]*`")
_NUMBER = re.compile(r"\d+")
_GIVEN_AWAY = 0.7  # of the answer's terms
_TELLING = 0.25  # the weight of a term that stands in four chunks of five
_SAME_QUESTION = 0.75


@dataclass
class Proposal:
    """A question on its way through the filters."""

    pick: Pick
    question: str
    reference: str | None = None
    answer: str = ""
    """The words of the passage in which a reader found the answer."""
    evidence: tuple[Evidence, ...] = ()
    second_hop: Passage | None = None
    history: tuple[Turn, ...] = ()

    @property
    def passage(self) -> Passage:
        return self.pick.passage

    @property
    def sources(self) -> tuple[Passage, ...]:
        return (self.passage, self.second_hop) if self.second_hop else (self.passage,)


Check = Callable[[Proposal], Fault | None]


class Sieve:
    """Applies filters, and counts what each throws away."""

    def __init__(self, library: Library, known: Iterable[str]) -> None:
        self._library = library
        self._asked = list(known)
        self.rejected: Counter[Fault] = Counter()

    def keep(self, attempts: Sequence[Proposal], check: Check) -> list[Proposal]:
        return self.sift(attempts, map(check, attempts))

    def sift(self, attempts: Sequence[Proposal], faults: Iterable[Fault | None]) -> list[Proposal]:
        """The attempts that have no fault at their place in `faults`."""
        found = list(faults)
        self.rejected.update(filter(None, found))
        return [attempt for attempt, fault in zip(attempts, found, strict=True) if not fault]

    def wording(self, attempt: Proposal) -> Fault | None:
        question, library = attempt.question, self._library
        language = library.language_in(attempt.passage.document.id)
        if not question:
            return Fault.NO_QUESTION
        if language != ENGLISH and is_english(question, rather_than=language):
            return Fault.LANGUAGE
        if _LEANS.search(question):
            return Fault.LEANS
        if _DANGLES.search(question) or not (
            len(library.terms(question)) > 1 or IDENTIFIER.search(question)
        ):
            return Fault.VAGUE
        return Fault.REPEATS if self._was_asked(question) else None

    def closeness(self, attempt: Proposal, yes_or_no: bool) -> Fault | None:
        """A small model's question is right only while it keeps close to its statement."""
        terms = self._library.terms(attempt.question)
        if len(terms - self._library.terms(attempt.passage.text)) > 1:
            return Fault.STRAYS
        if self._library.stutters(CODE.sub("", attempt.question)):
            return Fault.GARBLED
        if bool(YES_OR_NO.match(attempt.question)) != yes_or_no:
            return Fault.OFF_TYPE
        return None if len(terms) > 2 or IDENTIFIER.search(attempt.question) else Fault.VAGUE

    def answer(self, attempt: Proposal) -> Fault | None:
        """On what a reader found, and on the reference that came with the question."""
        passage, library = attempt.passage, self._library
        if not attempt.answer:
            return Fault.UNANSWERED
        if _bare(attempt.answer) not in _bare(passage.titled):
            return Fault.QUOTE
        numbers = set(_NUMBER.findall(f"{passage.titled} {attempt.question}"))
        if not numbers.issuperset(_NUMBER.findall(attempt.reference or "")):
            return Fault.REFERENCE
        return None if library.terms(attempt.answer) else Fault.UNANSWERED

    def says_little(self, attempt: Proposal) -> Fault | None:
        """A reader that is at a loss picks the corpus's subject, which stands everywhere, or
        answers "Which flag?" with something that is no name."""
        answer, question = attempt.answer, attempt.question
        names = CODE.findall(attempt.passage.text)
        named = any(name.strip("`") in answer and name not in question for name in names)
        if names and question.startswith("Which") and not named:
            return Fault.UNANSWERED
        weight = self._library.weight(self._library.terms(answer))
        return Fault.UNANSWERED if weight < _TELLING else None

    def gives_away(self, attempt: Proposal) -> Fault | None:
        """By weight, so that a common word more or less does not decide."""
        library, code = self._library, attempt.answer.strip("`")
        if f"`{code}`" in attempt.passage.text:  # a command may be spelled with the task's words
            return Fault.GIVES_AWAY if code in attempt.question else None
        answer, question = library.terms(attempt.answer), library.terms(attempt.question)
        given = library.weight(answer & question) >= _GIVEN_AWAY * library.weight(answer)
        return Fault.GIVES_AWAY if given else None

    def admit(self, attempt: Proposal) -> Fault | None:
        """The last filter: from here on, the question counts as asked."""
        asked = " ".join([*(turn.content for turn in attempt.history[:1]), attempt.question])
        if self._was_asked(asked):
            return Fault.REPEATS
        self._asked.append(asked)
        return None

    def _was_asked(self, question: str) -> bool:
        terms = self._library.terms(question)
        others = map(self._library.terms, self._asked)
        return any(len(terms & other) >= _SAME_QUESTION * len(terms | other) for other in others)


def _bare(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
