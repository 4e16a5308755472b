"""The frame around every page: its navigation bar, and the script that fills it."""

from html import escape
from pathlib import Path
from string import Template

from fastapi.responses import HTMLResponse

from rag_eval_pipeline.engine import Engine
from rag_eval_pipeline.store.git import current_user

PAGES = {"/": "Cases", "/replies": "Replies", "/report": "Report"}


def page(engine: Engine, path: str, script: str) -> HTMLResponse:
    """The page at `path`, drawn by `static/<script>`."""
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
