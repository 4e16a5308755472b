"""Whether an answer answers its question as a reference does.

A reference that is a phrase is looked for in the answer, and the model settles only what the words
leave open. One in sentences is checked claim by claim.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from rag_eval_pipeline.judges.checks import QUESTION_CHARS, ClaimCheck, plan_check
from rag_eval_pipeline.judges.claims import Statement, split_claims
from rag_eval_pipeline.judges.code import CodeSources
from rag_eval_pipeline.judges.details import negations
from rag_eval_pipeline.judges.evidence import Sources
from rag_eval_pipeline.judges.wording import holds, spells, terms_of
from rag_eval_pipeline.text.answers import read_answer
from rag_eval_pipeline.text.sentences import pieces

# In log-odds, beside the model's.
_ALL_WORDS = 15.0  # of a phrase, in proportion to those that the answer has
_NOTHING_ELSE = 4.0  # the answer says nothing that the reference does not
_CONTESTED = 4.0  # it has all the words, but also a rival or a negation
_SCEPTICISM = 2.0

_PHRASE_WORDS = 8
_REFERENCES_ASKED = 2
_YES_OR_NO = re.compile(r"(?i)(yes|no)(?=\s*(?:[,.!;:—–-]|$))")
_NAME = re.compile(r"\b[A-Z][a-z]+")


@dataclass(frozen=True)
class _Match:
    """How the words of an answer bear on one claim of a reference."""

    claim: Statement
    found: float
    """The share of the claim's words, beyond the question's, that the answer has."""
    nothing_else: bool
    replaced: str | None
    """A number, unit or name of the claim in whose place the answer has another."""


class GivenAnswer:
    def __init__(self, text: str, question: str, *, english: bool) -> None:
        self._question, self._english = question, english
        self._sentences = [p for part in read_answer(text) for p in pieces(part.text)] or [text]
        self._text = "\n\n".join(self._sentences)
        self._terms, self._asked = terms_of(self._text), set(terms_of(question))
        self._new = [term for term in self._terms if term not in self._asked]

    def plan(self, references: Sequence[str]) -> list[list[ClaimCheck]]:
        """The checks of each reference that could be the best."""
        matches = [
            [self._match(claim) for claim in split_claims(reference, self._question)]
            for reference in references
        ]
        matches.sort(
            key=lambda row: -sum(m.found + m.nothing_else / 9 for m in row) / (len(row) or 1)
        )
        rows = [list(map(self._check, row)) for row in matches]
        if certain := [row for row in rows if all(check.is_certain for check in row)]:
            return certain[:1]
        return rows[:_REFERENCES_ASKED]

    @cached_property
    def _sources(self) -> Sources:
        return Sources([self._text])

    def _match(self, claim: Statement) -> _Match:
        terms = terms_of(claim.text)
        key = [term for term in terms if term not in self._asked] or terms
        missing = [term for term in key if not holds(self._terms, term)]
        if not terms or (missing and self._is_phrase(claim)):
            missing = [] if spells(self._text, claim.text) else missing or [claim.text]
        others = [term for term in self._new if not holds(terms, term)]
        return _Match(
            claim,
            found=1 - len(missing) / (len(key) or 1),
            nothing_else=bool(self._new) and not others,
            replaced=next((t for t in missing if self._is_replaced(t, claim, others)), None),
        )

    def _is_replaced(self, term: str, claim: Statement, others: Sequence[str]) -> bool:
        terms = terms_of(claim.text)
        if term[-1].isdigit():
            ours, theirs = ([t for t in side if t[-1].isdigit()] for side in (self._new, terms))
            return len(ours) == len(theirs) or any(other[-1].isdigit() for other in others)
        if terms[1:] == [term] and terms[0][-1].isdigit():
            pairs = zip(self._terms, self._terms[1:], strict=False)
            return any(a == terms[0] and b in others for a, b in pairs)
        if len(terms) == 2 and len(names := _NAME.findall(claim.text)) == 2:
            rival = rf"[A-Z][a-z]+ {names[1]}" if term == terms[0] else rf"{names[0]} [A-Z][a-z]+"
            return any(
                set(terms_of(m)) & set(others) and m[:1] != claim.text[:1]
                for m in re.findall(rival, self._text)
            )
        return False

    def _is_phrase(self, claim: Statement) -> bool:
        restates = len(set(terms_of(claim.text)) & self._asked) > 1 and claim.text.endswith(".")
        return len(claim.text.split()) <= _PHRASE_WORDS and not (
            restates or _YES_OR_NO.match(claim.text)
        )

    def _check(self, match: _Match) -> ClaimCheck:
        claim, first = match.claim, self._sentences[0]
        if wrong := CodeSources([self._text], "").lacking_flags(claim.part):
            return ClaimCheck(claim.text, first, reason=f"the answer lacks '{wrong[0]}'")
        wanted, given = _YES_OR_NO.fullmatch(claim.text.rstrip(".!")), _YES_OR_NO.match(first)
        if wanted and given:
            same = wanted[1].lower() == given[1].lower()
            return ClaimCheck(claim.text, first, reason=None if same else "it says the opposite")
        if self._is_phrase(claim) and self._english:
            return self._check_phrase(match)
        if self._is_phrase(claim) and spells(self._text, claim.text):
            return ClaimCheck(claim.text, first)
        check = plan_check(
            claim, self._sources, self._question, english=self._english, is_answer=True
        )
        agrees = (match.found == 1 or match.nothing_else) and not (
            check.reason or match.replaced or wanted
        )
        return replace(check, credit=check.credit + _NOTHING_ELSE * agrees)

    def _check_phrase(self, match: _Match) -> ClaimCheck:
        phrase, terms = match.claim.text, terms_of(match.claim.text)
        closest = max(self._sentences, key=lambda s: sum(holds(terms_of(s), t) for t in terms))
        if match.replaced:
            return ClaimCheck(
                phrase, closest, reason=f"the answer has something else for '{match.replaced}'"
            )
        passage = " ".join(dict.fromkeys([self._sentences[0], closest]))
        differs = negations(closest) not in (
            negations(phrase),
            negations(f"{phrase} {self._question}"),
        )
        if match.found == 1 and not (differs or self._has_rival(phrase, passage)):
            return ClaimCheck(phrase, closest)
        credit = _ALL_WORDS * match.found + _NOTHING_ELSE * match.nothing_else - _SCEPTICISM
        if match.found == 1 or (differs and negations(phrase)):
            credit = 0.0 if negations(phrase) else _CONTESTED
        asked = f"{self._question[-QUESTION_CHARS:].rstrip('?')}?"
        pair = f"{asked} {passage}", f"The answer is {phrase.rstrip('.')}."
        return ClaimCheck(phrase, passage, pair, credit=credit)

    def _has_rival(self, phrase: str, passage: str) -> bool:
        """Whether the answer first gives another number, or opens with another name."""
        own = terms_of(phrase)
        new = [term for term in terms_of(passage) if term not in self._asked]
        before = new[: next((n for n, term in enumerate(new) if holds(own, term)), 0)]
        if any(term[-1].isdigit() for term in own):
            return any(term[-1].isdigit() for term in before)
        opening = _NAME.match(passage)
        return bool(
            opening and _NAME.match(phrase) and before and before[:1] == terms_of(opening[0])
        )
