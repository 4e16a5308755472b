"""Code is checked by its tokens: one wrong letter breaks a flag, and no model would notice."""

import builtins
import io
import keyword
import re
from collections.abc import Iterator, Sequence

from rag_eval_pipeline.text.answers import Part


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SHELLS = _words(
    "sh bash zsh fish shell console terminal powershell pwsh ps1 cmd bat shell-session"
)
_DATA = _words("json jsonc yaml yml toml ini cfg conf env properties")
_EVERYDAY_COMMANDS = _words("cd ls cat echo mkdir cp mv rm touch source chmod grep head tail pwd")
_LANGUAGE = _words(
    "const let var function new this null true false console log require catch switch func fn "
    "main self sudo export then fi do done"
).union(keyword.kwlist, *map(dir, (builtins, str, bytes, list, dict, set, io.TextIOWrapper)))

_TOKEN = re.compile(r"(?<![\w-])--?[A-Za-z][\w-]*|\w+(?:-\w+)*")
_NUMBER = re.compile(r"\d+(?:\.\d+)*")
_FLAG = re.compile(r"(?<![\w-])(?:--[A-Za-z][\w-]*|-[A-Za-z]{1,4}(?![\w-]))")
_IN_PROSE = re.compile(
    r"(?<![\w-])--[A-Za-z][\w-]+|(?<![\w/.@-])[A-Za-z]\w*_\w+(?![./@]\w|\w)|\w+(?=\(\))"
)
_COMMENT = re.compile(r"(?m)(?:^|\s)(?:#|//)\s.*")
_STRING = re.compile(r"""[bfr]?(?:"{3}[\s\S]*?"{3}|"[^"\n]*"|'[^'\n]*')""")
_OWN = re.compile(r"(?i)(?:my|your|our|some|example|sample|foo|bar|baz|demo|hello)|.*[/.<>{}$@~* ]")
_DEFINED = re.compile(
    r"(?m)\b(?:def|class|function|func|fn|as|for|let|const|var) +(\w+)"
    r"|^\s*(\w+(?:, *\w+)*) *:?=(?!=)"
)
_SIGNATURE = re.compile(r"\b(?:def|function|func|fn) +\w+ *\([^)]*\)")
_USED = re.compile(r"(?<=[\w)\]]\.)[A-Za-z_]\w*|[A-Za-z_]\w*(?=\()")
_IMPORTED = re.compile(r"(?m)^\s*(?:from|import) +(.*?)(?: as \w+)?$")
_ARGUMENT = re.compile(r"""[(,]\s*(\w+) *=(?!=) *(["']?)([\w.-]*)\2""")
_ENTRY = re.compile(
    r"""(?m)(?:^[\s-]*|[{,]\s*)["']?([A-Za-z_][\w.-]*)["']? *[:=](?!//) *["']?([^\s,"'}]*)"""
)
_SETTING = re.compile(r"""([\w.-]+) ?= ?["']?([^\s"']*)["']?""")


class CodeSources:
    """The tokens of some passages. A value may also come from the question; a name may not."""

    def __init__(self, passages: Sequence[str], question: str) -> None:
        text = "\n".join(passages).replace("\\_", "_")
        self._names = {*_TOKEN.findall(text), *re.findall(r"\w+", text)}
        self._values = {
            token.lower()
            for pattern in (_TOKEN, _NUMBER)
            for token in pattern.findall(f"{text} {question}")
        }

    def lacking(self, part: Part, own: frozenset[str]) -> list[str]:
        """Its flags, commands, names and arguments that the passages lack, but for `own` names."""
        pieces = [found for code in part.code for found in _tokens(code, part)]
        if part.form != "code":
            pieces += [(name, True) for name in _IN_PROSE.findall(part.text)]
        wrong = (t for t, is_name in pieces if not (self._has(t) if is_name else self._allows(t)))
        return [token for token in dict.fromkeys(wrong) if token not in own]

    def lacking_flags(self, part: Part) -> list[str]:
        flags = _FLAG.findall(" ".join([*part.code, *_IN_PROSE.findall(part.text)]))
        return [flag for flag in flags if not self._has(flag)]

    def _has(self, name: str) -> bool:
        if re.fullmatch(r"-\w{2,}", name) and all(f"-{c}" in self._names for c in name[1:]):
            return True
        return name in self._names or name in _LANGUAGE or _OWN.match(name) is not None

    def _allows(self, value: str) -> bool:
        if _NUMBER.fullmatch(value):
            return value in self._values or value in ("0", "1")
        plain = re.fullmatch(r"[a-z][a-z\d-]*", value) and not _OWN.match(value)
        return not plain or value in self._values or self._has(value)


