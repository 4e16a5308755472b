"""From picked passages to questions of each type."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from rag_eval_pipeline.corpus.languages import ENGLISH
from rag_eval_pipeline.domain.protocols import Generator
from rag_eval_pipeline.golden.writing import openings, prompts, synonyms
from rag_eval_pipeline.golden.writing.filters import Attempt, Fault, Sieve
from rag_eval_pipeline.golden.writing.library import Library
from rag_eval_pipeline.golden.writing.passages import Passage, plain
from rag_eval_pipeline.golden.writing.picking import IDENTIFIER, NEGATION, Pick
from rag_eval_pipeline.golden.writing.reading import YES_OR_NO, Reader

_QUESTION = re.compile(r"[^\n]{4,400}?(?:[?？؟]|か。)(?![^\s*\"”])")
_LABEL = re.compile(r"^[\s*\"“”]*(?:\w{1,9}\**(?::[\s*]|：))?[\s*\"“]*")
_CHUNKS_CHECKED = 6
_MOST_RIVALS = 4
_AS_FITTING = 0.95
_SAME_ANSWER = 0.6
_LOW_OVERLAP = 0.5


@dataclass(frozen=True)
class Writer:
    """`guided` is for a small English model: it gets a bare statement and its first words, and
    may not stray from the statement."""

    generator: Generator
    reader: Reader
    library: Library
    sieve: Sieve
    guided: bool

    def write(self, kind: str, picks: Sequence[Pick]) -> list[Attempt]:
        """The questions of a type that pass every filter but the last, at most one a pick."""
        return {
            "factual": self._factual,
            "negation": self._negation,
            "identifier": self._identifier,
            "adversarial": self._adversarial,
            "paraphrase": self._paraphrase,
            "multi_hop": self._multi_hop,
            "unanswerable": self._unanswerable,
        }[kind](picks)

    def _factual(self, picks: Sequence[Pick]) -> list[Attempt]:
        return self._grounded(self._ask(prompts.ASK, picks, openings.for_fact))

    def _negation(self, picks: Sequence[Pick]) -> list[Attempt]:
        def hopes(attempt: Attempt) -> Fault | None:
            if NEGATION.search(attempt.question) and self.library.language == ENGLISH:
                return Fault.GIVES_AWAY
            # The question must be about what is denied, and not about the rest of the passage.
            denied = re.split(r"[,;.。，—(]\s", NEGATION.split(attempt.passage.text, 1)[1])[0]
            asks = (
                YES_OR_NO.match(attempt.question)
                and self.library.share(denied, attempt.question) >= 0.5
            )
            return Fault.OFF_TYPE if self.guided and not asks else None

        attempts = self._ask(prompts.ASK_PAST_A_LIMIT, picks, openings.for_limit)
        return self._grounded(self.sieve.keep(attempts, hopes), yes_or_no=True)

    def _identifier(self, picks: Sequence[Pick]) -> list[Attempt]:
        def quotes_it(attempt: Attempt) -> Fault | None:
            named = IDENTIFIER.findall(attempt.passage.text)[0] in attempt.question
            return None if named else Fault.OFF_TYPE

        attempts = self._ask(prompts.ASK_BY_IDENTIFIER, picks, openings.for_identifier)
        return self._grounded(self.sieve.keep(attempts, quotes_it))

    def _adversarial(self, picks: Sequence[Pick]) -> list[Attempt]:
        """The sibling is kept as evidence of grade 0, for the reviewer to see."""

        def tells_apart(attempt: Attempt) -> Fault | None:
            (sibling,), terms = attempt.pick.others, self.library.terms
            own = terms(attempt.passage.titled) - terms(sibling.titled)
            if not own & terms(attempt.question):
                return Fault.AMBIGUOUS
            if self.library.share(attempt.answer, sibling.text) >= _SAME_ANSWER:
                return Fault.OFF_TYPE
            attempt.evidence += (sibling.evidence.model_copy(update={"grade": 0}),)
            return None

        return self.sieve.keep(self._factual(picks), tells_apart)

    def _paraphrase(self, picks: Sequence[Pick]) -> list[Attempt]:
        def in_other_words(attempt: Attempt) -> Fault | None:
            overlap = self.library.share(attempt.question, attempt.passage.text)
            return Fault.OFF_TYPE if overlap > _LOW_OVERLAP else None

        plainly = self._factual(picks)
        if self.guided:
            reworded = [replace(a, question=synonyms.reword(a.question)) for a in plainly]
            return self.sieve.keep(reworded, in_other_words)
        replies = self._complete(prompts.REWORD, [(a.passage, a.question) for a in plainly])
        attempts = [
            replace(a, question=_parse(r)[0]) for a, r in zip(plainly, replies, strict=True)
        ]
        attempts = self.sieve.keep(self.sieve.keep(attempts, self.sieve.wording), in_other_words)
        again = iter(self.reader.answers([(a.question, self._shown(a.passage)) for a in attempts]))
        attempts = self.sieve.keep(
            attempts, lambda a: None if self._agree(a.answer, next(again)) else Fault.UNANSWERED
        )
        return self.sieve.keep(attempts, self.sieve.gives_away)

    def _multi_hop(self, picks: Sequence[Pick]) -> list[Attempt]:
        """A question is checked for each hop, and then the two are made one."""
        firsts, pairs = self._factual(picks), []
        hops = dict.fromkeys(Pick(other) for first in firsts for other in first.pick.others)
        seconds = {second.passage: second for second in self._factual(list(hops))}
        for first in firsts:
            options = (seconds[other] for other in first.pick.others if other in seconds)
            if second := next((option for option in options if self._differ(first, option)), None):
                pairs.append((first, seconds.pop(second.passage)))
        return self._merged(pairs)

    def _differ(self, first: Attempt, second: Attempt) -> bool:
        """Whether the hops have answers of their own. Only in a merged question may the answer
        of one be the subject of the other."""
        needed = (all if self.guided else any)(
            self.library.share(one.answer, f"{other.passage.text} {other.question}") < _SAME_ANSWER
            for one, other in ((first, second), (second, first))
        )
        self.sieve.rejected[Fault.OFF_TYPE] += not needed
        return needed

    def _merged(self, pairs: Sequence[tuple[Attempt, Attempt]]) -> list[Attempt]:
        attempts = [
            Attempt(
                Pick(first.passage, (second.passage,)),
                f"{first.question[:-1]}, and {second.question[0].lower()}{second.question[1:]}",
                evidence=first.evidence + second.evidence,
            )
            for first, second in pairs
        ]
        if self.guided:
            return attempts
        texts = (
            "\n\n".join(f"Statement: {a.passage.titled}\nQuestion: {a.question}" for a in pair)
            for pair in pairs
        )
        replies = self._complete(prompts.MERGE, [(a.passage, next(texts)) for a in attempts])
        for attempt, reply in zip(attempts, replies, strict=True):
            attempt.question, attempt.reference = _parse(reply)
        attempts = self.sieve.keep(attempts, self.sieve.wording)
        hops = [(a.question, p.titled) for a in attempts for p in (a.passage, *a.pick.others)]
        alone = iter(self.reader.answers(hops))
        attempts = self.sieve.keep(
            attempts, lambda _: Fault.OFF_TYPE if any([next(alone), next(alone)]) else None
        )
        return self._verified(attempts, lambda a: f"{a.passage.titled}\n{a.pick.others[0].titled}")

    def _unanswerable(self, picks: Sequence[Pick]) -> list[Attempt]:
        def plausible(attempt: Attempt) -> Fault | None:
            shared = self.library.terms(attempt.question) & self.library.terms(
                attempt.passage.titled
            )
            return None if len(shared) >= (3 if self.guided else 1) else Fault.VAGUE

        attempts = self._ask(prompts.ASK_BEYOND, picks, openings.for_unanswerable)
        attempts = self.sieve.keep(attempts, plausible)
        texts = [
            [
                a.passage.titled,
                *(plain(c.titled) for c in self.library.search(a.question, _CHUNKS_CHECKED)),
            ]
            for a in attempts
        ]
        found = iter(self._read_each(attempts, texts, sure=False))
        return self.sieve.keep(
            attempts, lambda _: Fault.ANSWERED if any(a is not None for a in next(found)) else None
        )

    def _ask(
        self, task: prompts.Task, picks: Sequence[Pick], opening: Callable[[str], str]
    ) -> list[Attempt]:
        texts = [(pick.passage, self._shown(pick.passage)) for pick in picks]
        replies = self._complete(task, texts, opening if self.guided else None)
        attempts = [Attempt(p, *_parse(reply)) for p, reply in zip(picks, replies, strict=True)]
        return self.sieve.keep(attempts, self.sieve.wording)

    def _complete(
        self,
        task: prompts.Task,
        texts: Sequence[tuple[Passage, str]],
        opening: Callable[[str], str] | None = None,
    ) -> Sequence[str]:
        asked = [
            task.prompt(
                text, self.library.language_in(p.document.id), opening(text) if opening else ""
            )
            for p, text in texts
        ]
        return self.generator.complete(asked) if asked else []

    def _grounded(self, attempts: list[Attempt], *, yes_or_no: bool = False) -> list[Attempt]:
        """Those that their passage answers, with their evidence."""

        def keeps_close(attempt: Attempt) -> Fault | None:
            terms = self.library.terms(attempt.question)
            if len(terms - self.library.terms(attempt.passage.text)) > 1:
                return Fault.STRAYS
            if bool(YES_OR_NO.match(attempt.question)) != yes_or_no:
                return Fault.OFF_TYPE
            return None if len(terms) > 2 or IDENTIFIER.search(attempt.question) else Fault.VAGUE

        if self.guided:
            attempts = self.sieve.keep(attempts, keeps_close)
        answers = self.reader.answers([(a.question, self._shown(a.passage)) for a in attempts])
        for attempt, answer in zip(attempts, answers, strict=True):
            attempt.answer = answer or ""
        attempts = self.sieve.keep(attempts, self.sieve.answer)
        if self.guided:
            attempts = self.sieve.keep(attempts, self.sieve.says_little)
        if not yes_or_no:
            attempts = self.sieve.keep(attempts, self.sieve.gives_away)
        return self._with_alternatives(self._verified(attempts, lambda a: a.passage.titled))

    def _verified(self, attempts: list[Attempt], source: Callable[[Attempt], str]) -> list[Attempt]:
        """A question without a written reference takes its passage as one, which needs no check."""
        texts = [
            (a.passage, f"Passage: {source(a)}\n\nQuestion: {a.question}\n\nAnswer: {a.reference}")
            for a in attempts
            if a.reference
        ]
        said = iter(self._complete(prompts.VERIFY, texts))
        return self.sieve.keep(
            attempts,
            lambda a: (
                Fault.REFERENCE
                if a.reference and not re.match(r"\W*yes", next(said), re.I)
                else None
            ),
        )

    def _with_alternatives(self, attempts: list[Attempt]) -> list[Attempt]:
        """A passage that fits the question as well must agree, and is then evidence too."""
        rivals = [self._rivals(attempt) for attempt in attempts]
        found = self._read_each(attempts, [list(map(self._shown, some)) for some in rivals])
        readings = zip(rivals, found, strict=True)

        def settle(attempt: Attempt) -> Fault | None:
            answering = {p: answer for p, answer in zip(*next(readings), strict=True) if answer}
            if not all(self._agree(attempt.answer, answer) for answer in answering.values()):
                return Fault.AMBIGUOUS
            others = tuple(passage.evidence for passage in answering)
            attempt.evidence = (
                attempt.passage.evidence.model_copy(update={"alternatives": others}),
            )
            return None

        return self.sieve.keep(attempts, settle)

    def _rivals(self, attempt: Attempt) -> list[Passage]:
        own, library = attempt.passage, self.library

        def fit(passage: Passage) -> float:
            return library.weight(
                library.terms(attempt.question) & library.terms(self._shown(passage))
            )

        near = library.near(attempt.question, _CHUNKS_CHECKED)
        others = [p for p in near if p.stands_alone and not p.overlaps(own.document.id, own.span)]
        return [p for p in others if fit(p) >= _AS_FITTING * fit(own)][:_MOST_RIVALS]

    def _read_each(
        self, attempts: Sequence[Attempt], texts: Sequence[Sequence[str]], *, sure: bool = True
    ) -> list[list[str | None]]:
        """Each attempt's question, put to each of its texts, all in one batch."""
        pairs = [(a.question, t) for a, own in zip(attempts, texts, strict=True) for t in own]
        answers = iter(self.reader.answers(pairs, sure=sure))
        return [[next(answers) for _ in own] for own in texts]

    def _agree(self, answer: str, other: str | None) -> bool:
        if not other:
            return False
        share = max(self.library.share(answer, other), self.library.share(other, answer))
        numbers = [set(re.findall(r"\d+", text)) for text in (answer, other)]
        denied = [bool(NEGATION.search(text)) for text in (answer, other)]
        return share >= _SAME_ANSWER and numbers[0] == numbers[1] and denied[0] == denied[1]

    def _shown(self, passage: Passage) -> str:
        return passage.text if self.guided else passage.titled


def _parse(reply: str) -> tuple[str, str | None]:
    """A reply's first question and the line after it, without labels such as "Answer:"."""
    if (found := _QUESTION.search(reply)) is None:
        return "", None
    answer = _LABEL.sub("", reply[found.end() :]).partition("\n")[0].strip()
    return _LABEL.sub("", found[0]), answer or None
