"""The report as one HTML file, which asks no host for anything."""

import hashlib
from base64 import b64encode
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from rag_eval_pipeline.analysis.leaderboard import group_of
from rag_eval_pipeline.analysis.report import Report
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.figures import apart, when
from rag_eval_pipeline.report import traces, verdicts
from rag_eval_pipeline.report.page import charts, plots, words
from rag_eval_pipeline.report.page.payload import payload_of
from rag_eval_pipeline.store.files import write_atomically
from rag_eval_pipeline.store.outputs import format_of

FORMAT = "rag-eval/report"
FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Page:
    html: str
    policy: str
    """The content security policy, which lets only the page's own style and script run."""


def render(report: Report, links: Mapping[str, str] | None = None) -> Page:
    """`links` are the titles of the pages that are served beside this one, by path."""
    style, script = _read("theme.css", "page.css", "cases.css"), _read("page.js")
    policy = (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    templates = Environment(
        loader=FileSystemLoader(FOLDER),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    templates.filters |= {"count": "{:,}".format, "segment": partial(quote, safe="")}
    templates.filters |= {"when": when, "prose": words.prose, "group": group_of}
    templates.globals |= {"charts": charts, "plots": plots, "words": words, "traces": traces}
    templates.globals |= {"verdicts": verdicts, "apart": apart}
    html = templates.get_template("page.html").render(
        format=FORMAT,
        report=report,
        links=links or {},
        policy=policy,
        style=Markup(style),
        script=Markup(script),
        payload=payload_of(report),
    )
    return Page(html, policy)


def write_page(path: Path, make: Callable[[], Report]) -> Report:
    """An earlier report goes first, so that a failure cannot leave an old pass in its place."""
    if format_of(path) == FORMAT:
        path.unlink()
    elif path.is_file() and path.stat().st_size and path.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"{path} exists and is no report. Name another file, ending in .html.")
    report = make()
    write_atomically(path, render(report).html.encode(errors="replace"))
    return report


def _read(*names: str) -> str:
    return "".join((FOLDER / name).read_text(encoding="utf-8") for name in names)


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
