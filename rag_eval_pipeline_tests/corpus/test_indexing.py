"""The fast paths give what the plain ones do."""

from unittest.mock import patch

import bm25s
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rag_eval_pipeline.domain.documents import Span
from rag_eval_pipeline.search import lexical, substrings
from rag_eval_pipeline.search.lexical import LexicalIndex
from rag_eval_pipeline.search.terms import stop_words, term_splitter
from rag_eval_pipeline.store.layers import Layers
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
    index, joined = passage_index(texts), "".join(texts)
    for size in (1, 8, 22, 23, 24, 40):
        start = data.draw(st.integers(0, len(joined) - 1))
        for string in (joined[start : start + size], joined[-size:], joined[:size], "c" * size):
            expected = [number for number, text in enumerate(texts) if string in text]
            assert list(index.search(string, SPACE)) == expected
            assert set(index.held(["c" * 30, string, ""])) == ({string} if expected else set())


def test_an_index_of_next_to_nothing_finds_nothing():
    for texts in (["a"], []):
        assert not passage_index(texts).holds("a" * 50)
        assert not passage_index(texts).holds("")


def test_a_scan_goes_on_from_block_to_block(monkeypatch):
    monkeypatch.setattr(substrings, "_BLOCK", 7)
    texts = ["ab", "x" * 20 + "ab", "", "a", "b", "abab", "xxxxxab"]
    assert list(passage_index(texts).search("ab", SPACE)) == [0, 1, 5, 6]


def passage_index(texts):
    return substrings.PassageIndex(texts.__getitem__, Layers(texts))


def lexical_index(texts):
    return LexicalIndex(Layers(texts).of("terms", lambda _: lexical.counted(texts, "english")))


def test_lexical_search_ranks_as_bm25s_does(shop):
    texts = [document.text for document in shop.engine().corpus.documents.values()]
    ours = lexical_index(texts)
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
    terms, theirs = term_splitter(), bm25s.BM25()
    with patch.object(lexical, "_BATCH", 3):
        ours = lexical_index(texts)
    theirs.index([terms(text) or [""] for text in texts], show_progress=False)
    for word in WORDS:
        known = [term for term in terms(word) if term in theirs.vocab_dict]
        expected = theirs.get_scores(known) if known else np.zeros(len(texts))
        assert ours.scores(word) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(("language", "theirs"), [("english", "EN_PLUS"), ("russian", "RUSSIAN")])
def test_stop_words_are_those_of_bm25s(language, theirs):
    assert stop_words(language) == set(getattr(bm25s.stopwords, f"STOPWORDS_{theirs}"))
