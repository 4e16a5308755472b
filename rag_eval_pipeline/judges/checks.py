"""One claim on its way through the local judge: what the model is asked, and what that comes to.

The weights are in log-odds. They were chosen on the tuning groups of the benchmarks.
"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from rag_eval_pipeline.domain.scores import Claim
from rag_eval_pipeline.judges.claims import Statement
from rag_eval_pipeline.judges.code import CodeSources, own_names
from rag_eval_pipeline.judges.evidence import Sources
from rag_eval_pipeline.search.terms import term_splitter

_SOFTENING = 3.0  # the model's odds are too extreme to read as probabilities
_UNSURE = -2.0
_DOUBT = 4.5
_WORD_CREDIT = 2.0  # for a claim whose words are all in the passages
_NEW_WORD = 0.4
_BAR = 1.0
_COMPANY = 3.5  # each claim of an answer is another chance of a false alarm
_MOST_COMPANY = 4  # so that padding cannot hide a claim

_FRAGMENT_WORDS = 4
QUESTION_CHARS = 300
_ASKS_WHETHER = re.compile(r"(?i)(?:.*[.?!] )?(?:is|are|was|were|do|does|did) (.+)\?")
_REFERS_BACK = re.compile(r"(?:It|They|That|This|Yes|No)\b")

Pair = tuple[str, str]


@dataclass(frozen=True)
class ClaimCheck:
    claim: str
    passage: str
    pair: Pair | None = None
    """The premise and hypothesis for the model. None where the words alone settle it."""
    credit: float = 0.0
    """What the words add to the model's odds."""
    reason: str | None = None
    """What speaks against the claim. Without a `pair`, that decides."""
    second_look: "ClaimCheck | None" = None
    """The same claim against more sentences, for when the model is not convinced."""

    @property
    def is_certain(self) -> bool:
        return self.pair is None and self.reason is None

    def verdict(self, odds: Mapping[Pair, float], threshold: float) -> Claim:
        """`odds` are the model's, for this check's pair and for any second look that it needed."""
        chance, passage, again = float(self.is_certain), self.passage, self.second_look
        if self.pair:
            best = odds[self.pair]
            if again and again.pair and self.is_unsure(odds) and odds[again.pair] > best:
                best, passage = odds[again.pair], again.passage
            chance = round(1 / (1 + math.exp(-(best + self.credit) / _SOFTENING)), 4)
        supported = chance >= threshold if self.pair else self.is_certain
        return Claim(
            text=self.claim,
            supported=supported,
            probability=chance,
            passage=passage or None,
            reason=None if supported else self.reason,
        )

    def is_unsure(self, odds: Mapping[Pair, float]) -> bool:
        return self.pair is not None and odds[self.pair] < _UNSURE


def plan_checks(
    claims: Sequence[Statement],
    passages: Sequence[str],
    question: str,
    *,
    english: bool,
    word_credit: bool,
) -> list[ClaimCheck]:
    """Code is held to the passages' tokens, each fault being a claim. Prose goes to the model."""
    sources, code = Sources(passages), CodeSources(passages, question)
    own = own_names([claim.part for claim in claims])
    company = math.log(min(len(claims), _MOST_COMPANY) or 1)
    checks = []
    for claim in claims:
        faults = [token for token in code.lacking(claim.part, own) if token in claim.text]
        checks += [
            ClaimCheck(claim.text, "", reason=f"the text does not hold '{t}'") for t in faults
        ]
        if faults:
            continue
        if claim.part.form == "code":
            checks.append(ClaimCheck(claim.text, ""))
            continue
        check = plan_check(claim, sources, question, english=english, second_look=word_credit)
        if word_credit:
            share, new = sources.overlap(claim.text, question)
            credit = _WORD_CREDIT * share - _NEW_WORD * new + _COMPANY * company - _BAR
            check = replace(check, credit=check.credit + credit)
        checks.append(check)
    return checks


def plan_check(
    statement: Statement,
    sources: Sources,
    question: str,
    *,
    english: bool,
    second_look: bool = False,
    is_answer: bool = False,
) -> ClaimCheck:
    """`is_answer` says that the sources are an answer, whose wording is no guide to its meaning."""
    claim, asked = statement.text, question[-QUESTION_CHARS:]
    hypothesis = statement.alone
    copied = sources.verbatim(claim)
    if copied and (not statement.subject or sources.speaks_of(statement.subject, copied)):
        return ClaimCheck(claim, copied)
    is_item = _is_fragment(claim) and bool(statement.lead_in)
    is_reply = _is_fragment(hypothesis) and not is_item and not _restates(claim, question)
    if is_reply:
        hypothesis = _with_question(claim, asked)
    elif is_item:
        hypothesis = statement.with_lead_in
    sought = claim if is_item else hypothesis
    passage = sources.premise(sought, question, wide=is_answer)
    leans_on_question = is_answer and (_is_fragment(passage) or _REFERS_BACK.match(passage))
    doubts = list(sources.details.doubts(claim, question)) if english else []
    doubt = min(doubts, key=lambda doubt: doubt.kind != "absent", default=None)
    check = ClaimCheck(
        claim,
        passage,
        pair=(f"{asked} {passage}" if leans_on_question else passage, hypothesis),
        credit=-_DOUBT if doubt else 0.0,
        reason=doubt.reason if doubt else None,
    )
    if (
        not second_look
        or doubt
        or is_reply
        or (not is_item and sources.is_clear_cut(claim, question))
    ):
        return check
    more = sources.premise(sought, question, wide=True)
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
