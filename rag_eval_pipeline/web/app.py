"""The web application. To add a page, name it in `pages.PAGES` and include its router here."""

from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.web import cases, labels, pages, rulings
from rag_eval_pipeline.web.guard import guard

_FAULTS = {
    "missing": "is missing",
    "string_too_long": "is too long",
    "greater_than_equal": "is too small",
    **dict.fromkeys(("int_type", "int_from_float"), "must be a whole number"),
}


def build_app(root: Path) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.state.root, app.state.kept = root, {}
    app.middleware("http")(guard)
    for mistake in (UserError, OSError, RequestValidationError):
        app.add_exception_handler(mistake, _explained)
    for views in (cases, labels, rulings, pages):
        app.include_router(views.router)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    return app


def _explained(request: Request, error: Exception) -> JSONResponse:
    message = str(error)
    if isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        what = next((part for part in reversed(fault["loc"]) if isinstance(part, str)), "request")
        message = f"The {what} {_FAULTS.get(fault['type'], 'cannot be read')}."
    return JSONResponse({"error": message}, status_code=400)
