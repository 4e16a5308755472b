"""Running the review page beside whatever else the command does."""

import signal
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Thread

import uvicorn

from rag_eval_pipeline.domain.addresses import LOOPBACK, REVIEW_PORT
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.web.app import build_app


@contextmanager
def serving(root: Path, port: int | None = None) -> Iterator[str]:
    """Serve a project's page until the block ends, and give its address."""
    app = build_app(root)
    with _listening(port) as listener:
        options = uvicorn.Config(
            app, log_level="warning", lifespan="off", ws="none", timeout_graceful_shutdown=5
        )
        server = uvicorn.Server(options)
        thread = Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield f"http://{LOOPBACK}:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def wait_for_interrupt() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        while True:
            time.sleep(3600)


def _listening(port: int | None) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, REVIEW_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return socket.create_server((LOOPBACK, 0))
        raise UserError(f"The review page cannot use port {port}. Choose another.") from error
