"""The fast paths give what the plain ones do, and shared work is done once."""

import bm25s
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csc_array

from rag_eval_pipeline.domain.documents import Span
from rag_eval_pipeline.search import indexing, lexical
from rag_eval_pipeline.search.chunking import chunk
from rag_eval_pipeline.search.lexical import LexicalIndex
from rag_eval_pipeline.search.substrings import SubstringIndex
from rag_eval_pipeline.search.terms import stop_words, term_splitter
from rag_eval_pipeline.text.folding import MARKUP, SPACE, Folded, fold

MARKDOWN = [
    *" \t\n\u00a0\u2028*_`#|[]()\\~<>/!-+=:.1a語\ud800\0\x1c",
    "```",
    "](x)",
    "<b>",
    "<a\n",
    "1. ",
    "---",
    *"éﬁ“…\u00ad",
    "&amp;",
    "&nbsp;",
    "[a][b]",
    "<http://a>",
]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.sampled_from(MARKDOWN), max_size=25).map("".join))
def test_each_folded_character_knows_where_it_stood(text):
    for folding in (MARKUP, SPACE):
        folded = Folded(text, folding)
        assert folded.positions(Span(0, len(text))) == range(len(folded.text))
        for position, character in enumerate(folded.text):
            start, end = folded.unfold(Span(position, position + 1))
            assert text[start] == "&" or character in fold(f"x{text[start:end]}", folding)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.text("ab語", min_size=20, max_size=90), min_size=1, max_size=4), st.data())
def test_the_index_finds_a_string_wherever_python_does(texts, data):
    texts = [*texts, "", texts[0][3:], texts[0] * 2]
    index, joined = SubstringIndex(texts), "".join(texts)
    for size in (1, 8, 22, 23, 24, 40):
        start = data.draw(st.integers(0, len(joined) - 1))
        for string in (joined[start : start + size], joined[-size:], joined[:size], "c" * size):
            expected = [number for number, text in enumerate(texts) if string in text]
            assert list(index.holding(string)) == expected


def test_an_index_of_next_to_nothing_finds_nothing():
    assert list(SubstringIndex(["a"]).holding("a" * 50)) == []
    assert list(SubstringIndex(["a"]).holding("")) == []


def test_lexical_search_ranks_as_bm25s_does(shop):
    texts = [document.text for document in shop.engine().corpus.documents.values()]
    ours = LexicalIndex(texts)
    theirs = bm25s.BM25()
    theirs.index([ours.terms(text) for text in texts], show_progress=False)
    for query in (texts[3], f"{texts[1]} {texts[1]} {texts[7]} unheard"):
        scores = theirs.get_scores(ours.terms(query))
        assert ours.search(query, 10) == np.argsort(-scores, kind="stable")[:10].tolist()
    assert ours.search("unheard", 10) == []


WORDS = ["Cats", "cat's", "the", "x_y", "run,running", "語彙語", "ΟΔΟΣ", "—", "a\u00a0b", "\n"]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.lists(st.sampled_from(WORDS)).map(" ".join), min_size=1, max_size=8))
def test_every_weight_is_that_of_bm25s(texts):
    terms, ours, theirs = term_splitter(), lexical.weigh(texts, "english"), bm25s.BM25()
    theirs.index([terms(text) or [""] for text in texts], show_progress=False)
    vocabulary = ours["vocabulary"].tobytes().decode().split(" ")
    assert set(vocabulary) - {""} == theirs.vocab_dict.keys() - {""}
    matrix = csc_array(
        (ours["weights"], ours["texts"], ours["bounds"]), (len(texts), len(vocabulary))
    )
    for term, weights in zip(vocabulary, matrix.toarray().T, strict=True):
        assert weights == pytest.approx(theirs.get_scores([term]), rel=1e-6)


@pytest.fixture
def made(monkeypatch):
    calls = []

    def count(owner, name):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given: calls.append(name) or real(*given))

    count(indexing, "chunk")
    count(lexical, "weigh")
    return calls


def cut(shop, size=60, overlap=10):
    engine = shop.engine()
    cut = indexing.ChunkedCorpus(
        engine.corpus.snapshot, engine.corpus.documents, engine.workspace.cache, size, overlap
    )
    assert cut.chunks == chunk(engine.corpus.documents.values(), size, overlap)
    return [cut.chunks[at].document.id for at in cut.lexical("english").search("quokka", 5)]


def test_a_chunking_is_made_once_and_again_when_the_corpus_changes(shop, made):
    assert cut(shop) == cut(shop) == []
    assert made == ["chunk", "weigh"]
    files = sorted((shop.root / ".rag-eval/cache/indexes").glob("*/*"))
    (shop.root / "docs/new.md").write_text("Größe 語 " * 20 + "A quokka.", encoding="utf-8")
    assert cut(shop) == ["new.md"]
    assert sorted((shop.root / ".rag-eval/cache/indexes").glob("*/*")) == files
    assert cut(shop, None, 0) == ["new.md"]
    assert made == ["chunk", "weigh"] * 3


@pytest.mark.parametrize("kept", [0, 3, 300])
def test_an_index_that_was_cut_short_is_made_again(shop, made, kept):
    cut(shop)
    for file in (shop.root / ".rag-eval/cache/indexes").glob("*/*"):
        file.write_bytes(file.read_bytes()[:kept])
    cut(shop)
    assert made == ["chunk", "weigh"] * 2


@pytest.mark.parametrize(("language", "theirs"), [("english", "EN_PLUS"), ("russian", "RUSSIAN")])
def test_stop_words_are_those_of_bm25s(language, theirs):
    assert stop_words(language) == set(getattr(bm25s.stopwords, f"STOPWORDS_{theirs}"))
