"""Putting a written question to passages: its own must answer it, and no other may disagree."""

import re
from collections.abc import Sequence

from rag_eval_pipeline.corpus.passages import Passage, plain
from rag_eval_pipeline.generation import prompts
from rag_eval_pipeline.generation.author import Author
from rag_eval_pipeline.generation.filters import CODE, Fault, Proposal, Sieve
from rag_eval_pipeline.generation.picking import NEGATION

_CHUNKS_CHECKED = 6
_MOST_RIVALS = 4
_AS_FITTING = 0.95
_SAME_ANSWER = 0.6  # of its terms

Answers = Sequence[str | None]


class Examiner:
    """Each method gives the attempts that pass, and has the sieve count the others."""

    def __init__(self, author: Author, sieve: Sieve) -> None:
        self.author, self.library, self.sieve = author, author.library, sieve

    def answered(self, attempts: list[Proposal], *, yes_or_no: bool = False) -> list[Proposal]:
        """Those that their passage answers, now with their answer and evidence."""
        keep = self.sieve.keep
        if self.author.guided:
            attempts = keep(attempts, lambda attempt: self.sieve.closeness(attempt, yes_or_no))
        for attempt, (answer,) in zip(attempts, self._read_own(attempts), strict=True):
            attempt.answer = answer or ""
        attempts = keep(attempts, self.sieve.answer)
        if self.author.guided:
            attempts = keep(attempts, self.sieve.says_little)
        if not yes_or_no:
            attempts = keep(attempts, self.sieve.gives_away)
        return self._uncontested(self._verified(attempts))

    def answered_as_before(self, attempts: list[Proposal]) -> list[Proposal]:
        def check(attempt: Proposal, answers: Answers) -> Fault | None:
            same = self._agree(attempt.answer, answers[0])
            return self.sieve.gives_away(attempt) if same else Fault.UNANSWERED

        return self.sieve.sift(attempts, map(check, attempts, self._read_own(attempts)))

    def answered_only_together(self, attempts: list[Proposal]) -> list[Proposal]:
        alone = self._read(attempts, [[p.titled for p in a.sources] for a in attempts])
        faults = (Fault.OFF_TYPE if any(found) else None for found in alone)
        return self._verified(self.sieve.sift(attempts, faults))

    def unanswered(self, attempts: list[Proposal]) -> list[Proposal]:
        """Those that the corpus's likeliest chunks do not even seem to answer."""

        def texts(attempt: Proposal) -> list[str]:
            chunks = self.library.search(attempt.question, _CHUNKS_CHECKED)
            return [attempt.passage.titled, *(plain(chunk.titled) for chunk in chunks)]

        found = self._read(attempts, list(map(texts, attempts)), sure=False)
        faults = (None if all(a is None for a in answers) else Fault.ANSWERED for answers in found)
        return self.sieve.sift(attempts, faults)

    def holds(self, text: str, answer: str) -> bool:
        return self.library.share(answer, text) >= _SAME_ANSWER

    def _verified(self, attempts: list[Proposal]) -> list[Proposal]:
        """A question without a written reference takes its quote as one, which needs no check."""

        def claim(attempt: Proposal) -> str:
            passages = "\n".join(passage.titled for passage in attempt.sources)
            asked = f"Question: {attempt.question}\n\nAnswer: {attempt.reference}"
            return f"Passage: {passages}\n\n{asked}"

        written = [(a.passage, claim(a)) for a in attempts if a.reference]
        replies = iter(self.author.complete(prompts.VERIFY, written))
        follows = [not a.reference or re.match(r"\W*yes", next(replies), re.I) for a in attempts]
        return self.sieve.sift(attempts, (None if yes else Fault.REFERENCE for yes in follows))

    def _uncontested(self, attempts: list[Proposal]) -> list[Proposal]:
        """A passage that fits the question as well must agree, and is then an alternative."""

        def settle(attempt: Proposal, others: list[Passage], answers: Answers) -> Fault | None:
            if not all(self._agree(attempt.answer, answer) for answer in answers if answer):
                return Fault.AMBIGUOUS
            # What is said of `cache clean ruff` does not answer a question on `cache clean`.
            names = CODE.findall(attempt.question)
            same = tuple(
                other.evidence
                for other, answer in zip(others, answers, strict=True)
                if answer and all(name in other.text for name in names)
            )
            attempt.evidence = (attempt.passage.evidence.model_copy(update={"alternatives": same}),)
            return None

        rivals = list(map(self._rivals, attempts))
        found = self._read(attempts, [list(map(self.author.shown, some)) for some in rivals])
        return self.sieve.sift(attempts, map(settle, attempts, rivals, found))

    def _rivals(self, attempt: Proposal) -> list[Passage]:
        own, library = attempt.passage, self.library
        asked = library.terms(attempt.question)

        def fit(passage: Passage) -> float:
            return library.weight(asked & library.terms(self.author.shown(passage)))

        near = library.near(attempt.question, _CHUNKS_CHECKED)
        others = [p for p in near if p.stands_alone and not p.overlaps(own.document.id, own.span)]
        return [p for p in others if fit(p) >= _AS_FITTING * fit(own)][:_MOST_RIVALS]

    def _read_own(self, attempts: Sequence[Proposal]) -> list[Answers]:
        return self._read(attempts, [[self.author.shown(a.passage)] for a in attempts])

    def _read(
        self, attempts: Sequence[Proposal], texts: Sequence[Sequence[str]], *, sure: bool = True
    ) -> list[Answers]:
        """Each attempt's question, put to each of its texts, all in one batch."""
        pairs = [(a.question, t) for a, own in zip(attempts, texts, strict=True) for t in own]
        answers = iter(self.author.answers(pairs, sure=sure))
        return [[next(answers) for _ in own] for own in texts]

    def _agree(self, answer: str, other: str | None) -> bool:
        def details(text: str) -> tuple[set[str], bool]:
            return set(re.findall(r"\d+", text)), bool(NEGATION.search(text))

        if not other or details(answer) != details(other):
            return False
        return self.holds(answer, other) or self.holds(other, answer)