def own_names(parts: Sequence[Part]) -> frozenset[str]:
    """What an answer's programs define for themselves."""
    programs = (
        p.text for p in parts if p.form == "code" and _dialect(p.text, p.language) == "program"
    )
    names = []
    for code in programs:
        unnested = re.sub(r"\([^()]*\)", "()", code)  # an argument on its own line defines nothing
        names += [*map("".join, _DEFINED.findall(unnested)), *_SIGNATURE.findall(code)]
    return frozenset(re.findall(r"\w+", " ".join(names)))


def _dialect(code: str, language: str) -> str:
    if language in _DATA or (not language and re.match(r'\s*(?:\{\s*"|\[[\w.-]+\]\n)', code)):
        return "data"
    unmarked = language in ("", "text", "txt", "plaintext")
    is_program = re.search(r"(?m)\w\(| = |^import ", _STRING.sub("", code))
    return "shell" if language in _SHELLS or (unmarked and not is_program) else "program"


def _tokens(code: str, part: Part) -> Iterator[tuple[str, bool]]:
    """Each token that the sources should hold, and whether it is a name or only a value."""
    code, dialect = _COMMENT.sub("", code), _dialect(code, part.language)
    if part.form != "code" and (setting := _SETTING.fullmatch(code)):
        yield from _entry(setting[1], setting[2])
    elif part.form != "code" and re.fullmatch(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w{4,})*", code):
        yield code.rpartition(".")[2], "." in code or not code.islower()
    elif dialect == "data":
        for key, value in _ENTRY.findall(code):
            yield from _entry(key, value)
        for table in re.findall(r"(?m)^\[+([\w.-]+)\]+$", code):
            yield from _entry(table, "")
    elif dialect == "shell":
        yield from _of_shell(code)
    else:
        yield from _of_program(code)


def _entry(key: str, value: str) -> Iterator[tuple[str, bool]]:
    yield from ((name, True) for name in key.split("."))
    yield value, False


def _of_shell(code: str) -> Iterator[tuple[str, bool]]:
    """Where lines have a prompt, the others are output."""
    code = code.replace("\\\n", " ")
    lines = re.findall(r"(?m)^\s*(?:\$|PS>) (.*)", code) or [code]
    for command in re.split(r"&&|[|;\n]", _STRING.sub("''", "\n".join(lines))):
        if (words := command.split()) and words[0] not in _EVERYDAY_COMMANDS:
            yield from ((flag, True) for flag in _FLAG.findall(command))
            yield from ((name, True) for name in re.findall(r"(?:^|\s)([A-Z]\w+)=", command))
            yield from ((word.rpartition("=")[2], False) for word in words)


def _of_program(code: str) -> Iterator[tuple[str, bool]]:
    for name, quote, value in _ARGUMENT.findall(_SIGNATURE.sub("", code)):
        yield name, True
        if quote or _NUMBER.fullmatch(value):
            yield value, False
    bare = _STRING.sub("''", code)
    imported = re.findall(r"\w+", " ".join(_IMPORTED.findall(bare)))
    yield from ((name, True) for name in (*_USED.findall(bare), *imported))
