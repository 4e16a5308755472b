"""The pages, and the look that they all take from the report."""

from contextlib import suppress
from html import escape
from pathlib import Path
from string import Template

from fastapi import APIRouter
from fastapi.responses import FileResponse, HTMLResponse

from rag_eval_pipeline.analysis.report import report_of
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.engine import Engine
from rag_eval_pipeline.release.appeals import Appeal
from rag_eval_pipeline.report.page import FOLDER, render
from rag_eval_pipeline.store.git import current_user
from rag_eval_pipeline.web.requests import Opened

PAGES = {"/": "Cases", "/replies": "Replies", "/rulings": "Rulings", "/report": "Report"}

router = APIRouter()


@router.get("/")
def review_page(engine: Opened) -> HTMLResponse:
    return _framed(engine, "/", "review.js")


@router.get("/replies")
def replies_page(engine: Opened) -> HTMLResponse:
    return _framed(engine, "/replies", "replies.js")


@router.get("/rulings")
def rulings_page(engine: Opened) -> HTMLResponse:
    return _framed(engine, "/rulings", "rulings.js")


@router.get("/theme.css")
def theme() -> FileResponse:
    return FileResponse(FOLDER / "theme.css")


@router.get("/report")
def report(engine: Opened) -> HTMLResponse:
    """Made afresh for each visit."""
    page = render(report_of(engine), PAGES)
    policy = f"{page.policy}; frame-ancestors 'none'"
    return HTMLResponse(page.html, headers={"content-security-policy": policy})


def first_page(engine: Engine) -> str:
    """The rulings, after a stop that the judge had a part in."""
    with suppress(UserError):
        if not (appeal := Appeal(engine)).verdict.passed and appeal.points:
            return "/rulings"
    return ""


def _framed(engine: Engine, path: str, script: str) -> HTMLResponse:
    """The page at `path`, with the navigation bar, drawn by `static/<script>`."""
    links = (
        f'<a href="{to}" aria-current="{"page" if to == path else "false"}">{title}</a>'
        for to, title in PAGES.items()
    )
    frame = Template(Path(__file__).with_name("shell.html").read_text(encoding="utf-8"))
    return HTMLResponse(
        frame.substitute(
            title=PAGES[path],
            links="".join(links),
            script=script,
            project=escape(engine.workspace.root.name),
            reviewer=escape(current_user(engine.workspace.root)),
        )
    )
