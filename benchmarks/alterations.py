"""Making a supported sentence false, by rule: one negation, number or name."""

import random
import re
from collections.abc import Sequence

_AUXILIARY = r"(?:is|are|was|were|can|will|should|could|would|does|do|did)"
_NEGATED = re.compile(rf"\b({_AUXILIARY})(?: ?not|n['’]t)\b(?! only)")
_AFFIRMED = re.compile(r"\b(?:is|are|was|were|can|will|should|could|would)\b(?!['’]| not\b)")
_NUMBER = re.compile(r"(?<![\w.,])\d+(?![\w]|[.,]\d)")
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}(?: [A-Z][a-z]+)*\b(?![-'’\w])")


def flip_negation(sentence: str) -> str | None:
    """Take out the first "not", or else put one after the first auxiliary verb."""
    if _NEGATED.search(sentence):
        return _NEGATED.sub(r"\1", sentence, count=1)
    if match := _AFFIRMED.search(sentence):
        negated = "cannot" if match[0] == "can" else f"{match[0]} not"
        return _replace(sentence, match, negated)
    return None


def change_number(sentence: str, contexts: str, chance: random.Random) -> str | None:
    """Half the time to another number of the contexts, which a look-up alone would accept."""
    known = _NUMBER.findall(contexts)
    if not (numbers := [m for m in _NUMBER.finditer(sentence) if m[0] in known]):
        return None
    match = chance.choice(numbers)
    others = sorted({n for n in known if len(n) == len(match[0])} - {m[0] for m in numbers})
    if others and chance.random() < 0.5:
        return _replace(sentence, match, chance.choice(others))
    return _replace(sentence, match, str(int(match[0]) + chance.randint(1, 9)))


def swap_name(
    sentence: str, contexts: str, strangers: Sequence[str], chance: random.Random
) -> str | None:
    """Half the time to another name of the contexts, else to one of `strangers`."""
    known = names_in(contexts)
    if not (names := [match for match in _NAME.finditer(sentence) if match[0] in known]):
        return None
    others = [name for name in known if not set(name.split()) & set(re.findall(r"\w+", sentence))]
    if not others or chance.random() < 0.5:
        others = [name for name in strangers if name not in contexts]
    return _replace(sentence, chance.choice(names), chance.choice(others))


def names_in(text: str) -> list[str]:
    """Capitalised words inside a sentence that the text never writes in lower case."""
    words = set(re.findall(r"\w+", text))
    return sorted({n for n in _NAME.findall(text) if not set(n.lower().split()) & words})


def _replace(sentence: str, match: re.Match[str], text: str) -> str:
    return sentence[: match.start()] + text + sentence[match.end() :]
