"""Rewording English by a word list, since a small model changes the meaning when it rewords."""

import re

_VERBS = """
    add:append adjust:tweak avoid:prevent buy:purchase cancel:terminate change:alter clear:wipe
    configure:adjust contain:include create:produce declare:state define:describe delete:erase
    deliver:supply determine:decide disable:deactivate discover:detect display:list download:fetch
    edit:modify enable:activate ensure:guarantee exclude:ignore execute:launch force:oblige
    generate:produce ignore:disregard include:incorporate invoke:launch modify:alter
    obtain:acquire override:overrule prefer:favor prevent:block provide:supply publish:upload
    receive:obtain remove:delete repair:fix replace:substitute require:need restore:recover
    retain:preserve select:pick skip:bypass specify:indicate start:launch store:save stop:halt
    update:refresh verify:confirm view:inspect
"""
_NOUNS = """
    account:profile argument:parameter customer:client dependency:requirement directory:folder
    employee:worker error:problem fee:charge flag:switch index:registry invoice:bill limit:cap
    location:place machine:computer method:technique option:switch package:library path:location
    platform:system price:cost project:codebase setting:preference tool:utility version:release
"""
_OTHERS = """
    additional:extra current:present currently:presently existing:current explicitly:expressly
    latest:newest maximum:largest minimum:smallest multiple:several necessary:needed
    specific:particular temporary:short-lived
"""
# A word by itself, outside code.
_WORD = re.compile(r"`[^`]*`|(?<![\w./-])(?:(an?) )?([a-z]+)(?![\w/-]|\.\w)")


def _pairs(table: str) -> list[list[str]]:
    return [pair.split(":") for pair in table.split()]


def _inflect(word: str, ending: str) -> str:
    if ending in ("s", "ed") and re.search("[^aeiou]y$", word):
        return f"{word[:-1]}ie{ending[-1]}"
    if ending == "s":
        return word + ("es" if word.endswith(("s", "x", "ch", "sh")) else "s")
    return word.removesuffix("e") + ending if ending else word


_SYNONYMS = {
    _inflect(word, ending): _inflect(other, ending)
    for table, endings in ((_VERBS, ("", "s", "ed", "ing")), (_NOUNS, ("", "s")), (_OTHERS, ("",)))
    for word, other in _pairs(table)
    for ending in endings
}


def reword(text: str) -> str:
    def swap(found: re.Match[str]) -> str:
        if (other := _SYNONYMS.get(found[2])) is None:
            return found[0]
        article = "an " if other[0] in "aeio" else "a "
        return article + other if found[1] else other

    return _WORD.sub(swap, text)


def replaceable(text: str) -> float:
    """The share of a text's longer words that have a synonym here."""
    words = [word for _, word in _WORD.findall(text) if len(word) > 3]
    return sum(word in _SYNONYMS for word in words) / max(1, len(words))
