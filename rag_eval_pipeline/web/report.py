"""The report, made afresh for each visit, and the look that all pages take from it."""

from fastapi import APIRouter
from fastapi.responses import FileResponse, HTMLResponse

from rag_eval_pipeline.analysis.report import report_of
from rag_eval_pipeline.report.page import FOLDER, render
from rag_eval_pipeline.web.opened import Opened
from rag_eval_pipeline.web.shell import PAGES

router = APIRouter()


@router.get("/theme.css")
def theme() -> FileResponse:
    return FileResponse(FOLDER / "theme.css")


@router.get("/report")
def report(engine: Opened) -> HTMLResponse:
    page = render(report_of(engine), PAGES)
    policy = f"{page.policy}; frame-ancestors 'none'"
    return HTMLResponse(page.html, headers={"content-security-policy": policy})
