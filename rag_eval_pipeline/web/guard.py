"""Keeping other sites out. The page has no login, so the browser's own word must do."""

import re
from collections.abc import Awaitable, Callable

from fastapi import Request, Response
from fastapi.responses import JSONResponse

MAX_BODY_BYTES = 5_000_000

# Any port, so that a tunnel works. Another name is a site that has pointed its DNS at loopback.
_OWN_HOST = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?", re.IGNORECASE)
_HEADERS = {
    "content-security-policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "x-content-type-options": "nosniff",
    "x-frame-options": "DENY",
    "referrer-policy": "no-referrer",
    "cache-control": "no-cache",
}


async def guard(request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
    """A route may set a header of `_HEADERS` itself, as one with inline scripts must."""
    if reason := _refusal(request):
        response: Response = JSONResponse({"error": reason}, status_code=403)
    else:
        response = await proceed(request)
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response


def _refusal(request: Request) -> str | None:
    headers, reads = request.headers, request.method in ("GET", "HEAD")
    if not _OWN_HOST.fullmatch(host := headers.get("host", "")):
        return "Open this page as 127.0.0.1 or localhost."
    followed_link = reads and headers.get("sec-fetch-dest") == "document"
    foreign = headers.get("origin", f"http://{host}") != f"http://{host}"
    foreign |= headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
    if foreign and not followed_link:
        return "Requests from other sites are refused."
    if reads:
        return None
    if headers.get("content-type", "").partition(";")[0].strip() != "application/json":
        return "Send JSON."
    if int(headers.get("content-length", MAX_BODY_BYTES + 1)) > MAX_BODY_BYTES:
        return f"A request must state its length, of at most {MAX_BODY_BYTES:,} bytes."
    return None
