import pytest

from rag_eval_pipeline.corpus.quotes import anchor
from rag_eval_pipeline.domain.cases import Case, Evidence, Origin
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.golden.history import histories
from rag_eval_pipeline.golden.pending import Candidate
from rag_eval_pipeline.golden.reviewing import View
from rag_eval_pipeline_tests.support.corpora import corpus_of

QUOTE = "Items can be returned within 30 days of delivery."
CORPUS = corpus_of({"a.md": f"{QUOTE} Postage is free."})
EVIDENCE = (anchor(Evidence(quote=QUOTE), CORPUS),)
CASE = Case(id="c", question="How long?", reference="30 days.", evidence=EVIDENCE)
BARE = Case(id="c", question="How long?")
TRACE = BARE.model_copy(update={"origin": Origin(kind="trace", name="7")})


def accept(case, edit, corpus=CORPUS):
    (history,) = histories([Candidate(key="k", case=case)], None).values()
    return View(history, corpus).accept("a test", edit)


@pytest.mark.parametrize(
    ("case", "edit", "word"),
    [
        (CASE, {"question": "How  long?", "evidence": [{"quote": QUOTE}]}, "valid"),
        (CASE, {"must_pass": True}, "valid"),
        (BARE, {"reference": "30 days.", "evidence": EVIDENCE}, "valid"),
        (CASE, {"reference": "A month."}, "needs_edit"),
        (CASE, {"reference": ""}, "needs_edit"),
        (CASE, {"evidence": [*EVIDENCE, {"quote": "Postage is free."}]}, "needs_edit"),
    ],
)
def test_only_replacing_a_label_is_a_defect(case, edit, word):
    assert accept(case, edit).decision == word


@pytest.mark.parametrize(("edit", "left"), [("30 days.", 1), ("A week.", 0), ("", 0)])
def test_alternatives_go_with_the_reference_that_they_stood_for(edit, left):
    old = CASE.model_copy(update={"alternatives": ("A month.",)})
    values = dict(old) | accept(old, {"reference": edit}).values
    assert len(values["alternatives"]) == left


def test_a_case_made_unanswerable_loses_its_labels():
    correction = accept(CASE, {"type": "Unanswerable"}).correction
    assert correction == {
        "type": "unanswerable",
        "reference": None,
        "alternatives": [],
        "evidence": [],
    }


@pytest.mark.parametrize(
    ("case", "edit", "corpus", "message"),
    [
        (CASE, {}, corpus_of({"b.md": "Something else."}), "a.md is gone"),
        (CASE, {"evidence": []}, CORPUS, "no evidence left"),
        (CASE, {"evidence": [{"quote": "Never."}]}, CORPUS, "is not in"),
        (CASE, {"question": " "}, CORPUS, "The question cannot be empty"),
        (CASE, {"reviewer": "Bob"}, CORPUS, "no field 'reviewer'"),
        (BARE, {}, CORPUS, "a reference or evidence"),
        (TRACE, {"evidence": EVIDENCE}, CORPUS, "a reference and evidence"),
    ],
)
def test_nobody_can_vouch_for_labels_that_are_not_there(case, edit, corpus, message):
    with pytest.raises(UserError, match=message):
        accept(case, edit, corpus)
