"""The web application. To add a page, include its router here and name it in `shell.PAGES`."""

from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.engine import Engine
from rag_eval_pipeline.web import cases, documents, labels, report
from rag_eval_pipeline.web.guard import guard


def build_app(root: Path) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.state.root, app.state.kept = Engine.open(root).workspace.root, {}
    app.middleware("http")(guard)
    for mistake in (UserError, OSError, RequestValidationError):
        app.add_exception_handler(mistake, _explained)
    for views in (cases, documents, labels, report):
        app.include_router(views.router)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    return app


def _explained(request: Request, error: Exception) -> JSONResponse:
    message = str(error)
    if isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        message = f"{fault['loc'][-1]}: {fault['msg']}."
    return JSONResponse({"error": message}, status_code=400)
