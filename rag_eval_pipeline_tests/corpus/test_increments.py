"""What was kept gives what a first reading gives, and only the edits are redone."""

import os
import random
import shutil

import pytest

from rag_eval_pipeline import Refused, UserError
from rag_eval_pipeline.analysis.cases import case_file
from rag_eval_pipeline.analysis.run_summary import latest_summary
from rag_eval_pipeline.corpus import listing
from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.corpus.readers import read_corpus
from rag_eval_pipeline.corpus.snapshots import take_snapshot
from rag_eval_pipeline.domain.base import digest
from rag_eval_pipeline.domain.documents import Document
from rag_eval_pipeline.golden import difficulty
from rag_eval_pipeline.search import indexing, substrings
from rag_eval_pipeline.search.chunking import chunk
from rag_eval_pipeline.store import layers
from rag_eval_pipeline.store.history import past_runs
from rag_eval_pipeline.store.snapshots import stored_documents
from testbed.shop import fact, missed_reply, page

WORDS = ["quokka", "fee", "the", "Größe", "語彙語", "**bold**", "[a](b)", "\n\n", "euros.", "week"]


@pytest.fixture(autouse=True)
def _files_settle_at_once(monkeypatch):
    monkeypatch.setattr(listing, "_SETTLING_NS", 0)


@pytest.fixture
def calls(monkeypatch):
    """The first argument of each call that does work on a document."""
    seen = {}
    watched = (listing, "bytes_of"), (listing, "page_of"), (indexing, "chunk"), (substrings, "fold")
    for owner, name in watched:
        real, seen[name] = getattr(owner, name), []
        spy = lambda *given, real=real, name=name: seen[name].append(given[0]) or real(*given)  # noqa: E731
        monkeypatch.setattr(owner, name, spy)
    return seen


def findings(corpus, passages):
    cut = corpus.chunked(60, 10)
    index = cut.lexical("english")
    return (
        dict(corpus.documents),
        list(cut),
        [(index.scores(word).tolist(), index.search(word, 3)) for word in WORDS],
        [corpus.holders(passage) for passage in passages],
    )


@pytest.mark.parametrize("seed", range(2))
def test_after_any_edits_the_results_are_those_of_a_first_reading(shop, seed, monkeypatch):
    monkeypatch.setattr("rag_eval_pipeline.store.snapshots._FEW", 2)
    chance, docs, passages = random.Random(seed), shop.root / "docs", [fact(1), "fee"]
    for step in range(10):
        for _ in range(chance.choice([0, 1, 1, 2, 6])):
            old, new = (
                chance.choice(sorted(docs.iterdir())),
                docs / f"{chance.choice('az')}{step}.md",
            )
            text = " ".join(chance.choices(WORDS, k=chance.choice([0, 3, 40])))
            passages += [old.read_text("utf-8")[5:70], text[3:90]]
            match chance.choice(["edit", "add", "remove", "rename", "copy", "restore"]):
                case "edit" | "add" as how:
                    (old if how == "edit" else new).write_text(text, "utf-8")
                case "remove":
                    old.unlink()
                case "rename":
                    old.replace(new)
                case "copy":
                    new.write_bytes(old.read_bytes())
                case "restore":
                    (docs / "item1.md").write_text(page(1))
        if chance.random() < 0.2:
            lost = chance.choice(["cache/indexes", "cache/documents"])
            shutil.rmtree(shop.root / ".rag-eval" / lost, ignore_errors=True)
        kept = take_snapshot(shop.engine().workspace, quick=chance.random() < 0.5)
        read = sorted(read_corpus(docs, shop.root), key=lambda item: getattr(item, "id", ""))
        documents = {item.id: item for item in read if isinstance(item, Document)}
        assert kept.snapshot.id == digest({id_: each.digest for id_, each in documents.items()})
        assert stored_documents(shop.engine().store, kept.snapshot.id) == documents
        assert len(kept.snapshot.skipped) == len(read) - len(documents)
        assert list(kept.chunked(60, 10)) == chunk(documents.values(), 60, 10)
        assert findings(kept, passages) == findings(Corpus(kept.snapshot, documents), passages)


def look(shop):
    corpus = take_snapshot(shop.engine().workspace, quick=True)
    cut = corpus.chunked(60)
    found = [cut[at].document.id for at in cut.lexical("english").search("quokka", 5)]
    return found, corpus.holders("A quokka")


