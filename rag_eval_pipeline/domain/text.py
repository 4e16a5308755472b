"""Reading a user's text file."""

from pathlib import Path

from bs4 import UnicodeDammit

from rag_eval_pipeline.domain.errors import UserError


def decode(data: bytes) -> str:
    """Text from UTF-8, UTF-16 with a byte order mark, or Windows-1252, with `\\n` line ends."""
    read = data and UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup
    text = read or ""
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
