"""One claim on its way through the local judge: what the model is asked, and what that comes to.

The weights are in log-odds. They were chosen on the tuning groups of the benchmarks.
"""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from rag_eval_pipeline.domain.scores import Claim
from rag_eval_pipeline.judges.claims import Statement
from rag_eval_pipeline.judges.details import Doubt
from rag_eval_pipeline.judges.evidence import Sources
from rag_eval_pipeline.search.terms import term_splitter

_WORD_CREDIT = 5.0  # for a claim whose words are all in the passages; the model is that harsh
_ABSENT_DETAIL = 5.0
_OTHER_DOUBT = 3.0
_UNSURE = -2.0
_SOFTENING = 2.0  # the model's odds are too extreme to read as probabilities

_FRAGMENT_WORDS = 4
_QUESTION_CHARS = 300
_ASKS_WHETHER = re.compile(r"(?i)(?:is|are|was|were|do|does|did) (.+)\?")
_REFERS_BACK = re.compile(r"(?:It|They|That|This|Yes|No)\b")

Pair = tuple[str, str]


@dataclass(frozen=True)
class ClaimCheck:
    claim: str
    passage: str
    pair: Pair | None = None
    """The premise and hypothesis for the model. A claim that stands verbatim needs none."""
    credit: float = 0.0
    clear_cut: bool = False
    doubt: Doubt | None = None
    second_look: "ClaimCheck | None" = None
    """The same claim against more sentences, for when the model is not convinced."""

    def verdict(self, odds: Mapping[Pair, float], threshold: float) -> Claim:
        """`odds` are the model's, for this check's pair and for any second look that it needed."""
        if self.pair is None:
            return Claim(text=self.claim, supported=True, probability=1.0, passage=self.passage)
        best, passage, again = odds[self.pair], self.passage, self.second_look
        if again and again.pair and self.is_unsure(odds) and odds[again.pair] > best:
            best, passage = odds[again.pair], again.passage
        chance = round(self._chance(best), 4)
        supported = chance >= threshold
        return Claim(
            text=self.claim,
            supported=supported,
            probability=chance,
            passage=passage,
            reason=self.doubt.reason if self.doubt and not supported else None,
        )

    def is_unsure(self, odds: Mapping[Pair, float]) -> bool:
        return self.pair is not None and odds[self.pair] < _UNSURE

    def _chance(self, odds: float) -> float:
        if self.doubt:
            odds -= _ABSENT_DETAIL if self.doubt.kind == "absent" else _OTHER_DOUBT
        else:
            odds += self.credit + (min(odds, 0) if self.clear_cut else 0)
        return 1 / (1 + math.exp(-odds / _SOFTENING))


def plan_check(
    statement: Statement,
    sources: Sources,
    question: str,
    *,
    word_credit: bool,
    english: bool,
    is_answer: bool,
) -> ClaimCheck:
    """`is_answer` says that the sources are an answer, whose wording is no guide to its meaning."""
    claim, asked = statement.text, question[:_QUESTION_CHARS]
    if copied := sources.verbatim(claim):
        return ClaimCheck(claim, copied)
    is_item = _is_fragment(claim) and bool(statement.lead_in)
    is_reply = _is_fragment(claim) and not is_item and not _restates(claim, question)
    hypothesis = claim
    if is_reply:
        hypothesis = _with_question(claim, asked)
    elif is_item and not claim.endswith("."):
        hypothesis = f"{statement.lead_in[:_QUESTION_CHARS]} {claim}"
    passage = sources.premise(hypothesis if is_reply else claim, question, wide=is_answer)
    leans_on_question = is_answer and (_is_fragment(passage) or _REFERS_BACK.match(passage))
    doubts = list(sources.details.doubts(claim, question)) if english else []
    check = ClaimCheck(
        claim,
        passage,
        pair=(f"{asked} {passage}" if leans_on_question else passage, hypothesis),
        credit=_WORD_CREDIT * sources.overlap(claim) if word_credit else 0.0,
        clear_cut=is_reply or (not is_item and sources.is_clear_cut(claim, question)),
        doubt=min(doubts, key=lambda doubt: doubt.kind != "absent", default=None),
    )
    if not word_credit or check.clear_cut or check.doubt:
        return check
    more = sources.premise(claim, question, wide=True)
    if more == passage:
        return check
    return replace(check, second_look=replace(check, passage=more, pair=(more, hypothesis)))


def _is_fragment(text: str) -> bool:
    return len(text.split()) <= _FRAGMENT_WORDS


def _restates(claim: str, question: str) -> bool:
    """Such a claim stands alone, and after its question would seem to prove itself."""
    terms = term_splitter()
    return len(set(terms(claim)) & set(terms(question))) > 1


def _with_question(reply: str, question: str) -> str:
    """A reply such as "30 days." needs its question, and "Yes." states what that asks."""
    asks_whether = _ASKS_WHETHER.fullmatch(question.strip())
    if asks_whether and reply.lower().rstrip(".!") == "yes":
        return f"{asks_whether[1]}."
    return f"{question} {reply}"
