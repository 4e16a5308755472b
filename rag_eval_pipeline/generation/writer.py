"""From picked passages to questions of each type."""

import re
from collections.abc import Sequence
from dataclasses import replace

from rag_eval_pipeline.domain.conversations import Turn
from rag_eval_pipeline.generation import openings, prompts, synonyms
from rag_eval_pipeline.generation.author import YES_OR_NO, Author, Opening, question_and_answer
from rag_eval_pipeline.generation.examining import Examiner
from rag_eval_pipeline.generation.filters import Fault, Proposal, Sieve
from rag_eval_pipeline.generation.picking import IDENTIFIER, NEGATION, Pick
from rag_eval_pipeline.text.languages import ENGLISH

_LOW_OVERLAP = 0.5
_OF_THE_DENIAL = 0.5  # of its terms
_CLAUSE_END = re.compile(r"[,;.。，—(]\s")
_AUXILIARY = re.compile(r"is|are|does|do|can|will|must|should", re.I)
# Such as "the lockfile" in "When is the lockfile updated?" or "How do I update the lockfile?"
_NOUN_PHRASE = re.compile(
    rf"""(?=\b({_AUXILIARY.pattern}|for|of|in|to|with|(?<=I\ )\w+)\ (?:(?:the|an?|my)\ )?
        ([\w`-]+(?:\ [\w`-]+){{0,2}}?)
        (?=\?|\ (?:be|have|use|support|\w+ed|in|on|for|to|from|with|by|when|if)\b))""",
    re.I | re.VERBOSE,
)

Hops = tuple[Proposal, Proposal]


