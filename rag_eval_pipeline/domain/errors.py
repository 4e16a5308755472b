"""The two ways in which a command stops on purpose."""

import errno
from collections.abc import Iterable
from difflib import get_close_matches

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class UserError(Exception):
    """A mistake in usage, input or set-up. The message gives the cause and the fix."""


class Refused(Exception):  # noqa: N818
    """A promotion or deploy that the rules do not allow. The message says what would clear it."""


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that names the nearest of `known`, or all of them when none is near."""
    names = sorted(known)
    if nearest := get_close_matches(name.lower(), names, n=1, cutoff=0.5):
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {', '.join(names)}." if names else "There are none yet."
