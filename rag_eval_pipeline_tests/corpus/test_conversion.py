import zipfile

import pypdf
import pytest
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from rag_eval_pipeline.corpus import readers

SENTENCE = "Returns are free within 30 days."
HTML = """<!doctype html><meta charset="iso-8859-1"><title>Help</title><style>p {}</style>
<nav>Home</nav><main><h1>Café</h1><script>track()</script>
<p>Returns are <a href="/x">free</a> within 30 days.</p><ul><li>Use max_age</ul></main>"""
WORD = f"""<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">
<w:body><w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:t>Policy</w:t></w:r></w:p>
<w:p><w:r><w:t>{SENTENCE}</w:t></w:r></w:p></w:body></w:document>"""


def write_pdf(path, text=None, password=None):
    def named(**entries):
        return DictionaryObject(
            {
                NameObject(f"/{key}"): NameObject(value) if isinstance(value, str) else value
                for key, value in entries.items()
            }
        )

    writer = pypdf.PdfWriter()
    page = writer.add_blank_page(400, 200)
    if text:
        font = named(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica")
        page.update(named(Resources=named(Font=named(F1=font))))
        (content := DecodedStreamObject()).set_data(f"BT /F1 9 Tf 9 99 Td ({text}) Tj ET".encode())
        page.replace_contents(content)
    if password is not None:
        writer.encrypt(password, owner_password="owner", algorithm="AES-128")
    writer.write(path)


@pytest.fixture
def docs(shop):
    (folder := shop.root / "office").mkdir()
    shop.configure(corpus="office")
    return folder


def test_html_pdf_and_word_files_become_text(shop, docs):
    (docs / "a.HTML").write_bytes(HTML.encode("latin-1"))
    write_pdf(docs / "b.pdf", SENTENCE)
    write_pdf(docs / "no-printing.pdf", SENTENCE, password="")
    with zipfile.ZipFile(docs / "c.docx", "w") as archive:
        archive.writestr("word/document.xml", WORD)
    assert {d.id: (d.title, d.text) for d in shop.engine().corpus.documents.values()} == {
        "a.HTML": ("Café", f"# Café\n\n{SENTENCE}\n\n- Use max_age"),
        "b.pdf": ("", SENTENCE),
        "no-printing.pdf": ("", SENTENCE),
        "c.docx": ("Policy", f"# Policy\n\n{SENTENCE}"),
    }


def test_each_skipped_file_has_its_reason(shop, docs, monkeypatch):
    monkeypatch.setattr(readers, "MAX_FILE_BYTES", 1_000_000)
    write_pdf(docs / "scan.pdf")
    write_pdf(docs / "locked.pdf", SENTENCE, password="secret")
    texts = {"a.md": SENTENCE, "cut.docx": "PK", "old.doc": "x", "app.html": "<script>x</script>"}
    for name, text in (texts | {"huge.txt": "x" * 1_000_001}).items():
        (docs / name).write_text(text)
    assert shop.project.snapshot().skipped == {
        "app.html": "empty",
        "cut.docx": "not a readable .docx file (File is not a zip file)",
        "huge.txt": "over the limit of 1 MB for a file",
        "locked.pdf": "protected by a password",
        "old.doc": "not a Markdown, text, HTML, PDF or DOCX file",
        "scan.pdf": "no text, only images: run OCR on it",
    }


def test_a_file_is_converted_again_only_when_it_changes(shop, docs, monkeypatch):
    calls, convert = [], readers.convert
    monkeypatch.setattr(readers, "convert", lambda *file: calls.append(1) or convert(*file))
    for text in ("One.", "One.", "Two."):
        (docs / "a.html").write_text(f"<p>{text}")
        assert shop.engine().corpus.documents["a.html"].text == text
    assert len(calls) == 2
