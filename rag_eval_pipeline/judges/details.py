"""Numbers, names and negations: the single words that an entailment model most often overlooks."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

_REACH = 2  # words on each side that make a word's surroundings
_TOKEN = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?|[^\W\d_]+(?:['’]t\b)?|[:\"“(|]")
_LABEL = re.compile(
    r"^(?:[A-Z][\w'’-]* |(?:and|of|for|the|to|in|&) )+[A-Z][\w-]*:"
)  # holds no names
_NEGATION = re.compile(r"not|no|never|cannot|without|\w+n['’]t")
_DENIAL = re.compile(
    rf"{_NEGATION.pattern}|nor|none|(?:un|avoid|lack|prevent|fail)\w*|rather|instead"
)
NUMBER_WORDS = {
    word: str(value)
    for words, values in (
        ("zero one two three four five six seven eight nine ten eleven twelve", range(13)),
        ("thirteen fourteen fifteen sixteen seventeen eighteen nineteen", range(13, 20)),
        ("twenty thirty forty fifty sixty seventy eighty ninety hundred", range(20, 101, 10)),
        ("first second third fourth fifth sixth seventh eighth ninth tenth", range(1, 11)),
        ("eleventh twelfth thirteenth fourteenth fifteenth", range(11, 16)),
        ("sixteenth seventeenth eighteenth nineteenth twentieth", range(16, 21)),
    )
    for word, value in zip(words.split(), values, strict=True)
}

Terms = Callable[[str], list[str]]


@dataclass(frozen=True)
class _Word:
    text: str
    term: str
    kind: Literal["number", "name", "plain"]
    negated: bool
    """A "not" stands before it."""
    near_denial: bool
    """Its sentence holds some word that could amount to a "not"."""
    around: frozenset[str]


@dataclass(frozen=True)
class Doubt:
    kind: Literal["absent", "displaced", "negation"]
    word: str

    @property
    def reason(self) -> str:
        return {
            "absent": f"the text does not hold '{self.word}'",
            "displaced": f"the text has something else in the place of '{self.word}'",
            "negation": f"the text says the opposite at '{self.word}'",
        }[self.kind]


class Details:
    """The words of some sentences, each with its surroundings."""

    def __init__(self, sentences: Sequence[str], terms: Terms) -> None:
        self._terms = terms
        self._uses: dict[str, list[_Word]] = defaultdict(list)
        self._beside: dict[str, list[_Word]] = defaultdict(list)
        self._capitals = set(
            re.findall(
                r"[A-Z][a-z]{2,}|(?<=[\d°º] )[A-Z]\b|(?<=[\d°º])[A-Z]\b", " ".join(sentences)
            )
        )
        for word in (word for sentence in sentences for word in _words(sentence, terms)):
            self._uses[word.term].append(word)
            for term in word.around if word.kind != "plain" else ():
                self._beside[term].append(word)

    def doubts(self, claim: str, question: str) -> Iterator[Doubt]:
        words = _words(_LABEL.sub(lambda label: label[0].capitalize(), claim), self._terms)
        own, asked = {w.term for w in words}, {w.term for w in _words(question, self._terms)}
        for word in words:
            uses = self._uses.get(word.term, [])
            alike = [use for use in uses if len(use.around & word.around) >= 2]
            if alike and all(_opposed(word, use) for use in alike):
                yield Doubt("negation", word.text)
            if word.kind == "plain" or (not uses and self._is_shortened(word)):
                continue
            if not uses and word.term not in asked:
                yield Doubt("absent", word.text)
            elif not any(use.around & word.around for use in uses) and self._has_rival(word, own):
                yield Doubt("displaced", word.text)

    def _is_shortened(self, word: _Word) -> bool:
        """As "Feb" and "°F" are, for February and Fahrenheit, or the other way round."""
        return word.kind == "name" and any(
            known.startswith(word.text)
            or (
                word.text.startswith(known)
                and (len(known) <= 3 or len(word.text) - len(known) <= 3)
            )
            for known in self._capitals
        )

    def _has_rival(self, word: _Word, own: set[str]) -> bool:
        return any(
            rival.kind == word.kind
            and rival.term not in own
            and len(rival.around & word.around) >= min(2, len(word.around))
            for term in word.around
            for rival in self._beside.get(term, ())
        )


def differs_in_detail(claim: str, sentence: str, question: str, terms: Terms) -> bool:
    """Whether a claim has a number or name that a sentence lacks, or more or fewer negations."""
    known = {word.term for text in (sentence, question) for word in _words(text, terms)}
    return negations(claim) != negations(sentence) or any(
        word.kind != "plain" and word.term not in known for word in _words(claim, terms)
    )


def negations(sentence: str) -> int:
    return sum(_NEGATION.fullmatch(token.lower()) is not None for token in _tokens(sentence))


def _tokens(sentence: str) -> list[str]:
    return _TOKEN.findall(re.sub(r"(?i)\bnot (?:only|just)\b", "", sentence))


def _opposed(a: _Word, b: _Word) -> bool:
    return (a.negated and not b.near_denial) or (b.negated and not a.near_denial)


def _words(sentence: str, terms: Terms) -> list[_Word]:
    """Those that carry meaning. A capital makes a name, unless it opens a sentence or a quote."""
    tokens = _tokens(sentence)
    near_denial = any(_DENIAL.fullmatch(token.lower()) for token in tokens)
    found: list[tuple[str, str, Literal["number", "name", "plain"], bool]] = []
    negated = False
    for before, text in zip([":", *tokens], tokens, strict=False):
        lower = text.lower()
        if _NEGATION.fullmatch(lower):
            negated = True
        elif text[0].isdecimal():
            found.append((text, f"{float(text.replace(',', '')):.15g}", "number", negated))
            negated = False
        elif stems := terms(lower):
            is_name = text[0].isupper() and before[0].isalnum() and len(text) > 1
            term = NUMBER_WORDS.get(lower, stems[0])
            found.append((text, term, "name" if is_name else "plain", negated))
            negated = False
    return [
        _Word(
            *word,
            near_denial,
            frozenset(w[1] for w in found[max(0, n - _REACH) : n + _REACH + 1]) - {word[1]},
        )
        for n, word in enumerate(found)
    ]
