"""What may stand in a request's templates, and what only looks as if it could."""

import re
from collections.abc import Callable, Iterator

from pydantic import JsonValue

_OURS = r"question|messages|history|id|conversation|vars\.[\w-]+"
VARIABLE = re.compile(r"\$\{(?!question\})([A-Za-z_]\w*)\}")
PLACEHOLDER = re.compile(
    rf"{VARIABLE.pattern}|\{{\{{\s*({_OURS})\s*\}}\}}|\$?\{{({_OURS})\}}",
)
"""A variable of the environment as group 1, or one of ours as the last group that matched."""
_LOOKALIKE = re.compile(r"\{\{\s*([A-Za-z_][\w.-]*)\s*\}\}|\{([A-Za-z_][\w.-]*)\}")


def map_strings(template: JsonValue, change: Callable[[str], JsonValue]) -> JsonValue:
    """A JSON value with each of its strings changed. Keys stay as they are."""
    if isinstance(template, dict):
        return {key: map_strings(value, change) for key, value in template.items()}
    if isinstance(template, list):
        return [map_strings(value, change) for value in template]
    return change(template) if isinstance(template, str) else template


def strings_in(template: JsonValue) -> list[str]:
    found: list[str] = []
    map_strings(template, lambda text: found.append(text))
    return found


def names_in(template: JsonValue) -> set[str]:
    """Our placeholders, such as `question` and `vars.tenant`."""
    matches = (match for text in strings_in(template) for match in PLACEHOLDER.finditer(text))
    return {match[2] or match[3] for match in matches if not match[1]}


def lookalikes(template: JsonValue) -> Iterator[tuple[str, bool]]:
    """Each unknown name in braces, and whether it is all of its string."""
    for text in strings_in(template):
        for match in _LOOKALIKE.finditer(PLACEHOLDER.sub(" ", text)):
            yield match[1] or match[2], match[0] == text


def unquoted(template: JsonValue) -> Iterator[str]:
    """YAML reads a placeholder without quotes as a mapping of one key to null."""
    if isinstance(template, dict):
        if list(template.values()) == [None] and re.fullmatch(_OURS, key := next(iter(template))):
            yield key
        template = list(template.values())
    for item in template if isinstance(template, list) else ():
        yield from unquoted(item)
