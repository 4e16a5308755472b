"""What lies between us and a server: the environment's proxy, and certificates."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from rag_eval_pipeline.domain.errors import UserError

_LOOPBACK = ("localhost", "127.0.0.1", "[::1]", "0.0.0.0")
DIRECT = dict.fromkeys(f"all://{host}" for host in _LOOPBACK)
"""A client's `mounts`. To a proxy these names mean itself, so it is never asked for them."""
FROM_PROXIES = (403, 407, 502, 503, 504)
"""Statuses that may be a proxy's own."""

_REMEDIES = {
    "mismatch, certificate is not valid for": "Use the host name that its certificate is for.",
    "certificate has expired": "Its certificate must be renewed.",
    "certificate": "To trust its certificate, set SSL_CERT_FILE to a PEM file with its authority.",
    "WRONG_VERSION_NUMBER|record layer failure": "It speaks no TLS, so write http:// for https://.",
}


@contextmanager
def reading_environment() -> Iterator[None]:
    """The block in which a client is made, which reads these variables."""
    try:
        yield
    except ValueError:
        raise UserError(
            "HTTP_PROXY, HTTPS_PROXY or ALL_PROXY holds an address that cannot be used. It must "
            "begin with http://, https://, socks5:// or socks5h://."
        ) from None
    except OSError as error:
        raise UserError(f"SSL_CERT_FILE names no file of certificates ({error}).") from None


def proxy_advice(address: str) -> str:
    """A sentence on the proxy that requests to `address` pass through, if there is one."""
    url, proxies = urlsplit(address), getproxies()
    scheme = next((name for name in (url.scheme, "all") if name in proxies), None)
    host = url.hostname or ""
    if not scheme or {host, f"[{host}]"} & {*_LOOPBACK} or proxy_bypass(url.netloc):
        return ""
    proxy = re.sub(r"(?<![^/])[^/]*@", "", proxies[scheme])
    return f"Check the proxy in {scheme.upper()}_PROXY, {proxy}, or add {host} to NO_PROXY."


def remedy(error: BaseException, address: str) -> str:
    """What to do about a failure to connect. Nothing, if the server is simply not there."""
    known = (fix for sign, fix in _REMEDIES.items() if re.search(sign, str(error), re.IGNORECASE))
    return next(known, None) or proxy_advice(address)
