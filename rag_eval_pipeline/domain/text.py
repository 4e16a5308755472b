"""Reading a user's text file."""

from pathlib import Path

from bs4 import UnicodeDammit

from rag_eval_pipeline.domain.errors import UserError


def decode(data: bytes, encoding: str | None = None) -> str:
    """With `\\n` line ends. By default UTF-8, UTF-16 with a byte order mark, or Windows-1252."""
    read = data and (data.decode(encoding) if encoding else _usual(data).unicode_markup)
    text = (read or "").removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_text(path: Path, encoding: str | None = None) -> str:
    try:
        return decode(path.read_bytes(), encoding)
    except (LookupError, UnicodeError) as error:
        raise UserError(f"Cannot read {path} as {encoding}: {error}.") from None
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error


def encoding_taken(path: Path) -> str:
    return _usual(path.read_bytes()).original_encoding or "utf-8"


def _usual(data: bytes) -> UnicodeDammit:
    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
