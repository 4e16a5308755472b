"""HTML, PDF, Word and notebook files as text that can be quoted."""

import io
import json
import logging
import re
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from typing import Any

from rag_eval_pipeline.corpus.equations import with_equations_as_text
from rag_eval_pipeline.domain.base import Record

_FURNITURE = (
    "head, script, style, noscript, template, svg, img, nav, body > header, body > footer, "
    "[role=navigation], [role=banner], [role=contentinfo], a.headerlink"
)
_LIBRARIES = ("beautifulsoup4", "mammoth", "markdownify", "pypdf")
_RULES = 2  # Raise it when the same file would give other text.


class Converted(Record):
    """A file's text, or why it has none."""

    text: str = ""
    title: str = ""
    fault: str | None = None


@cache
def converter_version() -> tuple[object, ...]:
    return _RULES, *map(version, _LIBRARIES)


def convert(suffix: str, data: bytes) -> Converted:
    try:
        return CONVERTERS[suffix](data)
    except ImportError:
        raise
    except Exception as error:  # a damaged file fails anywhere in its parser
        return Converted(fault=f"not a readable {suffix} file ({error})")


def _html(markup: bytes | str) -> Converted:
    """The page's main content as Markdown. Links keep their words and lose their targets."""
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    page = BeautifulSoup(markup, "html.parser")
    title = page.title.get_text(strip=True) if page.title else ""
    for element in page.select(f"title, {_FURNITURE}"):
        element.decompose()
    options: dict[str, Any] = {"escape_asterisks": False, "escape_underscores": False}
    converter = MarkdownConverter(heading_style="atx", bullets="-", strip=["a"], **options)
    text = converter.convert_soup(page.select_one("main, [role=main]") or page)
    return Converted(text=_tidy(text), title=title)


def _docx(data: bytes) -> Converted:
    import mammoth

    file = with_equations_as_text(data)
    return _html(mammoth.convert_to_html(file, convert_image=lambda image: []).value)


def _notebook(data: bytes) -> Converted:
    """Its Markdown and its code. Outputs change with every run, so they are left out."""
    cells = ((cell["cell_type"], "".join(cell["source"])) for cell in json.loads(data)["cells"])
    parts = (f"```\n{text}\n```" if kind == "code" and text else text for kind, text in cells)
    return Converted(text=_tidy("\n\n".join(parts)))


def _pdf(data: bytes) -> Converted:
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.ERROR)  # it logs each flaw that it works around
    reader = pypdf.PdfReader(io.BytesIO(data))
    if reader.is_encrypted and not reader.decrypt(""):
        return Converted(fault="protected by a password")
    text = _tidy("\n\n".join(page.extract_text() for page in reader.pages))
    if not text:
        return Converted(fault="no text, only images: run OCR on it")
    return Converted(text=text, title=str((reader.metadata and reader.metadata.title) or ""))


def _tidy(text: str) -> str:
    # A broken font table in a PDF gives NULs and lone surrogates, which cannot be stored.
    text = re.sub(r"[\0\ud800-\udfff]", "", re.sub(r"\r\n?", "\n", text))
    return re.sub(r"\n{3,}", "\n\n", text).strip()


CONVERTERS: dict[str, Callable[[bytes], Converted]] = {
    ".html": _html,
    ".htm": _html,
    ".xhtml": _html,
    ".docx": _docx,
    ".pdf": _pdf,
    ".ipynb": _notebook,
}
