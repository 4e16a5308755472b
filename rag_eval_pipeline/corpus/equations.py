"""Word's equations as one line of text, since the converter passes over them."""

import io
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement
from zipfile import ZipFile

_MATH = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_BEFORE = {"num": "", "den": "/", "sup": "^", "sub": "_", "deg": "^", "lim": "_"}


def with_equations_as_text(docx: bytes) -> io.BytesIO:
    with ZipFile(io.BytesIO(docx)) as source, ZipFile(file := io.BytesIO(), "w") as target:
        for name in source.namelist():
            part = source.read(name) if name.endswith((".xml", ".rels")) else b""
            target.writestr(name, _replaced(part) if b"oMath" in part else part)
    return file


def _replaced(part: bytes) -> bytes:
    root = ElementTree.fromstring(part)
    for equation in [*root.iter(f"{_MATH}oMathPara"), *root.iter(f"{_MATH}oMath")]:
        text = _linear(equation)
        equation.clear()
        equation.tag = f"{_WORD}r"
        SubElement(equation, f"{_WORD}t").text = text
    return bytes(ElementTree.tostring(root))


def _linear(element: Element) -> str:
    def sign(name: str, default: str) -> str:
        found = element.find(f"{element.tag}Pr/{_MATH}{name}")
        return default if found is None else found.get(f"{_MATH}val", default)

    parts = [_linear(child) for child in element if not child.tag.endswith("Pr")]
    inner = "".join(parts)
    match element.tag.removeprefix(_MATH):
        case "t":
            return element.text or ""
        case "d":
            return sign("begChr", "(") + sign("sepChr", "|").join(parts) + sign("endChr", ")")
        case "rad":
            return f"√{''.join(parts[:-1])}({parts[-1]})"
        case "nary":
            return f"{sign('chr', '∫')}{''.join(parts[:-1])} {parts[-1]}"
        case "func" | "mr":
            return " ".join(parts)
        case "oMathPara" | "eqArr" | "m":
            return "; ".join(parts)
        case name if name in _BEFORE and inner:
            return _BEFORE[name] + (inner if inner.isalnum() else f"({inner})")
    return inner
