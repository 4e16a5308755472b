import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rag_eval_pipeline.data_checks.corpus import check_snapshot
from rag_eval_pipeline.domain.errors import UserError
from testbed.shop import page, write_jsonl

ROWS = [
    {"id": "007", "title": "Café", "text": "One, two."},
    {"id": "8", "title": "B", "text": "Three."},
]


def test_a_snapshot_has_a_diff_and_stores_each_document_once(shop):
    commit, first = shop.commit(), shop.project.snapshot()
    (shop.root / "docs/item0.md").write_text("New text.")
    (shop.root / "docs/item1.md").rename(shop.root / "docs/moved.md")
    second = shop.project.snapshot()
    assert (first.git_commit, second.previous) == (commit, first.id)
    assert dict(second.diff) == {
        "added": ("moved.md",),
        "changed": ("item0.md",),
        "removed": ("item1.md",),
    }
    with shop.engine().workspace.store.transaction() as db:
        assert db.execute("SELECT count(*) FROM documents").fetchone() == (shop.size + 1,)


def test_line_ends_and_byte_order_marks_are_no_change(shop):
    before = shop.project.snapshot().id
    (shop.root / "docs/item0.md").write_bytes(page(0).replace("\n", "\r\n").encode("utf-16"))
    assert shop.project.snapshot().id == before


def test_skipped_files_are_listed(shop):
    (shop.root / "docs/empty.md").write_text(" \n")
    (shop.root / "docs/logo.png").write_bytes(b"\x89PNG")
    skipped = shop.project.snapshot().skipped
    assert (skipped.keys(), skipped["empty.md"]) == ({"empty.md", "logo.png"}, "empty")


def test_every_table_format_gives_the_same_snapshot(shop):
    write_jsonl(shop.root / "c.jsonl", ROWS)
    pq.write_table(pa.Table.from_pylist(ROWS), shop.root / "c.parquet")
    sheet = "Our pages\r\n\r\nID;Title;Text\r\n007;Café;One, two.\r\n;;\r\n8;B;Three.\r\n"
    (shop.root / "c.csv").write_bytes(sheet.encode("cp1252"))
    ids = {
        shop.configure(corpus=f"c.{kind}").project.snapshot().id
        for kind in ("jsonl", "csv", "parquet")
    }
    assert len(ids) == 1
    assert list(shop.engine().corpus.documents) == ["007", "8"]


def test_a_repeated_id_names_both_lines(shop):
    write_jsonl(shop.root / "c.jsonl", [*ROWS, ROWS[0]])
    with pytest.raises(UserError, match=r"line 3.*'007'.*line 1"):
        shop.configure(corpus="c.jsonl").project.snapshot()


def test_the_suite_warns_of_twins_and_of_a_corpus_that_shrank(shop):
    shop.project.snapshot()
    for n in range(2, shop.size):
        (shop.root / f"docs/item{n}.md").unlink()
    (shop.root / "docs/item1.md").write_text(page(0))
    failed = [e for e in check_snapshot(shop.engine().corpus) if not e.passed]
    assert [e.detail for e in failed] == ["2 failing: item0.md, item1.md", "found 2"]
