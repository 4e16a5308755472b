"""Where the review page is, for the fronts that serve it and those that link to it."""

import os

LOOPBACK = "127.0.0.1"
REVIEW_PORT = 3001
REVIEW_URL_VARIABLE = "RAG_EVAL_REVIEW_URL"


def review_url() -> str:
    """Where `rag-eval ui` put the page, or else where `rag-eval review` would."""
    return os.environ.get(REVIEW_URL_VARIABLE) or f"http://{LOOPBACK}:{REVIEW_PORT}"
