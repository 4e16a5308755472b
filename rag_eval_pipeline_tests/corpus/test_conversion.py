import json
import zipfile

import pypdf
import pytest
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from rag_eval_pipeline.corpus import readers
from rag_eval_pipeline.domain.errors import UserError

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
        "old.doc": "not a Markdown, text, HTML, PDF, DOCX or notebook file",
        "scan.pdf": "no text, only images: run OCR on it",
    }


def test_a_file_is_converted_again_only_when_it_changes(shop, docs, monkeypatch):
    calls, convert = [], readers.convert
    monkeypatch.setattr(readers, "convert", lambda *file: calls.append(1) or convert(*file))
    for text in ("One.", "One.", "Two."):
        (docs / "a.html").write_text(f"<p>{text}")
        assert shop.engine().corpus.documents["a.html"].text == text
    assert len(calls) == 2


def test_an_equation_and_a_notebook_are_text(shop, docs):
    def run(text):
        return f"<m:r><m:t>{text}</m:t></m:r>"

    power = f"<m:sSup><m:e>{run('d')}</m:e><m:sup>{run(2)}</m:sup></m:sSup>"
    equation = (
        '<m:oMath xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math">'
        f"<m:f><m:fPr/><m:num>{power}{run('+1')}</m:num><m:den>{run(4)}</m:den></m:f></m:oMath>"
    )
    with zipfile.ZipFile(docs / "a.docx", "w") as archive:
        archive.writestr(
            "word/document.xml", WORD.replace(".</w:t></w:r>", f":</w:t></w:r>{equation}")
        )
    cells = [
        {"cell_type": "markdown", "source": ["# Setup\n", "Run this."]},
        {"cell_type": "code", "source": "go()", "outputs": [{"text": "took 3 s"}]},
    ]
    (docs / "b.ipynb").write_text(json.dumps({"cells": cells}))
    word, notebook = shop.engine().corpus.documents.values()
    assert word.text.endswith("30 days:(d^2+1)/4")
    assert (notebook.title, notebook.text) == ("Setup", "# Setup\nRun this.\n\n```\ngo()\n```")


def test_a_word_is_found_across_a_hyphen_at_the_end_of_a_line(shop, docs):
    (docs / "a.txt").write_text("We re-\nfund the ﬁrst order. It’s a well-\nknown rule.")
    corpus = shop.engine().corpus
    for quote in ("We refund the first order.", "It's a", "a well-known rule"):
        assert (corpus.holders(quote), len(corpus.find_in("a.txt", quote))) == (["a.txt"], 1)


def test_a_table_with_its_own_headings_names_the_map_that_reads_it(shop):
    rows = ['"Can I pay later?","Yes, within a long month."'] * 2
    (shop.root / "faq.csv").write_text("\n".join(["Question,Reply text", *rows]))
    shop.configure(corpus="faq.csv")
    with pytest.raises(UserError, match="text: reply_text, title: question"):
        shop.project.snapshot()
    shop.configure(corpus={"path": "faq.csv", "map": {"text": "Reply text", "title": "question"}})
    (only,) = shop.engine().corpus.documents.values()
    assert (only.title, only.text) == ("Can I pay later?", "Yes, within a long month.")
