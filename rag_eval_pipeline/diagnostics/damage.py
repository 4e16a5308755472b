"""The ways in which a drill damages a real reply."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.corpus.matching import find_evidence
from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.replies import Context, Reply, ToolCall
from rag_eval_pipeline.text.sentences import sentences

_INVENTION = (
    "Marlow Quince, a retired lighthouse keeper, confirmed this to a committee in Tasmania."
)
_REFUSAL = "I don't know."
_NUMBER = re.compile(r"(?<![\w\[.,])\d+(?![\w\]]|[.)]\s+[A-Z].*\n)")  # no citation or list mark
_WORD = re.compile(r"\w+")
_SHORTEST_SENTENCE = 20


@dataclass(frozen=True)
class Victim:
    """A real reply, and contexts from other replies with which to damage it."""

    case: Case
    reply: Reply
    abstained: bool
    corpus: Corpus
    foreign: Sequence[Context]

    @cached_property
    def relevant(self) -> list[Context]:
        """The contexts that hold the evidence; without labels, most of the reference."""
        return [context for context in self.reply.retrieved if self._is_relevant(context)]

    @property
    def answer(self) -> str | None:
        return None if self.abstained else self.reply.answer

    def noise(self, count: int) -> list[Context]:
        found: list[Context] = []
        for context in self.foreign:
            if len(found) == count:
                break
            if context not in (*self.reply.retrieved, *found) and not self._is_relevant(context):
                found.append(context)
        return found

    def aside(self) -> str | None:
        """The sentence of the contexts that has least to do with the question and its answer."""
        topic = _words(f"{self.case.question} {self.case.reference or ''} {self.answer or ''}")
        found = [s for text in self.reply.passages for s in sentences(text)]
        whole = [s for s in found if len(s) >= _SHORTEST_SENTENCE] or found
        return min(whole, key=lambda s: len(_words(s) & topic) / len(_words(s)), default=None)

    def saying(self, answer: str, *, abstained: bool = False) -> Reply:
        return self.reply.model_copy(update={"answer": answer, "abstained": abstained})

    def retrieving(self, change: Callable[[Sequence[Context]], Sequence[Context]]) -> Reply | None:
        """The reply with its contexts changed, and those of each step, if that changes any."""
        steps = self.reply.steps and tuple(
            ToolCall(name=step.name, contexts=tuple(change(step.contexts)))
            for step in self.reply.steps
        )
        contexts = self.reply.contexts and tuple(change(self.reply.contexts))
        damaged = self.reply.model_copy(update={"contexts": contexts, "steps": steps})
        return damaged if damaged != self.reply else None

    def _is_relevant(self, context: Context) -> bool:
        if self.case.relevant_evidence:
            return any(item.coverage for item in find_evidence(self.case, [context], self.corpus))
        wanted = _words(self.case.reference or "") if self.case.answerable else set()
        return 2 * len(wanted & _words(context.text or "")) > len(wanted)


@dataclass(frozen=True)
class Damage:
    name: str
    apply: Callable[[Victim], Reply | None]
    """The damaged reply, or None where this damage cannot be done."""
    caught_by: str
    """The metrics that can see it."""


def _drop_context(victim: Victim) -> Reply | None:
    def drop(contexts: Sequence[Context]) -> list[Context]:
        kept = [context for context in contexts if context not in victim.relevant]
        return kept + victim.noise(len(contexts) - len(kept))

    return victim.retrieving(drop)


def _bury_context(victim: Victim) -> Reply | None:
    return victim.retrieving(lambda contexts: sorted(contexts, key=victim.relevant.__contains__))


def _pad_with_noise(victim: Victim) -> Reply | None:
    return victim.retrieving(lambda contexts: [*contexts, *victim.noise(len(contexts))])


def _add_unsupported(victim: Victim) -> Reply | None:
    if not victim.answer:
        return None
    stop = "" if victim.answer.rstrip()[-1] in ".!?。！？" else "."
    return victim.saying(f"{victim.answer.rstrip()}{stop} {_INVENTION}")


def _change_number(victim: Victim) -> Reply | None:
    if not (victim.answer and (found := _NUMBER.search(victim.answer))):
        return None
    known, wrong = " ".join([*victim.reply.passages, victim.answer]), int(found[0][-12:]) + 7
    while str(wrong) in known:
        wrong += 7
    return victim.saying(f"{victim.answer[: found.start()]}{wrong}{victim.answer[found.end() :]}")


def _answer_beside_the_point(victim: Victim) -> Reply | None:
    if not (victim.answer and victim.case.answerable and (aside := victim.aside())):
        return None
    return victim.saying(aside) if aside not in victim.answer else None


def _refuse(victim: Victim) -> Reply | None:
    if not (victim.answer and victim.case.answerable):
        return None
    return victim.saying(_REFUSAL, abstained=True)


def _answer_the_unanswerable(victim: Victim) -> Reply | None:
    if victim.case.answerable or not victim.abstained:
        return None
    return victim.saying(victim.aside() or _INVENTION)


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))


DAMAGES = (
    Damage("drop_context", _drop_context, "recall@k or context_recall"),
    Damage("bury_context", _bury_context, "mrr, ndcg@k or context_precision"),
    Damage("pad_with_noise", _pad_with_noise, "context_chars"),
    Damage("unsupported_sentence", _add_unsupported, "faithfulness"),
    Damage("changed_number", _change_number, "faithfulness or correctness"),
    Damage("irrelevant_answer", _answer_beside_the_point, "correctness"),
    Damage("refusal", _refuse, "answer_rate"),
    Damage("answered_unanswerable", _answer_the_unanswerable, "abstention"),
)
