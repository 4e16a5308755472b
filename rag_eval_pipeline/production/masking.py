"""Hiding e-mail addresses, phone and card numbers, before users' text goes into git."""

import re

_EMAIL = re.compile(r"(?<![\w.+%'-])[\w.+%'-]+[@＠][\w-]+(?:\.[\w-]+)+")
_GAP = r"[ \u00a0\u202f.\-‐‑–]"
_CARD = re.compile(rf"(?<!\d)\d{{4}}(?:{_GAP}?\d){{9,15}}(?!\d)")
_DATE = r"(?:(?:19|20)\d\d-[01]\d-[0-3]\d|[0-3]?\d[./-][0-3]?\d[./-](?:19|20)\d\d)(?!\d)"
_DIGITS = r"(?:\d|\(\+?\d{1,5}\))"
_NUMBER = re.compile(
    rf"(?<![0-9A-Za-z_])(?:(?P<date>{_DATE})|\+?{_DIGITS}(?:(?:{_GAP}|/){{0,3}}{_DIGITS}){{4,}})"
)
_NO_PHONE = re.compile(
    r"(?:\d{1,3}\.){3}\d{1,3}(?:/\d\d?)?"  # an IPv4 address
    r"|[1-9]\d?(?:[. \u00a0\u202f]\d{3})+|\d+(?:[. \u00a0\u202f]000)+"  # an amount
    r"|(?:(?:19|20)\d\d\D{0,3})+"  # years
    r"|[1-9]\d?(?:\.\d{1,5}){1,3}|\d\.\d+"  # a version or a decimal
)
_LOCAL_PHONE = re.compile(r"\d{3}-\d{4}|[+(].*|0\d+\D.*|\d\d(?: \d\d){3}")
_FULL_DIGITS, _LOCAL_DIGITS = 9, 7


def mask(text: str) -> str:
    """In doubt it hides: a number of nine digits or more goes, unless it is plainly no phone's."""
    text = _EMAIL.sub("[email]", text)
    return _NUMBER.sub(_mask_phone, _CARD.sub(_mask_card, text))


def _mask_card(match: re.Match[str]) -> str:
    """The match may run on into an expiry date, so each end of a group of digits is tried."""
    text = match[0]
    for group in reversed(list(re.finditer(r"\d+", text))):
        digits = [int(c) for c in text[: group.end()] if c.isdecimal()]
        if len(digits) >= 13 and _passes_luhn(digits):
            return f"[card]{text[group.end() :]}"
    return text


def _passes_luhn(digits: list[int]) -> bool:
    doubled = (sum(divmod(2 * digit, 10)) for digit in digits[-2::-2])
    return (sum(digits[-1::-2]) + sum(doubled)) % 10 == 0


def _mask_phone(match: re.Match[str]) -> str:
    number = match[0]
    needed = _LOCAL_DIGITS if _LOCAL_PHONE.fullmatch(number) else _FULL_DIGITS
    harmless = match["date"] or sum(map(str.isdecimal, number)) < needed
    return number if harmless or _NO_PHONE.fullmatch(number) else "[phone]"
