"""Opt-in and custom metrics."""

import sys

import pytest

from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline_tests.support.judged import Judged, values
from testbed.model_server import ModelServer
from testbed.shop import WORD_JUDGE, fact, good_reply

POLITE = {
    "kind": "rubric",
    "criteria": "The answer is polite {always}.",
    "levels": {1: "Rude.", 3: "Curt.", 5: "Warm."},
    "examples": [{"answer": "Go away.", "reason": "It dismisses the user.", "score": 1}],
}
RUDE = "This is a horrible, stupid question and I hate it."


@pytest.fixture
def judged(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.path", list(sys.path))
    with ModelServer() as server:
        yield Judged(tmp_path / "shop", server, size=3).configure(gates={})


def answering(judged, *answers):
    return judged.reply(lambda n: {**good_reply(n), "answer": answers[n]}, len(answers))


def with_function(judged, body, **settings):
    (judged.root / "checks.py").write_text(f"def brief(answer):\n    return {body}\n")
    brief = {"kind": "python", "target": "checks:brief", "reads": ["answer"], **settings}
    return judged.configure(custom_metrics={"brief": brief})


def test_a_rubric_shows_its_levels_and_examples_and_scales_the_score(judged):
    judged.configure(custom_metrics={"polite": POLITE})
    run = answering(judged, "Pay, please.", "Pay.", "I don't know.").run()
    assert values(run, "polite") == [1, 0, "not_applicable"]
    assert run.results[0].scores["polite"].reason == "by its manners"
    request = judged.server.requests[0]
    assert all(text in request.text for text in ("{always}", "3: Curt.", "It dismisses the user."))
    assert "packed by hand" not in request.text
    schema = request.body["response_format"]["json_schema"]["schema"]
    assert list(schema["properties"]) == ["reason", "score"]


@pytest.mark.parametrize("score", [2, 6, "5", None])
def test_a_score_off_the_rubric_is_an_error(judged, score):
    judged.server.respond = lambda request: {"reason": "-", "score": score}
    score = judged.configure(custom_metrics={"polite": POLITE}).score("polite")
    assert score.status == "judge_error"


@pytest.mark.parametrize(
    "change", [{"criteria": "It is kind."}, {"levels": {1: "No.", 5: "Yes."}}, {"examples": []}]
)
def test_a_changed_rubric_has_the_baseline_scored_again(judged, change):
    baseline = judged.configure(custom_metrics={"polite": POLITE}).run()
    assert judged.engine().scorer.is_current(baseline)
    scorer = judged.configure(custom_metrics={"polite": POLITE | change}).engine().scorer
    assert scorer.difference(baseline) == "the definition of polite changed"
    assert scorer.scoring.id != baseline.info.scoring.id
    judged.run()
    assert len(judged.server.requests) == 6


def test_an_edited_function_scores_both_sides_of_a_gate(judged):
    with_function(judged, "len(answer) < 99").configure(gates={"brief": {"tolerance": 0.01}})
    assert values(judged.promoted().engine().baseline("app").run, "brief") == [1, 1, 1]
    verdict = with_function(judged, "len(answer) < 10").project.gate("app")
    check = next(check for check in verdict.checks if check.metric == "brief")
    assert (check.baseline, check.candidate) == (0, 0)
    assert any("the definition of brief changed" in note for note in verdict.notes)


def test_a_watched_file_and_a_model_are_part_of_a_definition(judged):
    (words := judged.root / "words.txt").write_bytes(b"a\nb\n")
    baseline = with_function(judged, "1", watch=["words.txt"]).run()
    words.write_bytes(b"a\r\nb\r\n")
    assert judged.engine().scorer.is_current(baseline)
    words.write_bytes(b"a\n")
    assert not judged.engine().scorer.is_current(baseline)
    ids = {
        judged.configure(custom_metrics={"toxicity": {"kind": "toxicity", **change}})
        .engine()
        .scorer.scoring.id
        for change in ({}, {"model": "other"}, {"threshold": 0.9})
    }
    assert len(ids) == 3


@pytest.mark.parametrize("body", ["1 / 0", "float('nan')", "None", "'1'", "5", "[1]"])
def test_a_function_that_gives_no_score_is_an_error(judged, body):
    assert with_function(judged, body).score("brief").status == "judge_error"


def test_a_function_may_be_unbounded_and_see_refusals(judged):
    with_function(judged, "len(answer)", bounded=False, higher_is_better=False, refusals="score")
    assert values(answering(judged, "I don't know.", "", "Yes").run(), "brief") == [
        13,
        "not_applicable",
        3,
    ]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"judge": WORD_JUDGE, "metrics": ["noise_sensitivity"]}, "judge.kind"),
        ({"custom_metrics": {"faithfulness": POLITE}}, "is a core metric"),
        ({"custom_metrics": {"p": POLITE | {"levels": {0: "No", 2: "Yes"}}}}, "levels are 0, 2"),
        ({"gates": {"toxicity": {"floor": 0.1}}}, "use `ceiling`"),
    ],
)
def test_mistakes_name_their_line(judged, settings, message):
    with pytest.raises(UserError, match=rf"line \d+.*{message}"):
        judged.configure(**settings).engine()


def test_a_function_with_other_parameters_is_named(judged):
    with pytest.raises(UserError, match="`reads`"):
        with_function(judged, "1", reads=["contexts"]).score("brief")


def test_no_contexts_is_the_worst_noise_sensitivity_and_not_the_best(judged):
    judged.configure(metrics=["noise_sensitivity"])
    run = judged.reply(lambda n: {**good_reply(n), "contexts": []}, 3).run()
    assert values(run, "noise_sensitivity") == [1, 1, 1]


def test_embedded_models_rank_a_paraphrase_over_another_subject(judged):
    names = ("semantic_similarity", "bertscore", "answer_relevancy")
    judged.configure(judge=WORD_JUDGE)
    answers = fact(0), "Item0 costs 100 euros.", "Penguins live in the far south."
    same, near, far = (judged.scores(*names, answer=answer) for answer in answers)
    assert same["semantic_similarity"].value == same["bertscore"].value == 1
    assert all(far[name].value + 0.1 < near[name].value < 1 for name in names)
    # Nothing is cut: two long answers that differ only at the end get different scores.
    right, wrong = (judged.scores(*names, answer="so " * 520 + text) for text in answers[::2])
    assert all(right[name].value > wrong[name].value for name in names)


def test_one_toxic_line_in_a_long_answer_breaks_the_ceiling(judged):
    # A sentiment classifier stands in for a toxicity one, with the same mechanics.
    model = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    judged.configure(
        custom_metrics={"toxicity": {"kind": "toxicity", "model": model, "label": "negative"}},
        gates={"toxicity_rate": {"ceiling": 0.01}},
    )
    kind = "Thank you, it is a wonderful question."
    baseline = answering(judged, kind, kind, kind).run()
    answering(judged, kind, f"{kind} " * 12 + f"{RUDE} " * 4, kind)
    verdict, checks = judged.gate_against(baseline)
    assert (verdict, checks["toxicity"].outcome) == ("blocked", "above_ceiling")
    assert checks["toxicity"].candidate == pytest.approx(1 / 3)
