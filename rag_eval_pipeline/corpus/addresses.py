"""Which document a system means by a path or a web address."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cached_property
from urllib.parse import unquote

_PAGES = (".md", ".mdx", ".markdown", ".rst", ".txt", ".html", ".htm", ".pdf", ".docx")
_FOLDER_PAGES = ("index", "_index", "readme")


class Addresses:
    """`prefixes` maps the beginning of an address to the beginning of a document's id."""

    def __init__(self, ids: Collection[str], prefixes: Mapping[str, str]) -> None:
        self._ids = ids
        self._prefixes = sorted(prefixes.items(), key=lambda item: -len(item[0]))

    def resolve(self, name: str) -> str | None:
        if name in self._ids:
            return name
        for prefix, start in self._prefixes:
            if name.startswith(prefix):
                path = start + name.removeprefix(prefix)
                return path if path in self._ids else self._only(_page(path))
        parts = name.replace("\\", "/").split("/")
        tails = ("/".join(parts[start:]) for start in range(len(parts)))
        exact = next((tail for tail in tails if tail in self._ids), None)
        # A bare word may be a chunk's id, which has nothing to do with a file of that name.
        if len(parts) == 1 or (exact and "/" in exact):
            return exact
        page = _page(
            name.partition("://")[2].partition("/")[2] if "://" in name else "/".join(parts)
        )
        pages = (page[start:] for start in range(max(1, len(page))))
        return next(filter(None, map(self._only, pages)), exact)

    def _only(self, page: tuple[str, ...]) -> str | None:
        found = self._by_page.get(page, [])
        return found[0] if len(found) == 1 else None

    @cached_property
    def _by_page(self) -> dict[tuple[str, ...], list[str]]:
        pages = defaultdict(list)
        for doc_id in self._ids:
            pages[_page(doc_id)].append(doc_id)
        return pages


def _page(path: str) -> tuple[str, ...]:
    """As a site generator has it: `guide/setup.md` and `guide/setup/index.html` are one page."""
    path = unquote(path.partition("#")[0].partition("?")[0]).lower()
    stem, ending = posixpath.splitext(path)
    parts = [part for part in (stem if ending in _PAGES else path).split("/") if part]
    return tuple(parts[:-1] if parts and parts[-1] in _FOLDER_PAGES else parts)