class Writer:
    def __init__(self, author: Author, sieve: Sieve) -> None:
        self.author, self.sieve = author, sieve
        self._library = author.library
        self._examiner = Examiner(author, sieve)

    def write(self, kind: str, picks: Sequence[Pick]) -> list[Proposal]:
        """The questions of a type that pass every filter but the last, at most one a pick."""
        return {
            "factual": self._factual,
            "negation": self._negation,
            "identifier": self._identifier,
            "adversarial": self._adversarial,
            "paraphrase": self._paraphrase,
            "multi_hop": self._multi_hop,
            "follow_up": self._follow_up,
            "unanswerable": self._unanswerable,
        }[kind](picks)

    def _factual(self, picks: Sequence[Pick]) -> list[Proposal]:
        return self._examiner.answered(self._ask(prompts.ASK, picks, openings.for_fact))

    def _negation(self, picks: Sequence[Pick]) -> list[Proposal]:
        def hopes(attempt: Proposal) -> Fault | None:
            question = attempt.question
            if NEGATION.search(question) and self._library.language == ENGLISH:
                return Fault.GIVES_AWAY
            # It must ask about what is denied, and not about the rest of the passage.
            denied = _CLAUSE_END.split(NEGATION.split(attempt.passage.text, 1)[1])[0]
            asks = (
                YES_OR_NO.match(question)
                and self._library.share(denied, question) >= _OF_THE_DENIAL
            )
            return Fault.OFF_TYPE if self.author.guided and not asks else None

        attempts = self._ask(prompts.ASK_PAST_A_LIMIT, picks, openings.for_limit)
        return self._examiner.answered(self.sieve.keep(attempts, hopes), yes_or_no=True)

    def _identifier(self, picks: Sequence[Pick]) -> list[Proposal]:
        def quotes_it(attempt: Proposal) -> Fault | None:
            named = IDENTIFIER.findall(attempt.passage.text)[0] in attempt.question
            return None if named else Fault.OFF_TYPE

        attempts = self._ask(prompts.ASK_BY_IDENTIFIER, picks, lambda _: "What")
        return self._examiner.answered(self.sieve.keep(attempts, quotes_it))

    def _adversarial(self, picks: Sequence[Pick]) -> list[Proposal]:
        """The sibling is kept as evidence of grade 0, for the reviewer to see."""

        def tells_apart(attempt: Proposal) -> Fault | None:
            (sibling,), terms = attempt.pick.others, self._library.terms
            own = terms(attempt.passage.titled) - terms(sibling.titled)
            if not own & terms(attempt.question):
                return Fault.AMBIGUOUS
            if self._examiner.holds(sibling.text, attempt.answer):
                return Fault.OFF_TYPE
            attempt.evidence += (sibling.evidence.model_copy(update={"grade": 0}),)
            return None

        return self.sieve.keep(self._factual(picks), tells_apart)

    def _paraphrase(self, picks: Sequence[Pick]) -> list[Proposal]:
        def in_other_words(attempt: Proposal) -> Fault | None:
            overlap = self._library.share(attempt.question, attempt.passage.text)
            return Fault.OFF_TYPE if overlap > _LOW_OVERLAP else None

        keep, plainly = self.sieve.keep, self._factual(picks)
        if self.author.guided:
            reworded = [replace(a, question=synonyms.reword(a.question)) for a in plainly]
            return keep(reworded, in_other_words)
        replies = self.author.complete(prompts.REWORD, [(a.passage, a.question) for a in plainly])
        for attempt, reply in zip(plainly, replies, strict=True):
            attempt.question, _ = question_and_answer(reply)
        reworded = keep(keep(plainly, self.sieve.wording), in_other_words)
        return self._examiner.answered_as_before(reworded)

    def _follow_up(self, picks: Sequence[Pick]) -> list[Proposal]:
        """A checked question loses its subject, which an earlier exchange has named."""

        def leans(attempt: Proposal, question: str) -> Fault | None:
            terms, (earlier,) = self._library.terms, attempt.pick.others
            lost = terms(attempt.question) - terms(question)
            if not (terms(question) and lost & terms(earlier.topic)):
                return Fault.OFF_TYPE
            if self._examiner.holds(earlier.text, attempt.answer):
                return Fault.GIVES_AWAY
            attempt.question, attempt.history = (
                question,
                (
                    Turn(role="user", content=earlier.topic),
                    Turn(role="assistant", content=earlier.text),
                ),
            )
            return None

        plainly = self._factual(picks)
        if self.author.guided:
            questions = [self._with_a_pronoun(attempt) for attempt in plainly]
        else:
            texts = [(a.passage, f"Subject: {a.passage.topic}\n{a.question}") for a in plainly]
            questions = [
                question_and_answer(r)[0] for r in self.author.complete(prompts.FOLLOW_UP, texts)
            ]
        return self.sieve.sift(plainly, map(leans, plainly, questions))

    def _with_a_pronoun(self, attempt: Proposal) -> str:
        """Only a whole noun phrase can go: one between a verb or preposition and the next."""
        terms = self._library.terms
        for found in _NOUN_PHRASE.finditer(attempt.question):
            if terms(found[2]) and terms(found[2]) <= terms(attempt.passage.topic):
                plural = re.search(r"[^su]s$", found[2])
                pronoun = (
                    "it" if not plural else "they" if _AUXILIARY.fullmatch(found[1]) else "them"
                )
                before, after = attempt.question[: found.end(1)], attempt.question[found.end(2) :]
                return f"And {before[0].lower()}{before[1:]} {pronoun}{after}"
        return ""

    def _multi_hop(self, picks: Sequence[Pick]) -> list[Proposal]:
        """A question is checked for each hop, and then the two are made one."""
        firsts, pairs = self._factual(picks), []
        hops = dict.fromkeys(Pick(other) for first in firsts for other in first.pick.others)
        seconds = {second.passage: second for second in self._factual(list(hops))}
        for first in firsts:
            options = (seconds[other] for other in first.pick.others if other in seconds)
            if second := next((option for option in options if self._differ(first, option)), None):
                pairs.append((first, seconds.pop(second.passage)))
        return list(map(_joined, pairs)) if self.author.guided else self._merged(pairs)

    def _differ(self, first: Proposal, second: Proposal) -> bool:
        """Whether the hops have answers of their own. Only in a merged question may the answer
        of one be the subject of the other."""
        needed = (all if self.author.guided else any)(
            not self._examiner.holds(f"{other.passage.text} {other.question}", one.answer)
            for one, other in ((first, second), (second, first))
        )
        self.sieve.rejected[Fault.OFF_TYPE] += not needed
        return needed

    def _merged(self, pairs: Sequence[Hops]) -> list[Proposal]:
        def shown(pair: Hops) -> str:
            return "\n\n".join(
                f"Statement: {a.passage.titled}\nQuestion: {a.question}" for a in pair
            )

        replies = self.author.complete(prompts.MERGE, [(p[0].passage, shown(p)) for p in pairs])
        attempts = list(map(_joined, pairs))
        for attempt, reply in zip(attempts, replies, strict=True):
            attempt.question, attempt.reference = question_and_answer(reply)
        return self._examiner.answered_only_together(self.sieve.keep(attempts, self.sieve.wording))

    def _unanswerable(self, picks: Sequence[Pick]) -> list[Proposal]:
        def plausible(attempt: Proposal) -> Fault | None:
            terms = self._library.terms
            shared = terms(attempt.question) & terms(attempt.passage.titled)
            return None if len(shared) >= (3 if self.author.guided else 1) else Fault.VAGUE

        attempts = self._ask(prompts.ASK_BEYOND, picks, openings.for_unanswerable)
        return self._examiner.unanswered(self.sieve.keep(attempts, plausible))

    def _ask(
        self, task: prompts.PromptTemplate, picks: Sequence[Pick], opening: Opening
    ) -> list[Proposal]:
        texts = [(pick.passage, self.author.shown(pick.passage)) for pick in picks]
        written = map(question_and_answer, self.author.complete(task, texts, opening))
        attempts = [Proposal(pick, *words) for pick, words in zip(picks, written, strict=True)]
        return self.sieve.keep(attempts, self.sieve.wording)


def _joined(hops: Hops) -> Proposal:
    first, second = hops
    question = f"{first.question[:-1]}, and {second.question[0].lower()}{second.question[1:]}"
    evidence = first.evidence + second.evidence
    return Proposal(first.pick, question, evidence=evidence, second_hop=second.passage)