def test_an_edit_to_one_page_redoes_that_page_alone(shop, calls):
    assert look(shop) == ([], [])
    (shop.root / "docs/item7.md").write_text("A quokka.")
    for made in calls.values():
        made.clear()
    assert look(shop) == look(shop) == (["item7.md"], ["item7.md"])
    assert calls["bytes_of"] == calls["page_of"] == ["item7.md"]
    assert calls["chunk"] == [[Document("item7.md", "A quokka.")]]
    assert set(calls["fold"]) == {"A quokka", "A quokka."}


@pytest.mark.parametrize("harm", ["emptied", "cut short", "altered", "no store", "other code"])
def test_what_cannot_be_relied_on_is_made_again(shop, calls, monkeypatch, harm):
    (shop.root / "docs/item7.md").write_text("A quokka.")
    expected = look(shop)
    for file in (shop.root / ".rag-eval/cache/indexes").glob("*/*"):
        data = file.read_bytes()
        damaged = {"emptied": b"", "cut short": data[:300], "altered": data.replace(b"kka", b"kko")}
        file.write_bytes(damaged.get(harm, data))
    if harm == "no store":
        (shop.root / ".rag-eval/store.duckdb").unlink()
    if harm == "other code":
        monkeypatch.setattr(layers, "code_id", lambda: "another")
    calls["chunk"].clear()
    assert look(shop) == expected
    assert len(calls["chunk"]) == (0 if harm in ("altered", "no store") else shop.size)


@pytest.mark.usefixtures("unchecked_freezes")
def test_the_ease_of_a_large_set_is_measured_on_a_sample(shop, monkeypatch):
    searched = []
    monkeypatch.setattr(difficulty, "_MOST_SEARCHED", 7)
    monkeypatch.setattr(difficulty, "_found_first", lambda case, _: not searched.append(case.id))
    (ease,) = shop.frozen().project.status().golden.ease
    assert (ease.cases, ease.bm25_hit_at_1, len(set(searched))) == (shop.size, 1, 7)


def edit_in_disguise(path):
    before = path.stat()
    path.write_text(path.read_text().replace("by hand", "by hund"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    return before


def test_a_page_that_keeps_its_size_and_time_is_noticed(shop):
    before = shop.project.snapshot()
    edit_in_disguise(shop.root / "docs/item3.md")
    after = shop.project.snapshot()
    assert (after.previous, after.diff.changed) == (before.id, ("item3.md",))


def test_an_edit_that_the_file_system_hides_altogether_stops_a_deploy(shop, monkeypatch):
    assert shop.promoted().project.gate("app").passed
    path, real = (shop.root / "docs/item3.md").resolve(), os.stat
    before = edit_in_disguise(path)
    monkeypatch.setattr(os, "stat", lambda p, **k: before if p == str(path) else real(p, **k))
    assert shop.project.status().configs[0].verdict_is_current, "or nothing was hidden"
    with pytest.raises(Refused, match="corpus"):
        shop.project.deploy("app")
    assert not shop.project.status().configs[0].verdict_is_current


def test_a_file_that_was_just_written_is_read_again(shop, calls, monkeypatch):
    monkeypatch.setattr(listing, "_SETTLING_NS", 3600 * 10**9)
    shop.project.snapshot()
    shop.project.snapshot()
    assert (len(calls["bytes_of"]), len(calls["page_of"])) == (2 * shop.size, shop.size)


def test_status_and_show_give_what_they_would_with_nothing_kept(shop):
    project = shop.promoted().project
    (shop.root / "docs/item5.md").write_text(page(5).replace("105", "999"))
    shop.reply(missed_reply, 4).project.gate("app")
    whole = latest_summary(shop.engine(), "app", past_runs(shop.engine().store))
    assert "stale index" in dict(whole.doubts)
    for case_id in ("c0", "c5", "c9"):
        shown = project.show(case_id)
        assert (shown.result, shown.run.doubts) == (case_file(whole, case_id), dict(whole.doubts))
    changes = (
        lambda: shop.add_cases([{"question": "Why?"}]),
        lambda: shop.configure(golden={"review_rate": 1}),
        (shop.root / "docs/item6.md").unlink,
    )
    for change in changes:
        project.status()
        change()
        kept = project.status()
        shutil.rmtree(shop.root / ".rag-eval/cache")
        assert kept == project.status()
    baseline = shop.root / "baselines/app.jsonl"
    baseline.write_text(baseline.read_text().replace("euros", "pesos"))
    with pytest.raises(UserError, match="was edited"):
        project.status()
