"""A workbook's cell as the sheet shows it."""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Decimal, localcontext

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|AM/PM|([ymdhs])\1*|E[+-]0+|.', re.IGNORECASE)
_SECTION = re.compile(r'(?:^|;)((?:"[^"]*"|\\.|[^;])*)')
_DIGITS = ("0", "#", "?")
# Excel shows these two as the reader's region does.
_REGIONAL = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd hh:mm"}
_DATE_PARTS = {"yy": "%y", "yyyy": "%Y", "mm": "%m", "mmm": "%b", "mmmm": "%B", "dd": "%d"}
_DATE_PARTS |= {"ddd": "%a", "dddd": "%A", "hh": "%H", "ss": "%S", "am/pm": "%p"}


class ShownNumber(str):
    """The text of a number, which may be rounded, with the number itself."""

    number: float


def shown(value: object, number_format: str | None) -> object:
    sections = _SECTION.findall(_REGIONAL.get(number_format or "", number_format or ""))
    if isinstance(value, date | time):
        return _moment(value, _tokens(sections[0]))
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}" + f":{seconds:02}" * ("s" in sections[0])
    if not isinstance(value, int | float) or isinstance(value, bool):
        return value
    negative = value < 0 and len(sections) > 1
    tokens = _tokens(sections[negative])
    if not set(tokens) & set(_DIGITS) or "/" in tokens:  # General, or a fraction
        return value
    text = ShownNumber(("-" * (value < 0 and not negative) + _number(abs(value), tokens)).strip())
    text.number = value
    return text


def _tokens(section: str) -> list[str]:
    return [found[0] for found in _TOKEN.finditer(section)]


def _literal(token: str) -> str:
    """Of a colour, a region or padding nothing is left, and of `[$€-407]` the currency."""
    if token.startswith("["):
        return token[2:-1].split("-")[0] if token.startswith("[$") else ""
    return "" if token[0] in "_*" else token.removeprefix("\\").strip('"')


def _number(value: float, tokens: list[str]) -> str:
    places = [at for at, token in enumerate(tokens) if token in _DIGITS]
    first, last = places[0], places[-1] + 1
    whole, _, decimals = "".join(map(_literal, tokens[first:last])).partition(".")
    before, after = ("".join(map(_literal, part)) for part in (tokens[:first], tokens[last:]))
    if after[:2].upper() in ("E+", "E-"):
        return f"{before}{value:.{len(decimals)}E}"
    thousands = len(after) - len(after := after.lstrip(","))
    with localcontext(rounding=ROUND_HALF_UP):
        scaled = Decimal(f"{value:.15g}").scaleb(2 * tokens.count("%") - 3 * thousands)
        digits, _, fraction = f"{scaled:.{len(decimals)}f}".partition(".")
    fraction = fraction.rstrip("0").ljust(decimals.count("0"), "0")
    if "," in whole:
        digits = f"{int(digits):,}"
    else:  # A mask such as 000-0000 is filled from the right.
        rest = list(digits.zfill(whole.count("0")))
        filled = [c if c not in _DIGITS else rest.pop() if rest else "" for c in reversed(whole)]
        digits = "".join((*rest, *reversed(filled)))
    return f"{before}{digits}{'.' * bool(fraction)}{fraction}{after}"


def _moment(value: date | time, tokens: list[str]) -> str:
    codes = [token.lower() for token in tokens]
    letters = {at: code[0] for at, code in enumerate(codes) if code[0] in "ymdhs"}
    if not letters:
        return str(value).removesuffix(" 00:00:00") if isinstance(value, datetime) else str(value)

    def part(at: int) -> str:
        code = codes[at] * 2 if at in letters and len(codes[at]) == 1 else codes[at]
        earlier, later = (
            "".join(v for k, v in letters.items() if (k - at) * s > 0) for s in (-1, 1)
        )
        pattern = _DATE_PARTS.get(code)
        if code == "mm" and (earlier.endswith("h") or later.startswith("s")):
            pattern = "%M"
        if code == "hh" and "am/pm" in codes:
            pattern = "%I"
        if pattern is None:
            return _literal(tokens[at])
        return value.strftime(pattern) if code == codes[at] else str(int(value.strftime(pattern)))

    return "".join(map(part, range(len(tokens)))).strip()
