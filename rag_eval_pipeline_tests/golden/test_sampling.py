from fractions import Fraction
from math import comb

import pytest

from rag_eval_pipeline.domain.base import now
from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.golden.draft import Draft
from rag_eval_pipeline.golden.pending import Candidate, Decision, append_pending
from rag_eval_pipeline.golden.sampling import TypeSample
from rag_eval_pipeline.settings.golden import GoldenSettings
from rag_eval_pipeline.stats.defects import most_defects
from rag_eval_pipeline_tests.support.reviewers import accept, reject
from testbed.shop import case


def decision(case_id, word):
    return Decision(case_id=case_id, decision=word, reviewer="a test", at=now())


def review(shop, invalid=0):
    """Decide on all that holds up a freeze, and give the number of those cases."""
    workspace = shop.engine().workspace
    ids = [task.case.id for task in Draft.load(workspace).blocking]
    words = ["invalid"] * invalid + ["valid"] * (len(ids) - invalid)
    for case_id, word in zip(ids, words, strict=True):
        (accept if word == "valid" else reject)(shop, case_id)
    return len(ids)


@pytest.mark.parametrize(("size", "sampled", "found"), [(200, 30, 0), (200, 30, 4), (7, 2, 2)])
def test_the_bound_is_the_most_defects_that_the_sample_does_not_rule_out(size, sampled, found):
    def chance(total):
        ways = sum(comb(total, k) * comb(size - total, sampled - k) for k in range(found + 1))
        return Fraction(ways, comb(size, sampled))

    expected = max(total for total in range(size + 1) if chance(total) > Fraction(1, 20))
    assert most_defects(size, sampled, found) == expected


@pytest.mark.parametrize("defects", [20, 30])
def test_the_bound_holds_although_the_review_stops_on_a_good_sample(defects):
    cases, misses = [Case(id=str(n), question="?") for n in range(100)], 0
    said = {c.id: decision(c.id, "invalid" if int(c.id) < defects else "valid") for c in cases}
    for seed in range(200):
        settings = GoldenSettings(seed=seed)
        drawn = {case.id: said[case.id] for case in TypeSample(cases, said, settings).drawn}
        tally = TypeSample(cases, drawn, settings).tally()
        misses += bool(tally.unreviewed) and (
            (defects - tally.invalid) / tally.unreviewed > tally.defect_bound
        )
    assert misses <= 10


def test_cases_that_a_reviewer_picked_do_not_lower_the_rate():
    cases = [Case(id=str(n), question="?") for n in range(40)]
    drawn = [case.id for case in TypeSample(cases, {}, GoldenSettings()).drawn]
    said = {case.id: decision(case.id, "valid") for case in cases[:30]}
    said |= {name: decision(name, "invalid" if name == drawn[0] else "valid") for name in drawn}
    assert TypeSample(cases, said, GoldenSettings()).tally().defect_rate == 1 / 6


def test_a_type_over_the_limit_gets_a_larger_sample_before_it_is_frozen(shop):
    shop.add_cases()
    assert review(shop, invalid=2) == 6
    with pytest.raises(UserError, match="6 of 12 cases"):
        shop.project.freeze()
    assert {task.reason for task in Draft.load(shop.engine().workspace).blocking} == {
        "larger_sample"
    }
    review(shop)
    first = shop.project.freeze().golden.manifest
    tally = first.review["factual"]
    assert (tally.defect_rate, tally.unreviewed) == (2 / 12, 28)
    assert 2 / 12 < tally.defect_bound == first.defect_bounds["factual"] < 1

    shop.add_cases([{**case(0), "id": "new"}], verified_by="a test")
    assert shop.project.freeze().golden.manifest.defect_bounds == first.defect_bounds


def test_raw_questions_are_never_frozen_unseen_and_hold_nothing_up(shop):
    shop.add_cases([{"id": "bare", "question": "Do you ship abroad?"}])
    with pytest.raises(UserError, match="without labels: 1"):
        shop.project.freeze(provisional=True)
    trace = Case(id="asked", question="Why?", origin={"kind": "trace", "name": "t1"})
    append_pending(shop.engine().workspace, [Candidate(case=trace)])
    shop.add_cases(verified_by="a test")
    golden = shop.project.freeze().golden
    assert (len(golden.cases), golden.manifest.provisional) == (shop.size, False)
    tasks = Draft.load(shop.engine().workspace).tasks
    assert {name: task.reason for name, task in tasks.items()} == {
        "bare": "unlabelled",
        "asked": "trace",
    }
