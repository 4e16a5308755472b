"""Posting to a Slack-compatible webhook. Its address is a secret, so no message holds it."""

import html
import os
import re

_TIMEOUT_SECONDS = 10
_LONGEST = 3000


def post(variable: str, text: str) -> str | None:
    """Give the reason if it was not accepted."""
    import httpx2

    if not (address := os.environ.get(variable, "").strip()):
        return f"Set the environment variable {variable} to the webhook's address."
    try:
        response = httpx2.post(address, json={"text": _plain(text)}, timeout=_TIMEOUT_SECONDS)
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        return f"The webhook in {variable} could not be reached ({type(error).__name__})."
    if not response.is_success:
        return f"The webhook in {variable} answered {response.status_code}."
    return None


def _plain(text: str) -> str:
    """Text that makes no link and calls nobody, in Slack or in Mattermost."""
    return re.sub(r"(?<!\w)@", "@\u200b", html.escape(text[:_LONGEST], quote=False))
