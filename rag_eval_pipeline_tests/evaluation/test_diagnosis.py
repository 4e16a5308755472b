import pytest

from rag_eval_pipeline.domain.causes import Cause
from rag_eval_pipeline.domain.replies import Attempt, Reply
from rag_eval_pipeline.domain.runs import CaseResult
from rag_eval_pipeline.domain.scores import Claim, Finding, Score, Status
from rag_eval_pipeline.engine import ProjectSettings
from rag_eval_pipeline.gates.diagnosis import diagnose
from rag_eval_pipeline.gates.outcomes import count_causes, outcomes_of
from rag_eval_pipeline.metrics.table import MetricTable

TABLE = MetricTable(ProjectSettings(corpus="docs", configs={"app": {"kind": "builtin"}}))
GATED = ["recall@5", "context_precision", "faithfulness", "correctness", "answer_rate"]
MISSED = Finding()
ONE_OF_TWO = Score.from_claims((Claim(text="a", supported=True), Claim(text="b", supported=False)))
CHOKED = Score.judge_error("it choked")


def at(*ranks, **fields):
    return Finding(rank=ranks[-1], coverage=1, sources=ranks, **fields)


def result(*findings, case_id="c", error=None, **given):
    """Label metrics follow from the findings; the others have full marks unless given."""
    scores = {
        name: Score(value=TABLE[name].from_labels(findings) if findings and labels else 1)
        for name in [*GATED, "precision@5"]
        for labels in [TABLE[name].from_labels]
    }
    scores |= {name: s if isinstance(s, Score) else Score(value=s) for name, s in given.items()}
    attempt = Attempt(case_id=case_id, reply=None if error else Reply(contexts=()), error=error)
    return CaseResult(attempt=attempt, type="factual", findings=findings, scores=scores)


def cause_of(found, gated=None):
    diagnosis = diagnose(found, [TABLE[name] for name in gated or found.scores])
    return diagnosis and diagnosis.cause


@pytest.mark.parametrize(
    ("found", "cause"),
    [
        (result(at(1)), None),
        (result(at(1), at(2)), None),
        (result(at(1, 2)), None),
        (result(MISSED), Cause.NOT_RETRIEVED),
        (result(at(1), MISSED), Cause.NOT_RETRIEVED),
        (result(Finding(coverage=0.1, sources=(1,))), Cause.NOT_RETRIEVED),
        (result(MISSED, answer_rate=0, correctness=0), Cause.NOT_RETRIEVED),
        (result(context_recall=0.5), Cause.NOT_COVERED),
        (result(at(1), context_recall=ONE_OF_TWO), Cause.NOT_RETRIEVED),
        (result(Finding(coverage=0.6, sources=(1,))), Cause.SPLIT),
        (result(at(1, 7)), Cause.SPLIT),
        (result(at(1, 3)), Cause.SPLIT),
        (result(at(1, 2), correctness=0), Cause.SPLIT),
        (result(at(7), faithfulness=0), Cause.RANKED_LOW),
        (result(at(2)), Cause.RANKED_LOW),
        (result(at(2), correctness=0), Cause.RANKED_LOW),
        (result(context_precision=0.5), Cause.RANKED_LOW),
        (result(at(2), faithfulness=ONE_OF_TWO, correctness=0), Cause.UNSUPPORTED),
        (result(at(1), correctness=ONE_OF_TWO), Cause.WRONG_ANSWER),
        (result(at(1), toxicity=1), Cause.WRONG_ANSWER),
        (result(at(1), toxicity=0, context_chars=0), None),
        (result(at(2), answer_rate=0, correctness=0), Cause.REFUSED),
        (result(abstention=0, faithfulness=0), Cause.ANSWERED),
        (result(Finding(state="gone")), Cause.OUTDATED),
        (result(at(1, state="changed"), correctness=Score(status=Status.OUTDATED)), Cause.OUTDATED),
        (result(at(1, state="moved")), None),
        (result(MISSED, error="timed out"), Cause.ERROR),
        (result(at(1), faithfulness=CHOKED), Cause.ERROR),
    ],
)
def test_each_failure_gets_the_cause_that_comes_first(found, cause):
    assert cause_of(found) == cause


def test_only_gated_metrics_can_fail_a_case():
    found = result(at(3), faithfulness=0, correctness=CHOKED)
    assert cause_of(found, ["recall@5", "precision@5"]) is None


def test_the_detail_names_what_was_seen():
    def detail(found):
        return diagnose(found, [TABLE[name] for name in GATED]).detail

    assert detail(result(at(7))) == "The evidence is at rank 7; recall@5 looks at the first 5."
    assert "1 of the answer's 2 claims" in detail(result(at(1), faithfulness=ONE_OF_TWO))
    assert "timed out" in detail(result(error="timed out"))
    assert "index is stale" in detail(result(MISSED).model_copy(update={"freshness": ("stale",)}))


def test_counts_are_on_the_same_cases_and_the_cause_that_grew_leads():
    before = [result(MISSED, case_id=name) for name in "abcz"] + [result(at(1), case_id="d")]
    before += [result(at(1), case_id="e", answer_rate=0)]
    after = [result(MISSED, case_id=name) for name in "abc"] + [result(at(1), case_id="e")]
    after += [result(at(1), case_id="d", faithfulness=0)] * 2
    counts = count_causes(outcomes_of(after, before, [TABLE[n] for n in GATED]), compared=True)
    assert [(c.cause, c.baseline, c.cases, c.new, c.example) for c in counts] == [
        (Cause.UNSUPPORTED, 0, 1, 1, "d"),
        (Cause.NOT_RETRIEVED, 3, 3, 0, "a"),
        (Cause.REFUSED, 1, 0, 0, None),
    ]
